"""Having people label a run's attempts, and the rate that their labels correct."""

from typing import Annotated
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from msgspec import Meta, Struct
from rest_framework.request import Request
from rest_framework.response import Response

from judges.labeling.api.sessions import QuestionsBody, SessionEndpoint, SessionSerializer, ShownItem
from judges.labeling.items import visible_fields
from judges.labeling.sessions import create_session
from judgeval_site import limits
from judgeval_site.errors import named_in_body
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import Shape, shaped_query
from judgeval_site.shapes import shaped
from judgeval_site.template_helpers import absolute
from runs.alignment import correction
from runs.lookup import find_run, find_version_in
from runs.results import subjects_of


class NewSpotCheck(Struct, forbid_unknown_fields=True):
    judge: str
    size: Annotated[int, Meta(ge=1, le=limits.SAMPLE_SIZE)] = 100


class SpotCheck(Struct):
    id: UUID
    url: str
    items: list[ShownItem]


class RateQuery(Struct):
    judge: str
    width: Annotated[float, Meta(ge=0.001, le=1)] = correction.USUAL_WIDTH


class RunSessions(SessionEndpoint):
    @extend_schema(request=Shape.body(QuestionsBody), responses={201: SessionSerializer})
    def post(self, request: Request, project: str, run_id: str) -> Response:
        run, body = find_run(self.project, run_id), shaped(request.data, QuestionsBody)
        return self.created(
            create_session(
                self.access, run.dataset_version, self.questions(body), body, subjects_of(run), run_id=run.pk
            )
        )


class SpotChecks(ProjectEndpoint):
    @extend_schema(request=Shape.body(NewSpotCheck), responses={201: Shape(SpotCheck)})
    def post(self, request: Request, project: str, run_id: str) -> Response:
        """Label the items in the order given, so that stopping early still leaves a random sample."""
        run, body = find_run(self.project, run_id), shaped(request.data, NewSpotCheck)
        with named_in_body():
            version = find_version_in(run, body.judge)
        session = correction.start_spot_check(self.access, run, version, body.size)
        items = session.items.select_related("revision").order_by("pk")
        shown = [ShownItem(item.pk, visible_fields(session, item), None, [version.judge.name]) for item in items]
        return Response(SpotCheck(session.pk, absolute(request._request, session.get_absolute_url()), shown), 201)


class Corrected(ProjectEndpoint):
    @extend_schema(
        responses={200: Shape(correction.CorrectedRate)},
        parameters=[OpenApiParameter("judge", required=True), OpenApiParameter("width", float)],
    )
    def get(self, request: Request, project: str, run_id: str) -> Response:
        run, query = find_run(self.project, run_id), shaped_query(request, RateQuery)
        return Response(correction.corrected_rate(run, find_version_in(run, query.judge), query.width))


urlpatterns = [
    path("runs/<str:run_id>/labeling-sessions/", RunSessions.as_view()),
    path("runs/<str:run_id>/spot-check/", SpotChecks.as_view()),
    path("runs/<str:run_id>/corrected-rate/", Corrected.as_view()),
]
