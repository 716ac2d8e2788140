"""A sample project. Its conversations are made up, and every score in it is computed by the workers."""

import re
import secrets
import time

from django.db import transaction

from datasets.editing import create_dataset
from datasets.examples import Example
from datasets.models import Dataset
from datasets.traces.intake import store_spans
from datasets.traces.spans import SpanData
from judges import versioning
from judges.labeling.recording import Circumstances, NewLabel, Rater, record_labels
from judges.labeling.sessions import Setup, create_session
from judges.models import Judge
from judges.providers.choosing import choose_model
from judges.specs import parse_spec
from judgeval_site import jsontext
from judgeval_site.projects.access import Access
from judgeval_site.projects.membership import automation_member
from runs.alignment.aligning import align
from runs.configs import Choice, create_config
from runs.demo_data import CONVERSATIONS, JUDGES, UNHELPFUL, Conversation
from runs.models import Run, TestConfig
from runs.reporting import Report
from runs.testing import Options, run_config

PROJECT = "default_project"
DATASET = "support-conversations"
PROMPT_JUDGE, FACT_JUDGE = "Helpfulness Judge", "States the key fact"
RULES_CONFIG, FULL_CONFIG = "support-rules", "support-quality"
SCHEMA = {
    "type": "object",
    "properties": {"question": {"type": "string"}, "key_fact": {"type": "string"}, "trace": {"type": "trace"}},
}
MILLISECOND = 10**6


def load_demo() -> Run:
    """Makes the sample project if it is missing, and returns a run of all the judges that can score."""
    member = automation_member(PROJECT)
    access = Access(member.user, member.project, member.role)
    configs = TestConfig.objects.within(member.project)
    if not configs.filter(name=FULL_CONFIG).exists():
        _create(access)
    judge = Judge.objects.named(member.project, PROMPT_JUDGE)
    config = configs.named(member.project, FULL_CONFIG if _give_a_model(access, judge) else RULES_CONFIG)
    return config.runs.order_by("created_at").last() or run_config(config, access.user, Options(name="Sample run"))


@transaction.atomic
def _create(access: Access) -> None:
    dataset = _create_dataset(access)
    judges = {name: _judge(access, name) for name in JUDGES}
    rules = [Choice(judge) for name, judge in judges.items() if name != PROMPT_JUDGE]
    create_config(dataset, access.user, RULES_CONFIG, rules, "Checks that need no model.")
    create_config(
        dataset, access.user, FULL_CONFIG, [*map(Choice, judges.values())], "The rule checks, and a model's opinion."
    )
    _compare_two_agents(
        create_config(
            dataset, access.user, "support-agent", rules, "Gates changes to the agent.", gate={"no_regression": True}
        ),
        access,
    )
    guidelines = "Answer as the customer would: could you act on this reply?"
    create_session(
        access,
        dataset.current,
        [judges[PROMPT_JUDGE].current],
        Setup(name="Is the answer helpful?", guidelines=guidelines, visible_fields=[]),
    )
    _label_and_align(access, dataset, judges[FACT_JUDGE])


def _judge(access: Access, name: str) -> Judge:
    description, spec = JUDGES[name]
    existing = Judge.objects.within(access.project).filter(name=name).first()
    return existing or versioning.create_judge(access.project, access.user, name, parse_spec(spec), description)


def _give_a_model(access: Access, judge: Judge) -> bool:
    """Moves the judge to a provider that was set up after the demo first ran, and tells whether it has one."""
    if judge.current.provider and not judge.current.provider.is_configured:
        if not choose_model("")[0].is_configured:
            return False
        spec = versioning.revised(judge.current, {"model": None})
        versioning.save_version(judge, access.user, spec, note="Uses the model that is set up.")
    return True


def _create_dataset(access: Access) -> Dataset:
    traces = [_spans(conversation, index) for index, conversation in enumerate(CONVERSATIONS)]
    store_spans(access.project, [span for spans in traces for span in spans])
    examples = [
        Example(
            {"question": each.question, "key_fact": each.key_fact, "trace": spans[0].trace_id},
            str(number),
            {"topic": each.topic},
        )
        for number, (each, spans) in enumerate(zip(CONVERSATIONS, traces, strict=True), 1)
    ]
    description = "Made-up customer questions, each with the trace of a support agent's answer."
    return create_dataset(access.project, access.user, DATASET, SCHEMA, examples, description)


def _compare_two_agents(config: TestConfig, access: Access) -> None:
    """Both answer with the help article. The second keeps it short, and so loses facts."""
    for name, word_limit in (("Agent v1: quotes the article", None), ("Agent v2: shorter answers", 5)):
        reports = [
            Report(str(number), input=each.question, output=" ".join(re.findall(r"\S+", each.article)[:word_limit]))
            for number, each in enumerate(CONVERSATIONS, 1)
        ]
        run = run_config(config, access.user, Options(name=name), reports=reports)
        config.baseline = config.baseline or run
    config.save(update_fields=["baseline"])


def _label_and_align(access: Access, dataset: Dataset, judge: Judge) -> None:
    rater = Rater.named("sample", by_model=True)
    labels = [
        NewLabel(each, each.trace_id, rater, each.fields["question"] not in UNHELPFUL)
        for each in dataset.current.revisions()
    ]
    record_labels(judge.current, dataset, access.user, labels, Circumstances(["question", "key_fact"]))
    align(dataset, [judge.current], access.user)


def _spans(conversation: Conversation, index: int) -> list[SpanData]:
    trace_id, root_id = secrets.token_hex(16), secrets.token_hex(8)
    start = time.time_ns() - (len(CONVERSATIONS) - index) * 420_000 * MILLISECOND

    def span(name: str, kind: str, given: str, output: str, times: tuple[int, int]) -> SpanData:
        is_root = kind == "agent"
        return SpanData(
            trace_id=trace_id,
            span_id=root_id if is_root else secrets.token_hex(8),
            parent_id="" if is_root else root_id,
            name=name,
            start_ns=start + times[0] * MILLISECOND,
            end_ns=start + times[1] * MILLISECOND,
            attributes={
                "judgment.span_kind": kind,
                "judgment.input": given,
                "judgment.output": output,
                "topic": conversation.topic,
            },
        )

    question, end = conversation.question, 400 + 9 * len(conversation.answer)
    return [
        span("support_agent", "agent", question, conversation.answer, (0, end)),
        span("search_help_center", "tool", jsontext.dumps({"query": question}), conversation.article, (20, 260)),
    ]
