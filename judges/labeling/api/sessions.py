from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.lookup import find_dataset
from judges.labeling import progress, queue, sessions
from judges.labeling.agreement import People
from judges.labeling.api.labels import LabelSerializer, ValueBody
from judges.labeling.items import subject_context, visible_fields
from judges.labeling.models import Item, Session
from judges.lookup import find_judge
from judges.models import JudgeVersion
from judgeval_site.errors import NotFound, Refusal, named_in_body
from judgeval_site.projects.access import Ability
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import Shape
from judgeval_site.shapes import shaped
from judgeval_site.template_helpers import absolute


class SessionSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    url = serializers.SerializerMethodField()
    name = serializers.CharField()
    kind = serializers.CharField()
    guidelines = serializers.CharField()
    blind = serializers.BooleanField()
    overlap = serializers.IntegerField()
    sampling = serializers.CharField()
    is_closed = serializers.BooleanField()
    item_count = serializers.IntegerField()
    answers_wanted = serializers.IntegerField()
    answers_given = serializers.IntegerField()

    def get_url(self, session: Session) -> str:
        return absolute(self.context["request"], session.get_absolute_url())


class QuestionsBody(sessions.Setup, forbid_unknown_fields=True):
    judges: list[str] = []


class NewSession(QuestionsBody, kw_only=True):
    dataset: str


class ShownItem(Struct):
    id: int
    fields: dict[str, Any]
    steps: list[dict[str, str]] | None = None
    judges: list[str] = []


class NextItem(Struct):
    item: ShownItem | None
    others_hold_items: bool = False


class JudgeStanding(Struct):
    judge: str
    agreement: People
    disputed_items: list[int]
    rulings: int


class Progress(Struct):
    people: list[dict[str, Any]]
    judges: list[JudgeStanding]
    tags: dict[str, int]


class ItemLabelBody(ValueBody):
    judge = serializers.CharField()


def shown_item(session: Session, item: Item) -> ShownItem:
    panel = subject_context(session, item)["panel"]
    steps = panel and [{"role": step.role, "name": step.name, "text": step.text} for step in panel["steps"]]
    return ShownItem(item.pk, visible_fields(session, item), steps, [each.judge.name for each in session.versions])


class SessionEndpoint(ProjectEndpoint):
    def questions(self, body: QuestionsBody) -> list[JudgeVersion]:
        with named_in_body():
            return [find_judge(self.project, name).current for name in body.judges]

    def created(self, session: Session) -> Response:
        return Response(SessionSerializer(session, context={"request": self.request}).data, 201)


class Sessions(SessionEndpoint):
    reading_needs = Ability.ENTER

    @extend_schema(responses=SessionSerializer(many=True))
    def get(self, request: Request, project: str) -> Response:
        return self.page(sessions.sessions_of(self.access), SessionSerializer)

    @extend_schema(request=Shape.body(NewSession), responses={201: SessionSerializer})
    def post(self, request: Request, project: str) -> Response:
        body = shaped(request.data, NewSession)
        with named_in_body():
            version = find_dataset(self.project, body.dataset).current
        return self.created(sessions.create_session(self.access, version, self.questions(body), body))


class SessionProgress(ProjectEndpoint):
    @extend_schema(responses={200: Shape(Progress)})
    def get(self, request: Request, project: str, session_id: UUID) -> Response:
        session = sessions.find_session(self.access, session_id)
        judges = [
            JudgeStanding(each.version.judge.name, each.people, each.disputed, each.ruled)
            for each in progress.standings(session)
        ]
        return Response(Progress(progress.by_person(session), judges, dict(queue.tag_counts(session))))


class Next(ProjectEndpoint):
    writing_needs = Ability.LABEL

    @extend_schema(request=None, responses={200: Shape(NextItem)})
    def post(self, request: Request, project: str, session_id: UUID) -> Response:
        """Leases an item to you, or gives the one that you hold."""
        session = sessions.find_session(self.access, session_id)
        if assignment := queue.lease_item(session, self.access.user):
            return Response(NextItem(shown_item(session, assignment.item)))
        return Response(NextItem(None, queue.others_hold_items(session, self.access.user)))


class ItemEndpoint(ProjectEndpoint):
    reading_needs = writing_needs = Ability.LABEL

    def item(self, item_id: int) -> Item:
        item = Item.objects.filter(pk=item_id, session__in=sessions.sessions_of(self.access)).first()
        if item is None:
            raise NotFound(f"You have no item {item_id}.")
        queue.own_assignment(self.access, item.session, item_id)
        return item

    def question(self, item: Item, judge: str) -> JudgeVersion:
        for version in item.session.versions:
            if judge in (version.judge.name, str(version.judge_id)):
                return version
        raise Refusal(f"This item's session does not ask for the judge {judge!r}.")


class ItemDetail(ItemEndpoint):
    @extend_schema(responses={200: Shape(ShownItem)})
    def get(self, request: Request, project: str, item_id: int) -> Response:
        item = self.item(item_id)
        return Response(shown_item(item.session, item))


class ItemLabels(ItemEndpoint):
    @extend_schema(request=ItemLabelBody, responses={201: LabelSerializer})
    def post(self, request: Request, project: str, item_id: int) -> Response:
        item, body = self.item(item_id), ItemLabelBody.read(request)
        version = self.question(item, body["judge"])
        answer = queue.Answer({str(version.pk): body["value"]}, body["note"])
        assignment = queue.submit(self.access, item.session, item_id, answer, partly=True)
        return Response(LabelSerializer(queue.own_labels(assignment).get(version=version)).data, 201)


class Skip(ItemEndpoint):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, project: str, item_id: int) -> Response:
        queue.submit(self.access, self.item(item_id).session, item_id, queue.Answer(skip=True))
        return Response(status=204)


class ItemRuling(ItemEndpoint):
    writing_needs = Ability.EDIT

    @extend_schema(request=ItemLabelBody, responses={201: LabelSerializer})
    def post(self, request: Request, project: str, item_id: int) -> Response:
        item, body = self.item(item_id), ItemLabelBody.read(request)
        version = self.question(item, body["judge"])
        progress.rule_on(item, version, self.access.user, body["value"], body["note"])
        return Response(LabelSerializer(item.labels.get(version=version, rater="", replaced_at=None)).data, 201)


urlpatterns = [
    path("labeling-sessions/", Sessions.as_view()),
    path("labeling-sessions/<uuid:session_id>/progress/", SessionProgress.as_view()),
    path("labeling-sessions/<uuid:session_id>/next/", Next.as_view()),
    path("labeling-items/<int:item_id>/", ItemDetail.as_view()),
    path("labeling-items/<int:item_id>/labels/", ItemLabels.as_view()),
    path("labeling-items/<int:item_id>/skip/", Skip.as_view()),
    path("labeling-items/<int:item_id>/ruling/", ItemRuling.as_view()),
]
