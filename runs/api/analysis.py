import msgspec
from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.api.files import DOWNLOAD
from datasets.models import Revision
from judgeval_site.errors import Refusal
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import Shape
from runs import gates, results
from runs.analysis.comparison import compare
from runs.analysis.cross_tables import CrossTable, cross_table
from runs.analysis.summary import Summary, summary_of
from runs.lookup import find_run, find_version_in
from runs.models import Run

BASELINE = OpenApiParameter("baseline", description="The id of a run. The run's own baseline by default.")
EXAMPLES_NAMED = 100


class RunAnalysis(ProjectEndpoint):
    def baseline(self) -> Run | None:
        return find_run(self.project, wanted) if (wanted := self.request.query_params.get("baseline")) else None


class GateDecision(RunAnalysis):
    @extend_schema(responses={200: Shape(gates.Decision)}, parameters=[BASELINE])
    def get(self, request: Request, project: str, run_id: str) -> Response:
        """The outcome is `pass`, `fail`, `inconclusive` or `incomplete`."""
        return Response(gates.decide(find_run(self.project, run_id), self.baseline()))


class RunSummary(RunAnalysis):
    @extend_schema(responses={200: Shape(Summary)})
    def get(self, request: Request, project: str, run_id: str) -> Response:
        return Response(summary_of(find_run(self.project, run_id)))


class Compare(RunAnalysis):
    @extend_schema(responses=dict, parameters=[BASELINE])
    def get(self, request: Request, project: str, run_id: str) -> Response:
        """Paired differences by judge. Each metric's `losses` and `gains` name up to 100 examples."""
        run = find_run(self.project, run_id)
        if (baseline := self.baseline() or run.baseline) is None:
            raise Refusal("This run has no baseline. Name one with ?baseline=.")
        comparison = compare(run, baseline)
        named = []
        for metric in comparison.metrics:
            lists = {"losses": metric.losses[:EXAMPLES_NAMED], "gains": metric.gains[:EXAMPLES_NAMED]}
            ids = dict(
                Revision.objects.filter(pk__in=[pk for each in lists.values() for _, pk in each]).values_list(
                    "pk", "example_id"
                )
            )
            named.append(
                msgspec.structs.asdict(metric) | {key: [ids[pk] for _, pk in each] for key, each in lists.items()}
            )
        return Response(msgspec.structs.asdict(comparison) | {"metrics": named})


class Cross(RunAnalysis):
    @extend_schema(
        responses={200: Shape(CrossTable)},
        parameters=[OpenApiParameter(each, required=True) for each in ("rows", "columns")],
    )
    def get(self, request: Request, project: str, run_id: str) -> Response:
        """Two judges against each other. Each is a name, or `name@version`."""
        run = find_run(self.project, run_id)
        return Response(
            cross_table(
                run, *(find_version_in(run, request.query_params.get(each, "")) for each in ("rows", "columns"))
            )
        )


class Export(RunAnalysis):
    @extend_schema(**DOWNLOAD)
    def get(self, request: Request, project: str, run_id: str) -> HttpResponseBase:
        return results.exported(find_run(self.project, run_id), request.query_params.get("as", "jsonl"))


urlpatterns = [
    path("runs/<str:run_id>/gate/", GateDecision.as_view()),
    path("runs/<str:run_id>/summary/", RunSummary.as_view()),
    path("runs/<str:run_id>/comparison/", Compare.as_view()),
    path("runs/<str:run_id>/cross-table/", Cross.as_view()),
    path("runs/<str:run_id>/export/", Export.as_view()),
]
