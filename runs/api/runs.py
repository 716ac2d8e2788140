from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.lookup import find_version
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import Body, Objects
from judgeval_site.shapes import shaped
from judgeval_site.template_helpers import absolute
from runs import gates, lifecycle, summaries
from runs.api.configs import JUDGES_HELP, choices_from
from runs.lookup import find_config, find_run, named_in_body, runs_of
from runs.models import Run
from runs.starting import Report, run_config
from runs.states import Outcome, ScoreState, Status
from runs.waiting import waiting_reason


def counts_field(name: str, keys: list[str], source: str) -> Any:
    fields: dict[str, Any] = {key: serializers.IntegerField() for key in ["total", *keys]}
    return inline_serializer(name, fields, source=source)


class EstimateSerializer(serializers.Serializer):
    value = serializers.FloatField()
    low = serializers.FloatField(help_text="Of the 95% interval.")
    high = serializers.FloatField()


class RateSerializer(serializers.Serializer):
    passed = serializers.IntegerField()
    n = serializers.IntegerField(help_text="Those that passed or failed.")
    value = serializers.FloatField(source="estimate.value")
    low = serializers.FloatField(source="estimate.low", help_text="Of the 95% interval.")
    high = serializers.FloatField(source="estimate.high")


class JudgeSummarySerializer(serializers.Serializer):
    name = serializers.CharField(source="version.judge.name")
    version = serializers.CharField(source="version.number")
    counts = serializers.DictField(source="states", child=serializers.IntegerField())
    values = serializers.DictField(child=serializers.IntegerField())
    pass_rate = RateSerializer(allow_null=True)
    mean = EstimateSerializer(allow_null=True)


class SpendingSerializer(serializers.Serializer):
    calls = serializers.IntegerField()
    reused = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = serializers.FloatField(allow_null=True, help_text="US dollars. Null if any call's price is unknown.")


class RunSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    url = serializers.SerializerMethodField(help_text="The run's page.")
    name = serializers.CharField()
    status = serializers.ChoiceField(Status.values)
    error = serializers.SerializerMethodField(help_text="Why it stopped, when its status is `error`.")
    test_config = serializers.CharField(source="config.name", allow_null=True)
    dataset = serializers.CharField(source="dataset_version.dataset.name")
    dataset_version = serializers.IntegerField(source="dataset_version.number")
    repetitions = serializers.IntegerField()
    reuse = serializers.BooleanField()
    counts = counts_field("ScoreCounts", ScoreState.values, "totals.counts")
    attempts = counts_field("AttemptCounts", Outcome.values, "totals.attempts")
    pass_rate = serializers.SerializerMethodField()
    judging = SpendingSerializer(source="totals.spending")
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)

    def get_url(self, run: Run) -> str:
        return absolute(self.context["request"], run.get_absolute_url())

    def get_error(self, run: Run) -> str | None:
        return run.error or None

    @extend_schema_field(RateSerializer(allow_null=True))
    def get_pass_rate(self, run: Run) -> Any:
        rate = summaries.pass_rate(run)
        return rate and RateSerializer(rate).data


class RunDetailSerializer(RunSerializer):
    waiting = serializers.SerializerMethodField(help_text="Why an active run is making no progress.")
    judges = serializers.SerializerMethodField()

    def get_waiting(self, run: Run) -> str | None:
        return waiting_reason(run)

    @extend_schema_field(JudgeSummarySerializer(many=True))
    def get_judges(self, run: Run) -> Any:
        return JudgeSummarySerializer(summaries.judge_summaries(run), many=True).data


class NewRunBody(Body):
    test_config = serializers.CharField()
    name = serializers.CharField(default="", allow_blank=True)
    repetitions = serializers.IntegerField(default=1)
    reuse = serializers.BooleanField(default=True, help_text="Whether to reuse verdicts on identical requests.")
    dataset_version = serializers.IntegerField(required=False, help_text="The latest by default.")
    judges = serializers.ListField(default=list, help_text=f"Other versions of the config's judges. {JUDGES_HELP}")
    attempts = Objects(
        required=False,
        help_text="What your agent did: `example_id`, optional `repetition`, and a `trace_id`, an `output` "
        "(with an optional `input`) or an `error`. Without this, the dataset's own traces are judged.",
    )


class DecisionSerializer(serializers.Serializer):
    outcome = serializers.ChoiceField(["pass", "fail", "inconclusive", "incomplete"])
    reason = serializers.CharField()


class RunEndpoint(ProjectEndpoint):
    def detail_of(self, run_id: str, status: int = 200) -> Response:
        run = find_run(self.project, run_id)
        return Response(RunDetailSerializer(run, context={"request": self.request}).data, status)


class Runs(RunEndpoint):
    @extend_schema(responses=RunSerializer(many=True), parameters=[OpenApiParameter("test_config")])
    def get(self, request: Request, project: str) -> Response:
        runs = runs_of(self.project)
        if config := request.query_params.get("test_config"):
            runs = runs.filter(config=find_config(self.project, config))
        return self.page(runs, RunSerializer)

    @extend_schema(request=NewRunBody, responses={201: RunDetailSerializer})
    def post(self, request: Request, project: str) -> Response:
        body = NewRunBody.read(request)
        with named_in_body():
            config = find_config(self.project, body.pop("test_config"))
            dataset_version = find_version(config.dataset, body.pop("dataset_version", None))
        reports = shaped(body.pop("attempts"), list[Report]) if "attempts" in body else None
        overrides = choices_from(self.project, body.pop("judges"))
        run = run_config(
            config, self.access.user, dataset_version=dataset_version, overrides=overrides, reports=reports, **body
        )
        return self.detail_of(str(run.pk), 201)


class RunDetail(RunEndpoint):
    @extend_schema(responses=RunDetailSerializer)
    def get(self, request: Request, project: str, run_id: str) -> Response:
        return self.detail_of(run_id)


class Cancel(RunEndpoint):
    @extend_schema(request=None, responses=RunDetailSerializer)
    def post(self, request: Request, project: str, run_id: str) -> Response:
        lifecycle.cancel_run(find_run(self.project, run_id).pk)
        return self.detail_of(run_id)


class Resume(RunEndpoint):
    @extend_schema(request=None, responses=RunDetailSerializer)
    def post(self, request: Request, project: str, run_id: str) -> Response:
        """Scores what is left, and retries scores whose provider failed or whose trace was missing."""
        lifecycle.resume_run(find_run(self.project, run_id).pk)
        return self.detail_of(run_id)


class GateDecision(RunEndpoint):
    @extend_schema(responses=DecisionSerializer)
    def get(self, request: Request, project: str, run_id: str) -> Response:
        return Response(gates.decide(find_run(self.project, run_id)))


urlpatterns = [
    path("runs/", Runs.as_view()),
    path("runs/<str:run_id>/", RunDetail.as_view()),
    path("runs/<str:run_id>/cancel/", Cancel.as_view()),
    path("runs/<str:run_id>/resume/", Resume.as_view()),
    path("runs/<str:run_id>/gate/", GateDecision.as_view()),
]
