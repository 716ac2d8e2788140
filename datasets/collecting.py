"""Turning traces into a dataset's examples."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any

from django.db.models import QuerySet
from msgspec import Meta, Struct

from datasets import editing
from datasets.drafts import Draft
from datasets.examples import Example
from datasets.models import Dataset, Revision
from datasets.schemas import with_columns
from datasets.traces.filtering import turns_of
from datasets.traces.loading import transcripts_of
from datasets.traces.models import Trace
from judgeval_site import bulk, jsontext
from judgeval_site.errors import Refusal
from judgeval_site.projects.models import Project, User
from judgeval_site.sampling import random_sample, stratified_sample

# Not "output": a judge must never take yesterday's answer for the agent's.
REFERENCE = "reference_output"
TRACES_PER_QUERY = 200
BUILT_IN_STRATA = {"name": "name", "status": "failed"}


class Recipe(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What an example takes from its trace, beside the trace's id."""

    metadata: list[str] = []
    copy_input: bool = False
    copy_output: bool = False
    history: bool = False


class Sample(Struct, forbid_unknown_fields=True):
    size: Annotated[int, Meta(ge=1)] | None = None
    stratify_by: str = ""


def sample_of(traces: QuerySet[Trace], sample: Sample) -> list[int]:
    """Keys of traces, oldest first."""
    if sample.size is None:
        return list(traces.reverse().values_list("pk", flat=True))
    if not sample.stratify_by:
        return sorted(random_sample(list(traces.values_list("pk", flat=True)), sample.size))
    if column := BUILT_IN_STRATA.get(sample.stratify_by):
        return sorted(stratified_sample(traces.values_list("pk", column), sample.size))
    rows = [(pk, dict(facets).get(sample.stratify_by)) for pk, facets in traces.values_list("pk", "facets").iterator()]
    if rows and all(value is None for _, value in rows):
        raise Refusal(f"None of these traces has the attribute {sample.stratify_by!r}.")
    return sorted(stratified_sample(rows, sample.size))


def collect_traces(
    project: Project,
    user: User | None,
    target: Dataset | str,
    keys: Sequence[int],
    recipe: Recipe,
    watch: Callable[[Iterable[Example]], Iterable[Example]] = iter,
) -> Draft:
    """Adds to the dataset `target`, or makes one of that name. A trace that is in it already is left as it is."""
    if not keys:
        raise Refusal("No trace matches, so there is nothing to add.")
    trace_column = (isinstance(target, Dataset) and target.current.trace_column) or "trace"
    columns: dict[str, Any] = {trace_column: {"type": "trace"}}
    columns |= {"input": {"type": "json"}} if recipe.copy_input else {}
    columns |= {"history": {"type": "array"}} if recipe.history else {}
    if recipe.copy_output:
        columns[REFERENCE] = {"type": "json", "description": "A past answer, for reference. It is not what is judged."}
    if isinstance(target, str):
        writing = editing.new_dataset(project, user, target, {"type": "object", "properties": columns})
    else:
        writing = editing.extended(target, user, lambda schema: with_columns(schema, columns))
    with writing as draft:
        draft.put(watch(_examples(draft.dataset, keys, recipe, trace_column)))
    return draft


def _examples(dataset: Dataset, keys: Sequence[int], recipe: Recipe, trace_column: str) -> Iterator[Example]:
    for chunk in bulk.chunks(keys, TRACES_PER_QUERY):
        found = Trace.objects.within(dataset.project).in_bulk(chunk)
        ids = [trace.trace_id for trace in found.values()]
        uses = Revision.objects.filter(trace_id__in=ids, trace_id__gt="", removed_in=None)
        present = {trace_id for trace_id, owner in uses.values_list("trace_id", "dataset") if owner == dataset.pk}
        traces = [found[key] for key in chunk if key in found and found[key].trace_id not in present]
        transcripts = transcripts_of(traces if recipe.copy_input or recipe.copy_output else [])
        histories = _Histories(dataset.project)
        for trace in traces:
            fields: dict[str, Any] = {trace_column: trace.trace_id}
            if recipe.copy_input:
                fields["input"] = jsontext.parse_if_json(transcripts[trace.pk].input)
            if recipe.history:
                fields["history"] = histories.before(trace)
            if recipe.copy_output:
                fields[REFERENCE] = transcripts[trace.pk].output
            values = {name: [value for key, value in trace.facets if key == name] for name in recipe.metadata}
            yield Example(fields, trace.trace_id, {name: v if len(v) > 1 else v[0] for name, v in values.items() if v})


class _Histories:
    """Reads each conversation once, however many of its turns are collected."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.sessions: dict[str, tuple[list[dict[str, str]], dict[int, int]]] = {}

    def before(self, trace: Trace) -> list[dict[str, str]]:
        if not trace.session_id:
            return []
        if trace.session_id not in self.sessions:
            turns = list(turns_of(self.project, trace.session_id))
            transcripts, starts = transcripts_of(turns), {}
            messages: list[dict[str, str]] = []
            for turn in turns:
                starts[turn.pk] = len(messages)
                said = (("user", transcripts[turn.pk].input), ("assistant", transcripts[turn.pk].output))
                messages += ({"role": role, "content": content} for role, content in said if content is not None)
            self.sessions[trace.session_id] = (messages, starts)
        messages, starts = self.sessions[trace.session_id]
        return messages[: starts.get(trace.pk)]
