"""The table of attempts on a run's page."""

from typing import Any

from datasets.schemas import type_of
from datasets.traces.models import Trace
from judges.labeling.truth import labelled
from judges.scales import value_label
from runs import results
from runs.models import Run, Score

FIELDS_IN_A_ROW = 2


def shown_fields(run: Run) -> list[str]:
    """The fields that say most about an example: those of text first."""
    kinds = {name: type_of(column) for name, column in run.dataset_version.schema["properties"].items()}
    return sorted(
        (name for name in kinds if kinds[name] != "trace"),
        key=lambda name: name.endswith("id") or "string" not in kinds[name],
    )


def attempt_rows(run: Run, attempts: Any, with_labels: list) -> dict[str, Any]:
    traces = Trace.objects.within(run.project).filter(trace_id__in=[attempt.trace_id for attempt in attempts])
    previews = {row[0]: row[1:] for row in traces.values_list("trace_id", "input_preview", "output_preview")}
    has_traces = run.has_agent or any(attempt.trace_id for attempt in attempts)
    columns = shown_fields(run)[: 1 if has_traces else FIELDS_IN_A_ROW]
    from_trace = (["Output"] if columns else ["Input", "Output"]) * has_traces
    revisions = {attempt.revision.example_id: attempt.revision_id for attempt in attempts}
    truths = {version: labelled(version, run.dataset_version.dataset_id, revisions).truths for version in with_labels}

    def expected(attempt: Any, score: Score) -> str:
        truth = truths.get(score.version, {}).get((attempt.revision.example_id, attempt.trace_id))
        if truth is None or truth.value is None:
            return "tied" if truth else ""
        return value_label(round(truth.value, 2) if type(truth.value) is float else truth.value)

    rows = [
        {
            "attempt": attempt,
            "cells": [
                *(attempt.revision.fields.get(name) for name in columns),
                *previews.get(attempt.trace_id, ("", ""))[2 - len(from_trace) :],
            ],
            "scores": [(score, expected(attempt, score)) for score in scores],
        }
        for attempt, scores in results.with_scores(run, attempts)
    ]
    return {"columns": columns + from_trace, "rows": rows}
