from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from datasets import editing
from datasets.api.files import NewImportBody, import_file
from datasets.api.serializers import ChangedDatasetSerializer, DatasetSerializer, changed
from datasets.examples import from_objects
from datasets.lookup import datasets_of, find_dataset, find_version
from datasets.schemas import infer_schema
from datasets.slicing import sliced
from judgeval_site.projects.api import DescriptionBody
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import AnyJSON, Body, Objects
from judgeval_site.rest.formats import JSONParser
from judgeval_site.rest.paging import NewestFirst

EXAMPLES_HELP = "Objects of fields. `_id` and `_metadata` are optional; a known `_id` changes that example."


class DatasetVersionSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    number = serializers.IntegerField()
    example_count = serializers.IntegerField()
    schema = serializers.JSONField()
    note = serializers.CharField()
    created_at = serializers.DateTimeField()


class ExampleSerializer(serializers.Serializer):
    id = serializers.CharField(source="example_id")
    metadata = serializers.JSONField()
    trace_id = serializers.CharField()

    def get_fields(self) -> dict[str, serializers.Field]:
        # Declared here because a serializer has an attribute of this name.
        return super().get_fields() | {"fields": serializers.JSONField()}


class NewDatasetBody(DescriptionBody):
    schema = AnyJSON(required=False, allow_null=True, help_text="A JSON Schema. Inferred if absent.")
    examples = Objects(default=list, help_text=EXAMPLES_HELP)


class ExamplesBody(Body):
    examples = Objects(help_text=EXAMPLES_HELP)


class ExampleIdsBody(Body):
    ids = serializers.ListField(child=serializers.CharField(trim_whitespace=False), allow_empty=False)


class ByPosition(NewestFirst):
    ordering = "position"


class Datasets(ProjectEndpoint):
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(responses=DatasetSerializer(many=True))
    def get(self, request: Request, project: str) -> Response:
        return self.page(datasets_of(self.project), DatasetSerializer)

    @extend_schema(
        request={"application/json": NewDatasetBody, "multipart/form-data": NewImportBody},
        responses={201: ChangedDatasetSerializer},
    )
    def post(self, request: Request, project: str) -> Response:
        if request.content_type.startswith("multipart/"):
            body = NewImportBody.read(request)
            return Response(import_file(self.access, body.pop("name"), body), 201)
        body = NewDatasetBody.read(request)
        examples = from_objects(body["examples"])
        schema = body.get("schema")
        if schema is None:
            schema = infer_schema(example.fields for example in examples)
        dataset = editing.create_dataset(
            self.project, self.access.user, body["name"], schema, examples, body.get("description", "")
        )
        return Response(DatasetSerializer(dataset).data, 201)


class DatasetDetail(ProjectEndpoint):
    @extend_schema(responses=DatasetSerializer)
    def get(self, request: Request, project: str, dataset: str) -> Response:
        return Response(DatasetSerializer(find_dataset(self.project, dataset)).data)

    @extend_schema(request=DescriptionBody, responses=DatasetSerializer)
    def patch(self, request: Request, project: str, dataset: str) -> Response:
        found = find_dataset(self.project, dataset)
        found.describe(**DescriptionBody.read(request, partial=True))
        return Response(DatasetSerializer(found).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, project: str, dataset: str) -> Response:
        """Also deletes its test configs. What finished runs saw stays readable from them."""
        find_dataset(self.project, dataset).remove(self.access.user)
        return Response(status=204)


class Versions(ProjectEndpoint):
    @extend_schema(responses=DatasetVersionSerializer(many=True))
    def get(self, request: Request, project: str, dataset: str) -> Response:
        return self.page(find_dataset(self.project, dataset).versions.all(), DatasetVersionSerializer)


class Examples(ProjectEndpoint):
    pagination_class = ByPosition

    @extend_schema(
        responses=ExampleSerializer(many=True),
        parameters=[
            OpenApiParameter("version", int),
            OpenApiParameter("q", description="Text to search the fields for."),
            OpenApiParameter("where", many=True, description="Metadata, as key=value."),
        ],
    )
    def get(self, request: Request, project: str, dataset: str) -> Response:
        version = find_version(find_dataset(self.project, dataset), request.query_params.get("version"))
        query = request.query_params
        return self.page(sliced(version, query.getlist("where"), query.get("q", "")), ExampleSerializer)

    @extend_schema(request=ExamplesBody, responses=ChangedDatasetSerializer)
    def post(self, request: Request, project: str, dataset: str) -> Response:
        found = find_dataset(self.project, dataset)
        examples = from_objects(ExamplesBody.read(request)["examples"])
        return Response(changed(editing.put_examples(found, self.access.user, examples)))


class RemoveExamples(ProjectEndpoint):
    @extend_schema(request=ExampleIdsBody, responses=ChangedDatasetSerializer)
    def post(self, request: Request, project: str, dataset: str) -> Response:
        found = find_dataset(self.project, dataset)
        return Response(changed(editing.remove_examples(found, self.access.user, ExampleIdsBody.read(request)["ids"])))


urlpatterns = [
    path("datasets/", Datasets.as_view()),
    path("datasets/<str:dataset>/", DatasetDetail.as_view()),
    path("datasets/<str:dataset>/versions/", Versions.as_view()),
    path("datasets/<str:dataset>/examples/", Examples.as_view()),
    path("datasets/<str:dataset>/examples/remove/", RemoveExamples.as_view()),
]
