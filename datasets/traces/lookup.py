from datasets.traces.models import Trace
from judgeval_site.fields import storable
from judgeval_site.projects.models import Project


def find_trace(project: Project, trace_id: str) -> Trace:
    return Trace.objects.find(project, trace_id=storable(trace_id).lower())
