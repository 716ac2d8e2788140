"""A sample project. Its conversations are made up, and every score in it is computed by the workers."""

import secrets
import time

from datasets.editing import create_dataset
from datasets.examples import Example
from datasets.models import Dataset
from datasets.traces.intake import store_spans
from datasets.traces.spans import SpanData
from judges import versioning
from judges.models import Judge
from judges.providers.choosing import choose_model
from judges.specs import parse_spec
from judgeval_site import jsontext
from judgeval_site.projects.membership import automation_member
from judgeval_site.projects.models import Member
from runs.configs import Choice, create_config
from runs.demo_data import CONVERSATIONS, JUDGES, Conversation
from runs.models import Run, TestConfig
from runs.testing import Options, run_config

PROJECT = "default_project"
DATASET = "support-conversations"
PROMPT_JUDGE = "Helpfulness Judge"
RULES_CONFIG, FULL_CONFIG = "support-rules", "support-quality"
SCHEMA = {
    "type": "object",
    "properties": {"question": {"type": "string"}, "key_fact": {"type": "string"}, "trace": {"type": "trace"}},
}
MILLISECOND = 10**6


def load_demo() -> Run:
    """Adds whatever of the sample project is missing, and returns a run of all the judges that can score."""
    member = automation_member(PROJECT)
    dataset = Dataset.objects.within(member.project).filter(name=DATASET).first() or _create_dataset(member)
    judges = {name: _judge(member, name) for name in JUDGES}
    rules = [judge for name, judge in judges.items() if name != PROMPT_JUDGE]
    rules_config = _config(member, dataset, RULES_CONFIG, rules, "Checks that need no model.")
    full_config = _config(member, dataset, FULL_CONFIG, [*judges.values()], "The rule checks, and a model's opinion.")
    config = full_config if _give_a_model(member, judges[PROMPT_JUDGE]) else rules_config
    return config.runs.order_by("created_at").last() or run_config(config, member.user, Options(name="Sample run"))


def _judge(member: Member, name: str) -> Judge:
    description, spec = JUDGES[name]
    existing = Judge.objects.within(member.project).filter(name=name).first()
    return existing or versioning.create_judge(member.project, member.user, name, parse_spec(spec), description)


def _config(member: Member, dataset: Dataset, name: str, judges: list[Judge], description: str) -> TestConfig:
    existing = TestConfig.objects.within(member.project).filter(name=name).first()
    return existing or create_config(dataset, member.user, name, [Choice(judge) for judge in judges], description)


def _give_a_model(member: Member, judge: Judge) -> bool:
    """Moves the judge to a provider that was set up after the demo first ran, and tells whether it has one."""
    if judge.current.provider and not judge.current.provider.is_configured:
        if not choose_model("")[0].is_configured:
            return False
        spec = versioning.revised(judge.current, {"model": None})
        versioning.save_version(judge, member.user, spec, note="Uses the model that is set up.")
    return True


def _create_dataset(member: Member) -> Dataset:
    traces = [_spans(conversation, index) for index, conversation in enumerate(CONVERSATIONS)]
    store_spans(member.project, [span for spans in traces for span in spans])
    examples = [
        Example(
            {"question": each.question, "key_fact": each.key_fact, "trace": spans[0].trace_id},
            metadata={"topic": each.topic},
        )
        for each, spans in zip(CONVERSATIONS, traces, strict=True)
    ]
    description = "Made-up customer questions, each with the trace of a support agent's answer."
    return create_dataset(member.project, member.user, DATASET, SCHEMA, examples, description)


def _spans(conversation: Conversation, index: int) -> list[SpanData]:
    trace_id, root_id = secrets.token_hex(16), secrets.token_hex(8)
    start = time.time_ns() - (len(CONVERSATIONS) - index) * 420_000 * MILLISECOND

    def span(name: str, kind: str, given: dict[str, str], output: str, times: tuple[int, int]) -> SpanData:
        is_root = kind == "agent"
        return SpanData(
            trace_id=trace_id,
            span_id=root_id if is_root else secrets.token_hex(8),
            parent_id="" if is_root else root_id,
            name=name,
            start_ns=start + times[0] * MILLISECOND,
            end_ns=start + times[1] * MILLISECOND,
            attributes={"judgment.span_kind": kind, "judgment.input": jsontext.dumps(given), "judgment.output": output},
        )

    question, end = conversation.question, 400 + 9 * len(conversation.answer)
    return [
        span("support_agent", "agent", {"question": question}, conversation.answer, (0, end)),
        span("search_help_center", "tool", {"query": question}, conversation.article, (20, 260)),
    ]
