from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from msgspec import Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import Shape
from judgeval_site.rest.paging import InStoredOrder
from judgeval_site.shapes import shaped
from runs import reporting, results
from runs.lookup import find_run
from runs.models import Score
from runs.states import Outcome, ScoreState


class ScoreSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    judge = serializers.CharField(source="version.judge.name")
    version = serializers.CharField(source="version.number")
    state = serializers.ChoiceField(ScoreState.values)
    value = serializers.JSONField(help_text="Null unless the state is `scored`.")
    passed = serializers.BooleanField(allow_null=True)
    sdk_success = serializers.BooleanField(allow_null=True)
    cause = serializers.CharField(help_text="Why there is no value, in a few fixed words.")
    reason = serializers.CharField()
    citations = serializers.JSONField(help_text="Ids of spans of the attempt's trace.")
    reused = serializers.SerializerMethodField()

    def get_reused(self, score: Score) -> bool:
        return score.reused_from_id is not None


class ExchangeSerializer(serializers.Serializer):
    instructions = serializers.CharField()
    prompt = serializers.CharField()
    reply = serializers.CharField(allow_null=True)
    usage = serializers.JSONField()
    cost = serializers.FloatField(allow_null=True)


class ScoreDetailSerializer(ScoreSerializer):
    model_call = serializers.SerializerMethodField()

    @extend_schema_field(ExchangeSerializer(allow_null=True))
    def get_model_call(self, score: Score) -> Any:
        exchange = results.exchange_of(score)
        return exchange and ExchangeSerializer(exchange).data


class AttemptSerializer(serializers.Serializer):
    example_id = serializers.CharField(source="attempt.revision.example_id")
    repetition = serializers.IntegerField(source="attempt.repetition")
    trace_id = serializers.CharField(source="attempt.trace_id")
    agent_error = serializers.CharField(source="attempt.agent_error")
    reported_at = serializers.FloatField(source="attempt.reported_at", allow_null=True)
    outcome = serializers.ChoiceField(Outcome.values, source="attempt.outcome")
    scores = ScoreSerializer(many=True)

    def get_fields(self) -> dict[str, serializers.Field]:
        # Declared here because a serializer has an attribute of this name.
        return super().get_fields() | {"fields": serializers.JSONField(source="attempt.revision.fields")}


class Reports(Struct, forbid_unknown_fields=True):
    attempts: list[reporting.Report]


class Attempts(ProjectEndpoint):
    pagination_class = InStoredOrder

    @extend_schema(
        responses=AttemptSerializer(many=True), parameters=[OpenApiParameter("outcome", enum=Outcome.values)]
    )
    def get(self, request: Request, project: str, run_id: str) -> Response:
        run = find_run(self.project, run_id)
        attempts = self.paginate_queryset(results.attempts_of(run, request.query_params.get("outcome"))) or []
        rows = [{"attempt": attempt, "scores": scores} for attempt, scores in results.with_scores(run, attempts)]
        return self.get_paginated_response(AttemptSerializer(rows, many=True).data)

    @extend_schema(request=Shape.body(Reports), responses={204: None})
    def post(self, request: Request, project: str, run_id: str) -> Response:
        """Reports attempts, or scores of external judges, to an open run. It is safe to send again."""
        reporting.report(find_run(self.project, run_id), shaped(request.data, Reports).attempts)
        return Response(status=204)


class ScoreDetail(ProjectEndpoint):
    @extend_schema(responses=ScoreDetailSerializer)
    def get(self, request: Request, project: str, run_id: str, score_id: int) -> Response:
        return Response(ScoreDetailSerializer(results.find_score(find_run(self.project, run_id), score_id)).data)


urlpatterns = [
    path("runs/<str:run_id>/attempts/", Attempts.as_view()),
    path("runs/<str:run_id>/scores/<int:score_id>/", ScoreDetail.as_view()),
]
