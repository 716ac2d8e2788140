from django.http import HttpRequest, HttpResponse

from datasets.traces.models import Trace
from datasets.traces.panels import trace_panel
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import is_htmx, project_view, render_page
from runs import results
from runs.lookup import find_run


@project_view(Ability.READ)
def score_detail(request: HttpRequest, access: Access, run_id: str, score_id: int) -> HttpResponse:
    run = find_run(access.project, run_id)
    score = results.find_score(run, score_id)
    trace = Trace.objects.within(access.project).filter(trace_id=score.attempt.trace_id).first()
    context = {
        "run": run,
        "score": score,
        "fields": score.attempt.revision.fields.items(),
        "exchange": results.exchange_of(score),
        "panel": trace and trace_panel(trace, score.trace_revision),
    }
    return render_page(request, access, "runs/_score.html" if is_htmx(request) else "runs/score.html", context)
