"""Choosing traces. The Traces page, REST and saved filters all say it the same way."""

import time
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.http import QueryDict
from msgspec import Meta, Struct

from datasets.traces.models import Span, Tag, Trace
from judgeval_site.facets import containing, having, mentioning, parse_facet
from judgeval_site.fields import storable
from judgeval_site.projects.models import Project
from judgeval_site.shapes import shaped

PERIODS = {"hour": 3600, "day": 86400, "week": 7 * 86400, "month": 30 * 86400}
Amount = Annotated[float, Meta(ge=0, le=10**9)]


class TraceFilter(Struct, omit_defaults=True, forbid_unknown_fields=True):
    q: str = ""
    deep: bool = False  # also search inside every span
    last: Literal["", "hour", "day", "week", "month"] = ""
    since: date | None = None
    until: date | None = None
    name: str = ""
    status: Literal["", "ok", "error"] = ""
    source: Literal["", "live", "tests"] = ""
    tag: str = ""
    session: str = ""
    min_seconds: Amount | None = None
    max_seconds: Amount | None = None
    min_cost: Amount | None = None
    max_cost: Amount | None = None
    where: list[str] = []  # each is attribute=value


def filter_from(query: QueryDict) -> TraceFilter:
    given: dict[str, Any] = {key: query[key] for key in TraceFilter.__struct_fields__ if query.get(key)}
    return shaped(given | {"where": [each for each in query.getlist("where") if each]}, TraceFilter, strict=False)


def matching_traces(project: Project, wanted: TraceFilter) -> QuerySet[Trace]:
    """Newest first. A trace whose cost is unknown matches no filter on cost."""
    lookups: Mapping[str, Any] = {
        "start_ns__gte": _start_of(wanted.since) if wanted.since else None,
        "start_ns__lt": _start_of(wanted.until, days_later=1) if wanted.until else None,
        "start_ns__gt": time.time_ns() - PERIODS[wanted.last] * 10**9 if wanted.last else None,
        "name": storable(wanted.name) or None,
        "failed": wanted.status == "error" if wanted.status else None,
        "offline": wanted.source == "tests" if wanted.source else None,
        "duration_ns__gte": None if wanted.min_seconds is None else int(wanted.min_seconds * 1e9),
        "duration_ns__lte": None if wanted.max_seconds is None else int(wanted.max_seconds * 1e9),
        "cost__gte": wanted.min_cost,
        "cost__lte": wanted.max_cost,
    }
    traces = Trace.objects.within(project).filter(**{key: v for key, v in lookups.items() if v is not None})
    traces = traces.filter(*(having(parse_facet(each)) for each in wanted.where))
    if wanted.session:
        traces = traces.filter(pk__in=turns_of(project, wanted.session).order_by().values("pk"))
    if wanted.tag:
        tagged = Tag.objects.within(project).filter(name=storable(wanted.tag))
        traces = traces.filter(trace_id__in=tagged.values("trace_id"))
    if text := storable(wanted.q.strip()):
        found = Q(trace_id=text.lower()) | Q(session_id=text)
        for column in ("input_preview", "output_preview", "name"):
            found |= containing(text, F(column))
        if wanted.deep:
            found |= Q(Exists(Span.objects.filter(mentioning(text, "data"), trace=OuterRef("pk"))))
        traces = traces.filter(found)
    return traces.order_by("-start_ns")


def turns_of(project: Project, session_id: str) -> QuerySet[Trace]:
    # The second condition lets SQLite use the partial index, and adding 0 keeps it off the index by time.
    turns = Trace.objects.within(project).filter(session_id=storable(session_id), session_id__gt="")
    return turns.order_by(F("start_ns") + 0, "pk")


def _start_of(day: date, days_later: int = 0) -> int:
    seconds = int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()) + days_later * PERIODS["day"]
    return max(0, min(seconds * 10**9, 2**63 - 1))
