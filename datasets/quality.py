"""Signs that a dataset will mislead."""

from datetime import timedelta

import msgspec
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from msgspec import Struct

from datasets.models import DatasetVersion, Revision
from datasets.traces.models import Trace
from judgeval_site import bulk, jsontext

LISTED = 20
STALE_DAYS = 180
THIN_SLICE = 5
EMPTY: tuple = (None, "", [], {})


class Finding(Struct):
    check: str
    count: int
    detail: str
    examples: list[str] = []  # the ids of the first few
    slices: list[str] = []


def check_quality(version: DatasetVersion, stale_days: int = STALE_DAYS) -> list[Finding]:
    """One finding for each check, with a count of 0 where all is well."""
    if version.checks is None:
        version.checks = msgspec.to_builtins(_content_checks(version))
        version.save(update_fields=["checks"])
    stored = Trace.objects.within(version.dataset.project).filter(trace_id=OuterRef("trace_id"))
    dangling = version.revisions().filter(~Exists(stored), trace_id__gt="")
    stale = version.revisions().filter(created_at__lt=timezone.now() - timedelta(days=stale_days))
    is_young = version.dataset.created_at > timezone.now() - timedelta(days=stale_days)
    thin = [
        f"{key}={value}"
        for key, counts in version.slices.items()
        for value, n in (counts or {}).items()
        if n < THIN_SLICE
    ]
    return [
        *msgspec.convert(version.checks, list[Finding]),
        _finding("dangling_traces", dangling, "Examples that name a trace which this project does not have."),
        _finding(
            "stale", stale.none() if is_young else stale, f"Examples that nobody has changed in {stale_days} days."
        ),
        Finding("thin_slices", len(thin), f"Slices of fewer than {THIN_SLICE} examples.", slices=thin[:LISTED]),
    ]


def _finding(check: str, revisions: QuerySet[Revision], detail: str) -> Finding:
    count = revisions.count()
    return Finding(check, count, detail, list(revisions.values_list("example_id", flat=True)[:LISTED]) if count else [])


def _content_checks(version: DatasetVersion) -> list[Finding]:
    seen: set[str] = set()
    repeats, hollow, empty_counts = [], [], dict.fromkeys(version.schema["properties"], 0)
    rows = version.revisions().values_list("position", "example_id", "trace_id", "fields", named=True)
    for row in (row for chunk in bulk.walk(rows, "position") for row in chunk):
        texts = {name: value.strip().casefold() for name, value in row.fields.items() if type(value) is str}
        values = row.fields | texts
        # A column of ids would make every example look different.
        digest = jsontext.digest(
            [row.trace_id, {name: value for name, value in values.items() if name.lower() != "id"}]
        )
        repeats += [row.example_id] * (digest in seen)
        seen.add(digest)
        if empty := [name for name in empty_counts if values.get(name) in EMPTY]:
            hollow.append(row.example_id)
            for name in empty:
                empty_counts[name] += 1
    where = ", ".join(f"{name} in {count:,}" for name, count in empty_counts.items() if count)
    return [
        Finding(
            "duplicates",
            len(repeats),
            "Examples that repeat an earlier one, whatever the letter case.",
            repeats[:LISTED],
        ),
        Finding(
            "empty_fields",
            len(hollow),
            f"Examples with an empty field{f': {where}' if where else ''}.",
            hollow[:LISTED],
        ),
    ]
