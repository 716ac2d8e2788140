from typing import Annotated, Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field, inline_serializer
from msgspec import Meta, Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.lookup import find_version
from judgeval_site.errors import Refusal, named_in_body
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import Shape, shaped_query
from judgeval_site.shapes import shaped
from judgeval_site.template_helpers import absolute
from runs import lifecycle, reporting, summaries
from runs.api.configs import JudgePin, choices_from
from runs.lookup import find_config, find_run, tests_run_in
from runs.models import Push, Run
from runs.pushing import pushed_plan
from runs.rescoring import rescore
from runs.states import Outcome, ScoreState, Status
from runs.testing import Options, external_version, plan_of, run_config
from runs.waiting import after_a_moment, waiting_reason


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
    is_open = serializers.BooleanField()
    rescores = serializers.UUIDField(source="parent_id", allow_null=True, help_text="The run whose traces it judges.")
    baseline = serializers.UUIDField(source="baseline_id", allow_null=True)
    git_commit = serializers.CharField()
    git_branch = serializers.CharField()
    parameters = serializers.JSONField()
    tags = serializers.JSONField()
    summary_scores = serializers.JSONField()
    spending_cap = serializers.FloatField(allow_null=True)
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
    agent_trouble = serializers.SerializerMethodField(help_text="How often the agent itself failed, and with what.")
    judges = serializers.SerializerMethodField()

    def get_agent_trouble(self, run: Run) -> str | None:
        return summaries.agent_trouble(run)

    def get_waiting(self, run: Run) -> str | None:
        return waiting_reason(run)

    @extend_schema_field(JudgeSummarySerializer(many=True))
    def get_judges(self, run: Run) -> Any:
        return JudgeSummarySerializer(summaries.judge_summaries(run), many=True).data


class NewRun(Options, kw_only=True, forbid_unknown_fields=True):
    test_config: str
    push: UUID | None = None
    dataset_version: int | None = None
    judges: list[str | JudgePin] = []  # other versions of the config's judges
    evaluators: dict[str, dict[str, Any]] = {}  # the scale of each judge that the client runs itself
    attempts: list[reporting.Report] | None = None


class Patience(Struct):
    wait: bool = False


class RunChange(Struct, forbid_unknown_fields=True):
    summary_scores: dict[str, Any]


class Resuming(Struct, forbid_unknown_fields=True):
    spending_cap: Annotated[float, Meta(gt=0)] | None = None


class Rescoring(Struct, forbid_unknown_fields=True):
    judges: list[str | JudgePin]


class RunEndpoint(ProjectEndpoint):
    def detail_of(self, run_id: Any, status: int = 200, wait: bool = False) -> Response:
        run = find_run(self.project, str(run_id))
        run = after_a_moment(run) if wait else run
        return Response(RunDetailSerializer(run, context={"request": self.request}).data, status)


class Runs(RunEndpoint):
    @extend_schema(responses=RunSerializer(many=True), parameters=[OpenApiParameter("test_config")])
    def get(self, request: Request, project: str) -> Response:
        runs = tests_run_in(self.project)
        if config := request.query_params.get("test_config"):
            runs = runs.filter(config=find_config(self.project, config))
        return self.page(runs, RunSerializer)

    @extend_schema(request=Shape.body(NewRun), responses={201: RunDetailSerializer})
    def post(self, request: Request, project: str) -> Response:
        """Judges the `attempts` given here, those reported later to an `open` run, or the dataset's own traces."""
        body, user = shaped(request.data, NewRun), self.access.user
        with named_in_body():
            config = find_config(self.project, body.test_config)
            if body.push and body.judges:
                raise Refusal("A push names the judges' versions itself. Leave out `judges`.")
            if body.push:
                plan = pushed_plan(Push.objects.find(self.project, pk=body.push), config)
            else:
                plan = plan_of(config, choices_from(self.project, body.judges))
            if body.dataset_version:
                plan.dataset_version = find_version(config.dataset, body.dataset_version)
        own = [external_version(self.project, user, name, scale) for name, scale in body.evaluators.items()]
        plan.versions = [each for each in plan.versions if each.judge.name not in body.evaluators] + own
        return self.detail_of(run_config(config, user, body, plan, body.attempts).pk, 201)


class RunDetail(RunEndpoint):
    @extend_schema(responses=RunDetailSerializer, parameters=[OpenApiParameter("wait", bool)])
    def get(self, request: Request, project: str, run_id: str) -> Response:
        """With `wait`, the reply is held until the run ends, for at most a second."""
        return self.detail_of(run_id, wait=shaped_query(request, Patience).wait)

    @extend_schema(request=Shape.body(RunChange), responses=RunDetailSerializer)
    def patch(self, request: Request, project: str, run_id: str) -> Response:
        run = find_run(self.project, run_id)
        run.summary_scores |= shaped(request.data, RunChange).summary_scores
        run.save(update_fields=["summary_scores"])
        return self.detail_of(run_id)


class Cancel(RunEndpoint):
    @extend_schema(request=None, responses=RunDetailSerializer)
    def post(self, request: Request, project: str, run_id: str) -> Response:
        lifecycle.cancel_run(find_run(self.project, run_id).pk)
        return self.detail_of(run_id)


class Seal(RunEndpoint):
    @extend_schema(request=None, responses=RunDetailSerializer)
    def post(self, request: Request, project: str, run_id: str) -> Response:
        """Closes an open run. What has not been reported is missing."""
        reporting.seal(find_run(self.project, run_id).pk)
        return self.detail_of(run_id)


class Resume(RunEndpoint):
    @extend_schema(request=Shape.body(Resuming), responses=RunDetailSerializer)
    def post(self, request: Request, project: str, run_id: str) -> Response:
        """Scores what is left, and retries scores whose provider failed or whose trace was missing."""
        lifecycle.resume_run(find_run(self.project, run_id).pk, shaped(request.data or {}, Resuming).spending_cap)
        return self.detail_of(run_id)


class Rescore(RunEndpoint):
    @extend_schema(request=Shape.body(Rescoring), responses={201: RunDetailSerializer})
    def post(self, request: Request, project: str, run_id: str) -> Response:
        """Makes a child run that judges the same traces, without the agent."""
        run, choices = (
            find_run(self.project, run_id),
            choices_from(self.project, shaped(request.data, Rescoring).judges),
        )
        return self.detail_of(
            rescore(run, self.access.user, [each.pinned or each.judge.current for each in choices]).pk, 201
        )


urlpatterns = [
    path("runs/", Runs.as_view()),
    path("runs/<str:run_id>/", RunDetail.as_view()),
    path("runs/<str:run_id>/cancel/", Cancel.as_view()),
    path("runs/<str:run_id>/seal/", Seal.as_view()),
    path("runs/<str:run_id>/resume/", Resume.as_view()),
    path("runs/<str:run_id>/rescore/", Rescore.as_view()),
]
