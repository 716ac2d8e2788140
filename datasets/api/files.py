from pathlib import Path
from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.api.serializers import ChangedDatasetSerializer, changed
from datasets.collecting import Recipe, Sample, collect_traces, sample_of
from datasets.feeds import create_feed
from datasets.files.as_traces import USUAL_NAMES, Mapping, import_traces, usual_mapping
from datasets.files.columns import survey
from datasets.files.exporting import MEDIA_TYPES, export_version
from datasets.files.importing import Plan, import_table
from datasets.files.uploads import table_in
from datasets.lookup import dataset_or_name, find_dataset, find_version
from datasets.models import Dataset
from datasets.traces.filtering import TraceFilter, matching_traces
from judgeval_site.projects.access import Access
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import AnyJSON, Body, Names
from judgeval_site.shapes import shaped

DOWNLOAD: dict[str, Any] = {
    "parameters": [OpenApiParameter("as", enum=list(MEDIA_TYPES))],
    "responses": {(200, media_type.partition(";")[0]): bytes for media_type in MEDIA_TYPES.values()},
}


class FileBody(Body):
    file = serializers.FileField()
    sheet = serializers.CharField(default="", allow_blank=True)


class ImportBody(FileBody):
    id_column = serializers.CharField(default="", allow_blank=True, help_text="Rows with a known id are updated.")
    metadata = Names(default=list, help_text="Columns to keep as metadata.")
    ignore = Names(default=list)
    types = serializers.JSONField(default=dict, help_text='Such as `{"zip": "string"}`.')
    skip_invalid = serializers.BooleanField(default=False)


class NewImportBody(ImportBody):
    name = serializers.CharField()


def import_file(access: Access, target: Dataset | str, body: dict[str, Any]) -> dict[str, Any]:
    with table_in(body.pop("file"), body.pop("sheet")) as table:
        plan, found = shaped(body, Plan), survey(table)
        return changed(import_table(access.project, access.user, target, table, found, plan), notes=found.notes)


class Import(ProjectEndpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=ImportBody, responses=ChangedDatasetSerializer)
    def post(self, request: Request, project: str, dataset: str) -> Response:
        return Response(import_file(self.access, find_dataset(self.project, dataset), ImportBody.read(request)))


class Export(ProjectEndpoint):
    @extend_schema(
        responses=DOWNLOAD["responses"], parameters=[*DOWNLOAD["parameters"], OpenApiParameter("version", int)]
    )
    def get(self, request: Request, project: str, dataset: str) -> HttpResponseBase:
        version = find_version(find_dataset(self.project, dataset), request.query_params.get("version"))
        return export_version(version, request.query_params.get("as", "jsonl"))


class TraceFileBody(FileBody):
    messages = serializers.CharField(required=False, allow_blank=True)
    input = serializers.CharField(required=False, allow_blank=True)
    output = serializers.CharField(required=False, allow_blank=True)
    time = serializers.CharField(required=False, allow_blank=True)
    session = serializers.CharField(required=False, allow_blank=True)
    attributes = Names(required=False)
    day_first = serializers.BooleanField(default=None, allow_null=True)


class UploadTraces(ProjectEndpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=TraceFileBody, responses=inline_serializer("Uploaded", {"traces": serializers.IntegerField()})
    )
    def post(self, request: Request, project: str) -> Response:
        """OTLP JSON, or a table. If no column is named, those with the usual names are taken."""
        body = TraceFileBody.read(request)
        file = body.pop("file")
        with table_in(file, body.pop("sheet")) as table:
            found = survey(table)
            mapping = shaped(body if body.keys() & USUAL_NAMES else usual_mapping(found) | body, Mapping)
            return Response({"traces": import_traces(self.project, table, found, mapping, Path(file.name).stem)})


class CollectBody(Body):
    dataset = serializers.CharField(help_text="Made if there is none of this name.")
    trace_ids = serializers.ListField(required=False, child=serializers.CharField(), max_length=10_000)
    filter = AnyJSON(default=dict, help_text="The parameters of `GET traces/`, as an object.")
    size = serializers.IntegerField(default=None, allow_null=True, help_text="Of a random sample.")
    stratify_by = serializers.CharField(default="", help_text="`name`, `status` or an attribute.")
    metadata = Names(default=list, help_text="Attributes to keep.")
    copy_input = serializers.BooleanField(default=False)
    copy_output = serializers.BooleanField(default=False, help_text="Into the field `reference_output`.")
    history = serializers.BooleanField(default=False)
    every_minutes = serializers.IntegerField(
        required=False, min_value=1, max_value=10**6, help_text="Keeps adding new matches."
    )


class Collect(ProjectEndpoint):
    @extend_schema(request=CollectBody, responses=ChangedDatasetSerializer)
    def post(self, request: Request, project: str) -> Response:
        body = CollectBody.read(request)
        wanted = shaped(body["filter"], TraceFilter)
        recipe = Recipe(**{key: body[key] for key in Recipe.__struct_fields__})
        sample = shaped({key: body[key] for key in Sample.__struct_fields__}, Sample)
        traces = matching_traces(self.project, wanted)
        if "trace_ids" in body:
            traces = traces.filter(trace_id__in=[each.lower() for each in body["trace_ids"]])
        target = dataset_or_name(self.project, body["dataset"])
        draft = collect_traces(self.project, self.access.user, target, sample_of(traces, sample), recipe)
        if "every_minutes" in body:
            create_feed(draft.dataset, self.access.user, wanted, recipe, body["every_minutes"])
        return Response(changed(draft))


urlpatterns = [
    path("datasets/<str:dataset>/import/", Import.as_view()),
    path("datasets/<str:dataset>/export/", Export.as_view()),
    path("traces/upload/", UploadTraces.as_view()),
    path("traces/collect/", Collect.as_view()),
]
