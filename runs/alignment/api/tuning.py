"""Report cards, and the ways to make a judge agree better."""

from typing import Annotated, Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from msgspec import Meta, Struct, structs
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.lookup import find_dataset
from judges.labeling.api.sessions import SessionEndpoint, SessionSerializer
from judges.lookup import find_judge, find_judge_version
from judgeval_site import limits
from judgeval_site.errors import NotFound, named_in_body
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.projects.jobs import cancel_job
from judgeval_site.projects.models import BackgroundJob
from judgeval_site.rest.bodies import Shape
from judgeval_site.shapes import shaped
from runs.alignment import aligning, improving, studies
from runs.alignment.cards import Card, card_of
from runs.alignment.models import Study
from runs.api.runs import RunDetailSerializer, RunEndpoint
from runs.lookup import find_run, find_version_in

Cap = Annotated[float, Meta(gt=0)]


class OnDataset(Struct, kw_only=True, forbid_unknown_fields=True):
    dataset: str
    version: str | None = None
    spending_cap: Cap | None = None


class NewImprovement(OnDataset):
    rounds: Annotated[int, Meta(ge=1, le=20)] = 3


class NewStudy(OnDataset, kw_only=True):
    models: list[str]
    repetitions: int = 1
    unlabelled: Annotated[int, Meta(ge=0)] = 0


class HardCases(OnDataset):
    size: Annotated[int, Meta(ge=1, le=limits.SAMPLE_SIZE)] = 50


class JobState(Struct):
    id: UUID
    status: str
    message: str
    result: dict[str, Any]


class StudyState(Struct):
    id: int
    run: UUID
    status: str
    models: list[studies.ModelResult]


class JudgeEndpoint(RunEndpoint, SessionEndpoint):
    def target(self, judge: str, body: OnDataset) -> tuple[Any, Any]:
        found = find_judge(self.project, judge)
        with named_in_body():
            return find_judge_version(found, body.version), find_dataset(self.project, body.dataset)


class Alignment(JudgeEndpoint):
    @extend_schema(
        responses={200: Shape(Card)},
        parameters=[OpenApiParameter("run"), OpenApiParameter("version"), OpenApiParameter("where", many=True)],
    )
    def get(self, request: Request, project: str, judge: str) -> Response:
        """The report card, from any run that has this judge. By default from its latest alignment run."""
        found, query = find_judge(self.project, judge), request.query_params
        version = find_judge_version(found, query.get("version"))
        run = find_run(self.project, query["run"]) if query.get("run") else aligning.alignment_runs(version).first()
        if run is None:
            raise NotFound(f"{version} has not been run on labelled examples yet.")
        version = (
            version
            if version in run.judge_versions
            else find_version_in(run, f"{found}@{version.number}" if query.get("version") else str(found.pk))
        )
        card = card_of(run, version, where=query.getlist("where"))
        tuning_only = [each for each in card.disagreements if each[1] != "held_out"][:1000]
        return Response(
            structs.asdict(card)
            | {"disagreements": tuning_only, "run": run.pk, "status": run.status, "version": version.number}
        )

    @extend_schema(request=Shape.body(OnDataset), responses={201: RunDetailSerializer})
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Runs the judge on the dataset's labelled examples."""
        version, dataset = self.target(judge, body := shaped(request.data, OnDataset))
        return self.detail_of(aligning.align(dataset, [version], self.access.user, body.spending_cap).pk, 201)


def job_state(job: BackgroundJob) -> JobState:
    return JobState(job.pk, job.status, job.message, job.result)


class Improvements(JudgeEndpoint):
    @extend_schema(request=Shape.body(NewImprovement), responses={201: Shape(JobState)})
    def post(self, request: Request, project: str, judge: str) -> Response:
        body = shaped(request.data, NewImprovement)
        return Response(
            job_state(
                improving.start_improving(self.access, *self.target(judge, body), body.spending_cap, body.rounds)
            ),
            201,
        )


class JobDetail(ProjectEndpoint):
    @extend_schema(responses={200: Shape(JobState)})
    def get(self, request: Request, project: str, job_id: UUID) -> Response:
        return Response(job_state(BackgroundJob.objects.find(self.project, pk=job_id)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, project: str, job_id: UUID) -> Response:
        """Cancels it."""
        cancel_job(BackgroundJob.objects.find(self.project, pk=job_id))
        return Response(status=204)


def study_state(study: Study) -> StudyState:
    return StudyState(study.pk, study.run_id, study.run.status, studies.results_of(study))


class Studies(JudgeEndpoint):
    @extend_schema(request=Shape.body(NewStudy), responses={201: Shape(StudyState)})
    def post(self, request: Request, project: str, judge: str) -> Response:
        body = shaped(request.data, NewStudy)
        study = studies.start_study(
            self.access, *self.target(judge, body), body.models, body.repetitions, body.unlabelled, body.spending_cap
        )
        return Response(study_state(study), 201)


class StudyDetail(ProjectEndpoint):
    @extend_schema(responses={200: Shape(StudyState)})
    def get(self, request: Request, project: str, study_id: int) -> Response:
        return Response(study_state(Study.objects.find(self.project, pk=study_id)))


class HardCaseSessions(JudgeEndpoint):
    @extend_schema(request=Shape.body(HardCases), responses={201: SessionSerializer})
    def post(self, request: Request, project: str, judge: str) -> Response:
        body = shaped(request.data, HardCases)
        return self.created(studies.targeted_session(self.access, *self.target(judge, body), body.size))


urlpatterns = [
    path("judges/<str:judge>/alignment/", Alignment.as_view()),
    path("judges/<str:judge>/improvements/", Improvements.as_view()),
    path("judges/<str:judge>/studies/", Studies.as_view()),
    path("judges/<str:judge>/hard-cases/", HardCaseSessions.as_view()),
    path("studies/<int:study_id>/", StudyDetail.as_view()),
    path("jobs/<uuid:job_id>/", JobDetail.as_view()),
]
