from typing import Annotated, Any

from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.lookup import find_version
from judges.models import JudgeVersion
from judgeval_site.errors import named_in_body
from judgeval_site.projects.doors import SdkEndpoint
from judgeval_site.rest.bodies import shaped_query
from judgeval_site.shapes import shaped
from judgeval_site.template_helpers import absolute
from runs import lifecycle, results
from runs.lookup import find_config, find_run
from runs.models import Attempt, Run, Score
from runs.reporting import Report
from runs.sdk.configs import Pin
from runs.states import AGENT_FAILED, ScoreState
from runs.testing import Options, plan_of, run_config
from runs.waiting import after_a_moment, waiting_reason

VALUE_KEYS = {"binary": "bool_value", "categorical": "str_value", "numeric": "num_value"}


class AgentTrace(Struct):
    example_id: str
    agent_offline_trace_id: str


class AgentError(Struct):
    example_id: str
    error: str


class NewRun(Struct):
    test_config_id: str
    name: str | None = None
    dataset_version_number: int | None = None
    dataset_version_id: str | None = None
    judge_versions: list[Pin] | None = None
    agent_traces: list[AgentTrace] | None = None
    agent_errors: list[AgentError] | None = None

    def reports(self) -> list[Report] | None:
        errors = {each.example_id: each.error or "no cause was given" for each in self.agent_errors or []}
        traced = [
            Report(each.example_id, trace_id=each.agent_offline_trace_id, error=errors.pop(each.example_id, ""))
            for each in self.agent_traces or []
        ]
        return [*traced, *(Report(example_id, error=error) for example_id, error in errors.items())] or None


class ItemsQuery(Struct):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 200
    cursor: Annotated[int, Meta(ge=0, lt=2**62)] = 0


class Success(Struct):
    evaluation_run_id: int
    success: bool | None = None


class Successes(Struct):
    successes: list[Success]


def run_entry(request: Request, run: Run) -> dict[str, Any]:
    test_run = {
        "id": run.pk,
        "name": run.name,
        "test_config_id": run.config_id,
        "status": run.status,
        "error_message": run.error or None,
        "waiting": waiting_reason(run),
        "created_at": run.created_at,
    }
    return {"test_run": test_run, "ui_results_url": absolute(request._request, run.get_absolute_url())}


def judge_keys(version: JudgeVersion) -> dict[str, Any]:
    return {
        "judge_id": version.judge_id,
        "judge_name": version.judge.name,
        "judge_major_version": version.major,
        "judge_minor_version": version.minor,
    }


def printable(text: str) -> str:
    """The Python SDK prints this as console markup, and raises on a closing tag such as [/INST]."""
    return text.replace("[/", "[ /")


def scorer_entry(score: Score) -> dict[str, Any]:
    score_type, error = score.version.spec.score_type, None
    if score.state == ScoreState.ERROR or score.cause == AGENT_FAILED:
        error = score.reason
    elif score.state in (ScoreState.PENDING, ScoreState.CANCELLED):
        error = f"Not scored: {score.run.error or f'the run is {score.run.status}.'}"
    return {
        **judge_keys(score.version),
        **dict.fromkeys(VALUE_KEYS.values()),
        VALUE_KEYS[score_type]: printable(score.value) if isinstance(score.value, str) else score.value,
        "score_type": score_type,
        "reason": {"text": "" if error else score.reason},
        "error": error and printable(error),
        # The SDKs leave a null out of `passed`, which would let a row that nobody judged go through.
        "success": False if error else score.passed if score.sdk_success is None else score.sdk_success,
    }


def item_entry(attempt: Attempt, scores: list[Score]) -> dict[str, Any]:
    revision = attempt.revision
    return {
        "example_id": revision.example_id,
        "data": revision.fields,
        "example": {"created_at": revision.created_at},
        "scorers": [scorer_entry(score) for score in scores],
    }


class Runs(SdkEndpoint):
    def post(self, request: Request, project: str) -> Response:
        body = shaped(request.data, NewRun)
        with named_in_body():
            config = find_config(self.project, body.test_config_id)
            dataset_version = find_version(config.dataset, body.dataset_version_id or body.dataset_version_number)
            overrides = [pin.choice(self.project) for pin in body.judge_versions or []]
        plan = plan_of(config, overrides)
        plan.dataset_version = dataset_version
        run = run_config(config, self.access.user, Options(name=body.name or ""), plan, body.reports())
        judges = {version.pk: judge_keys(version) for version in run.judge_versions}
        scores = run.scores.values_list("pk", "attempt__revision__example_id", "version")
        references = [{"run_id": str(pk), "example_id": example, **judges[judge]} for pk, example, judge in scores]
        return Response(run_entry(request, run) | {"evaluation_runs": references})


class RunDetail(SdkEndpoint):
    def get(self, request: Request, project: str, run_id: str) -> Response:
        # The SDKs ask at once and then every 2 s, so the answer is held in case the run ends soon.
        return Response(run_entry(request, after_a_moment(find_run(self.project, run_id))))


class Items(SdkEndpoint):
    def get(self, request: Request, project: str, run_id: str) -> Response:
        run, query = find_run(self.project, run_id), shaped_query(request, ItemsQuery)
        attempts = list(results.attempts_of(run).filter(pk__gt=query.cursor)[: query.limit + 1])
        page, has_more = attempts[: query.limit], len(attempts) > query.limit
        return Response(
            {
                "results": [item_entry(*row) for row in results.with_scores(run, page)],
                "has_more": has_more,
                "next_cursor": str(page[-1].pk) if has_more else None,
                "ui_results_url": absolute(request._request, run.get_absolute_url()),
            }
        )


class RunSuccess(SdkEndpoint):
    def patch(self, request: Request, project: str, run_id: str) -> Response:
        successes = shaped(request.data, Successes, strict=False).successes
        verdicts = {each.evaluation_run_id: each.success for each in successes}
        lifecycle.record_sdk_verdicts(find_run(self.project, run_id).pk, verdicts)
        return Response({"updated": len(verdicts)})


urlpatterns = [
    path("test-runs", Runs.as_view()),
    path("test-runs/<str:run_id>", RunDetail.as_view()),
    path("test-runs/<str:run_id>/items", Items.as_view()),
    path("test-runs/<str:run_id>/success", RunSuccess.as_view()),
]
