"""`client.evaluation.run`: loose examples, scored by our judges or by the caller's own."""

from typing import Any
from uuid import UUID

from django.urls import path
from msgspec import Struct
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.editing import create_dataset
from datasets.schemas import infer_schema
from datasets.sdk import from_flat_row
from judges.lookup import find_judge, judges_of
from judges.models import JudgeVersion
from judges.scales import LARGEST_BOUND
from judges.verdicts import NoVerdict
from judgeval_site.errors import Conflict, Refusal, named_in_body
from judgeval_site.fields import storable
from judgeval_site.projects.doors import SdkEndpoint
from judgeval_site.shapes import shaped
from judgeval_site.template_helpers import absolute
from runs import results
from runs.lookup import find_run
from runs.models import Run, Score
from runs.reporting import Posted, Report
from runs.sdk.runs import scorer_entry
from runs.starting import start_run
from runs.testing import external_version
from runs.waiting import after_a_moment


class Named(Struct):
    name: str


class Evaluation(Struct):
    id: UUID
    eval_name: str = ""
    examples: list[dict[str, Any]] = []
    judgment_scorers: list[Named] = []


class LocalScore(Struct):
    scorer_name: str
    value: Any = None
    reason: str | None = None
    error: str | None = None


class LocalResult(Struct):
    scorers_data: list[LocalScore]


class LocalResults(Struct):
    run: Evaluation
    results: list[LocalResult]


class EvaluationEndpoint(SdkEndpoint):
    def start(self, body: Evaluation, versions: list[JudgeVersion], reports: list[Report] | None = None) -> Response:
        if Run.objects.filter(pk=body.id).exists():
            raise Conflict("That evaluation was sent already.")
        examples = [from_flat_row(row, ()) for row in body.examples]
        for place, example in enumerate(examples, 1):
            example.id = str(place)  # results are matched by position, and one example may be sent twice
        schema = infer_schema(example.fields for example in examples)
        dataset = create_dataset(
            self.project, self.access.user, "Examples sent by an SDK", schema, examples, hidden=True
        )
        name = body.eval_name[:200] or "Evaluation"
        run = Run(
            id=body.id, project=self.project, name=name, dataset_version=dataset.current, created_by=self.access.user
        )
        start_run(run, list(dict.fromkeys(versions)), reports=reports)
        return Response({"success": True, "ui_results_url": absolute(self.request._request, run.get_absolute_url())})


class Queue(EvaluationEndpoint):
    def post(self, request: Request, project: str) -> Response:
        body = shaped(request.data, Evaluation)
        with named_in_body():
            return self.start(body, [find_judge(self.project, each.name).current for each in body.judgment_scorers], [])


class Results(EvaluationEndpoint):
    def post(self, request: Request, project: str) -> Response:
        body = shaped(request.data, LocalResults)
        if len(body.results) != len(body.run.examples):
            raise Refusal("There must be one result for each example.")
        values: dict[str, list[Any]] = {}
        for score in (score for result in body.results for score in result.scorers_data):
            # A judge that crashed is sent with the value 0.
            values.setdefault(score.scorer_name, []).extend([score.value] if score.error is None else [])
        reports = [
            Report(str(place), scores={each.scorer_name: _posted(each) for each in result.scorers_data})
            for place, result in enumerate(body.results, 1)
        ]
        return self.start(body.run, [self._version(name, given) for name, given in values.items()], reports)

    def _version(self, name: str, values: list[Any]) -> JudgeVersion:
        """The SDKs send no scale, so the judge's own is kept while the values fit it."""
        judge = judges_of(self.project).filter(name=storable(name), prod__kind="external").first()
        try:
            if judge and [judge.current.spec.checked(value) for value in values] == values:
                return judge.current
        except NoVerdict:
            pass
        return external_version(self.project, self.access.user, name, _scale_for(values))


def _posted(score: LocalScore) -> Posted:
    return (
        Posted(score.value, score.reason or "")
        if score.error is None
        else Posted(None, error=score.error or "It crashed.")
    )


def _scale_for(values: list[Any]) -> dict[str, Any]:
    if words := sorted({value for value in values if isinstance(value, str)}):
        return {"score_type": "categorical", "categories": words + ["(other)"] * (len(words) == 1)}
    numbers = [value for value in values if type(value) in (int, float) and abs(value) < LARGEST_BOUND]
    return {"score_type": "numeric", "min": min([0, *numbers]), "max": max([1, *numbers])} if numbers else {}


class Experiment(SdkEndpoint):
    def get(self, request: Request, project: str, run_id: str) -> Response:
        run = after_a_moment(find_run(self.project, run_id))
        rows = [] if run.is_active else results.with_scores(run, results.attempts_of(run))
        listed = [
            {"example_id": each.revision.example_id, "scorers": [_scorer(score) for score in scores]}
            for each, scores in rows
        ]
        return Response({"results": listed, "ui_results_url": absolute(request._request, run.get_absolute_url())})


def _scorer(score: Score) -> dict[str, Any]:
    spec, entry = score.version.spec, scorer_entry(score)
    return entry | {
        "name": score.version.judge.name,
        "score": float(score.value) if isinstance(score.value, int | float) else None,
        "threshold": spec.pass_min,
        "reason": entry["reason"]["text"],
        "scorer_data_id": str(score.pk),
        "evaluation_model": spec.model or None,
        "minimum_score_range": spec.min or 0,
        "maximum_score_range": 1 if spec.max is None else spec.max,
    }


urlpatterns = [
    path("eval-queue/examples", Queue.as_view()),
    path("eval-results/examples", Results.as_view()),
    path("experiments/<str:run_id>", Experiment.as_view()),
]
