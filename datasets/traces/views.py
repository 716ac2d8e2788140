import msgspec
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from datasets.traces.filtering import TraceFilter, filter_from, matching_traces, turns_of
from datasets.traces.loading import transcript_of, transcripts_of
from datasets.traces.lookup import find_trace
from datasets.traces.models import Tag
from datasets.traces.panels import trace_panel, waterfall
from datasets.traces.tagging import tag_trace, tags_of
from judgeval_site.errors import NotFound, Refusal
from judgeval_site.fields import storable
from judgeval_site.paging import open_page_of, page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import is_htmx, project_view, render_page
from judgeval_site.projects.forms import refusals_as_messages


@project_view(Ability.READ)
def trace_list(request: HttpRequest, access: Access) -> HttpResponse:
    try:
        wanted = filter_from(request.GET)
        page = open_page_of(request, matching_traces(access.project, wanted))
    except Refusal as refusal:
        return render_page(request, access, "traces/list.html", {"refusal": refusal, "is_filtered": True})
    tags = tags_of(access.project, [trace.trace_id for trace in page])
    context = {
        "page": page,
        "rows": [(trace, tags.get(trace.trace_id, [])) for trace in page],
        "wanted": wanted,
        "is_filtered": wanted != TraceFilter(),
        "more_filters": bool(msgspec.to_builtins(wanted).keys() - {"q", "last", "status"}),
        "names": sorted({trace.name for trace in page}),
        "facets": sorted({f"{key}={value}" for trace in page for key, value in trace.facets})[:200],
    }
    return render_page(request, access, "traces/list.html", context)


@project_view(Ability.READ)
def trace_detail(request: HttpRequest, access: Access, trace_id: str) -> HttpResponse:
    trace, whole = find_trace(access.project, trace_id), "whole" in request.GET
    panel = trace_panel(trace, whole=whole)
    context = {
        "trace": trace,
        "panel": panel,
        "bars": waterfall(panel["transcript"], whole),
        "tags": tags_of(access.project, [trace.trace_id]).get(trace.trace_id, []),
    }
    return render_page(request, access, "traces/detail.html", context)


@project_view(Ability.READ)
def span_detail(request: HttpRequest, access: Access, trace_id: str, span_id: str) -> HttpResponse:
    trace = find_trace(access.project, trace_id)
    transcript = transcript_of(trace)
    outline = next((each for each in transcript.outlines if each.span_id == span_id), None)
    if outline is None:
        raise NotFound(f"This trace has no span {span_id!r}.")
    context = {
        "trace": trace,
        "span": transcript.spans[span_id],
        "attributes": transcript.spans[span_id].attributes.items(),
        "resource": transcript.spans[span_id].resource.items(),
        "outline": outline,
        "seconds": max(0, outline.end_ns - outline.start_ns) / 1e9,
        "model": transcript.readings[span_id].model,
        "steps": [step for step in transcript.steps if step.span_id == span_id],
    }
    return render_page(request, access, "traces/_span.html" if is_htmx(request) else "traces/span.html", context)


@project_view(Ability.EDIT, methods=("POST",))
def change_tags(request: HttpRequest, access: Access, trace_id: str) -> HttpResponse:
    trace = find_trace(access.project, trace_id)
    if removed := request.POST.get("remove"):
        Tag.objects.within(access.project).filter(trace_id=trace.trace_id, name=storable(removed)).delete()
    else:
        with refusals_as_messages(request):
            tag_trace(access.project, trace.trace_id, [request.POST.get("tag", "")])
    return redirect(trace)


@project_view(Ability.READ)
def conversation(request: HttpRequest, access: Access, trace_id: str) -> HttpResponse:
    trace = find_trace(access.project, trace_id)
    if not trace.session_id:
        raise NotFound("This trace has no session id, so it is part of no conversation.")
    page = page_of(request, turns_of(access.project, trace.session_id))
    transcripts = transcripts_of(page)
    turns = [(turn, transcripts[turn.pk]) for turn in page]
    return render_page(request, access, "traces/conversation.html", {"trace": trace, "page": page, "turns": turns})
