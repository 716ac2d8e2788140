from typing import Any

from django.http import HttpRequest, HttpResponse

from datasets.traces.lookup import find_trace
from datasets.traces.models import Trace
from datasets.traces.transcripts import load_spans, transcript_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import project_view, render_page


def trace_panel(trace: Trace, revision: int | None = None) -> dict[str, Any]:
    """What `traces/_panel.html` shows as `panel`: the trace as it stood at `revision`, or now."""
    trace.revision = revision or trace.revision
    return {"trace": trace, "transcript": transcript_of(load_spans([trace])[trace.pk])}


@project_view(Ability.READ)
def trace_detail(request: HttpRequest, access: Access, trace_id: str) -> HttpResponse:
    panel = trace_panel(find_trace(access.project, trace_id))
    return render_page(request, access, "traces/detail.html", {"panel": panel})
