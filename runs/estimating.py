"""What a run's model calls will cost, from the prompts of a few of its examples."""

from msgspec import Struct

from datasets.traces.loading import transcripts_of
from datasets.traces.models import Trace
from datasets.traces.prices import Usage
from judges.kinds.prompt import Interview
from judges.verdicts import NoVerdict, Subject, focused
from judgeval_site.sampling import random_sample
from runs.testing import Plan

SAMPLED = 20
BYTES_PER_TOKEN = 4
REPLY_TOKENS = 200


class CostEstimate(Struct):
    calls: int = 0
    input_tokens: int = 0
    cost: float | None = 0  # None if some model's price, or what it would be sent, is not known


def estimate_cost(plan: Plan, repetitions: int = 1) -> CostEstimate:
    """Before any reuse or caching. An agent's new traces are taken to be like the dataset's own."""
    version, estimate = plan.dataset_version, CostEstimate()
    ids = random_sample(list(version.revisions().values_list("pk", flat=True)), SAMPLED)
    revisions = list(version.revisions().filter(pk__in=ids))
    traces = list(
        Trace.objects.within(version.dataset.project).filter(trace_id__in=[each.trace_id for each in revisions])
    )
    transcripts = transcripts_of(traces)
    by_id = {trace.trace_id: transcripts[trace.pk] for trace in traces}
    for judge in plan.versions:
        if not judge.provider:
            continue
        sizes = []
        for revision in revisions:
            try:
                subject = focused(Subject(revision.fields, by_id.get(revision.trace_id)), judge.spec.focus)
                question = Interview(judge.spec, subject, judge.provider.budget).questions[0]
            except NoVerdict:
                continue
            sizes.append(len((question.instructions + question.prompt).encode()) // BYTES_PER_TOKEN)
        calls = version.example_count * repetitions * (2 if judge.spec.pairwise else 1)
        tokens = sum(sizes) // max(1, len(sizes))
        each_call = judge.provider.cost(Usage(tokens, REPLY_TOKENS), judge.spec.model) if sizes else None
        estimate.calls += calls
        estimate.input_tokens += calls * tokens
        estimate.cost = None if each_call is None or estimate.cost is None else estimate.cost + calls * each_call
    return estimate
