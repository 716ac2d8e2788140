from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.lookup import find_dataset
from datasets.models import Revision
from judges.labeling.agreement import People, between_people
from judges.labeling.importing import Origin, import_labels
from judges.labeling.models import Label
from judges.labeling.recording import Circumstances, NewLabel, Rater, on_scale, record_labels, record_ruling
from judges.labeling.truth import labelled, revisions_in, stale_labels, standing_labels
from judges.labeling.visibility import default_visible_fields
from judges.lookup import find_judge
from judgeval_site import limits
from judgeval_site.errors import Refusal, named_in_body
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import AnyJSON, Body, Shape
from judgeval_site.rest.formats import JSONParser
from judgeval_site.rest.paging import InStoredOrder

DATASET = OpenApiParameter("dataset", required=True)


class LabelSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    example_id = serializers.CharField()
    trace_id = serializers.CharField()
    value = serializers.JSONField(help_text="Null marks a withdrawal, in the history.")
    note = serializers.CharField()
    annotator = serializers.CharField()
    origin = serializers.CharField(source="source", help_text="`person`, `imported` or `model`.")
    is_ruling = serializers.BooleanField()
    version = serializers.CharField(source="version.number")
    blind = serializers.BooleanField()
    after_verdict = serializers.BooleanField()
    sampling = serializers.CharField()
    held_out = serializers.BooleanField()
    stale = serializers.BooleanField(default=False)
    created_at = serializers.DateTimeField()
    replaced_at = serializers.DateTimeField(allow_null=True)


class ValueBody(Body):
    value = AnyJSON()
    note = serializers.CharField(default="", allow_blank=True, trim_whitespace=False, max_length=limits.NOTE_LENGTH)


class LabelBody(ValueBody):
    dataset = serializers.CharField()
    example_id = serializers.CharField(trim_whitespace=False)
    annotator = serializers.CharField(required=False, help_text="Whose label it is. Yours by default.")
    is_ruling = serializers.BooleanField(default=False)
    model_labelled = serializers.BooleanField(default=False)


class ImportLabelsBody(Body):
    dataset = serializers.CharField()
    column = serializers.CharField(trim_whitespace=False, help_text="A cell may be an object of values by annotator.")
    file = serializers.FileField(required=False, help_text="Read in place of the dataset. It needs an id column.")
    annotator = serializers.CharField(required=False)
    note_column = serializers.CharField(required=False)
    as_rulings = serializers.BooleanField(default=False)
    model_labelled = serializers.BooleanField(default=False)
    group_column = serializers.CharField(required=False)


class Labels(ProjectEndpoint):
    pagination_class = InStoredOrder

    @extend_schema(responses=LabelSerializer(many=True), parameters=[DATASET, OpenApiParameter("history", bool)])
    def get(self, request: Request, project: str, judge: str) -> Response:
        dataset = find_dataset(self.project, request.query_params.get("dataset", ""))
        labels = Label.objects.filter(judge=find_judge(self.project, judge), dataset=dataset).select_related("version")
        labels = labels if request.query_params.get("history") == "true" else labels.filter(replaced_at=None)
        page: list[Any] = list(self.paginate_queryset(labels) or [])
        current = dataset.current.revisions().filter(example_id__in=[label.example_id for label in page])
        revisions = dict(current.values_list("example_id", "pk"))
        stale = stale_labels(
            (each for each in page if revisions.get(each.example_id, each.revision_id) != each.revision_id), revisions
        )
        for label in page:
            label.stale = label.pk in stale
        return self.get_paginated_response(LabelSerializer(page, many=True).data)

    @extend_schema(request=LabelBody, responses={201: LabelSerializer})
    def post(self, request: Request, project: str, judge: str) -> Response:
        version, body, user = find_judge(self.project, judge).current, LabelBody.read(request), self.access.user
        with named_in_body():
            dataset = find_dataset(self.project, body["dataset"])
        revision: Revision | None = dataset.current.revisions().filter(example_id=body["example_id"]).first()
        if revision is None:
            raise Refusal(f"{dataset} has no example {body['example_id']!r}.")
        name = body.get("annotator", "model" if body["model_labelled"] else "")
        rater = Rater.named(name, body["model_labelled"]) if name else Rater.of(user)
        rater = rater.ruling() if body["is_ruling"] else rater
        label = NewLabel(revision, revision.trace_id, rater, on_scale(version, body["value"]), body["note"])
        how = Circumstances(default_visible_fields(dataset.current, [version]))
        if body["is_ruling"]:
            record_ruling(version, user, label, how)
        else:
            record_labels(version, dataset, user, [label], how)
        subject = {"example_id": revision.example_id, "trace_id": revision.trace_id, "meaning": version.meaning}
        return Response(
            LabelSerializer(standing_labels(version.judge_id, dataset.pk).get(**subject, rater=rater.key)).data, 201
        )


class ImportLabels(ProjectEndpoint):
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(
        request=ImportLabelsBody, responses=inline_serializer("Imported", {"imported": serializers.IntegerField()})
    )
    def post(self, request: Request, project: str, judge: str) -> Response:
        version, body = find_judge(self.project, judge).current, ImportLabelsBody.read(request)
        with named_in_body():
            dataset = find_dataset(self.project, body.pop("dataset"))
        file = body.pop("file", None)
        return Response({"imported": import_labels(version, dataset, self.access.user, Origin(**body), file)})


class Agreement(ProjectEndpoint):
    @extend_schema(responses={200: Shape(People)}, parameters=[DATASET])
    def get(self, request: Request, project: str, judge: str) -> Response:
        """Between people. A figure that is undefined is null."""
        version = find_judge(self.project, judge).current
        dataset = find_dataset(self.project, request.query_params.get("dataset", ""))
        truths = labelled(version, dataset.pk, revisions_in(dataset.current)).truths
        return Response(between_people(version.spec, (truth.votes for truth in truths.values())))


urlpatterns = [
    path("judges/<str:judge>/labels/", Labels.as_view()),
    path("judges/<str:judge>/labels/import/", ImportLabels.as_view()),
    path("judges/<str:judge>/agreement/", Agreement.as_view()),
]
