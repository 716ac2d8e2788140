from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets import editing, quality
from datasets.api.serializers import ChangedDatasetSerializer, changed
from datasets.history import changes_between
from datasets.lookup import find_dataset, find_version
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import AnyJSON, Body


class RestoreBody(Body):
    version = serializers.IntegerField()


class SchemaBody(Body):
    schema = AnyJSON()
    fill = serializers.DictField(default=dict, help_text="Values for the examples that lack a field.")


class DiffSerializer(serializers.Serializer):
    added = serializers.ListField(child=serializers.CharField())
    changed = serializers.ListField(child=serializers.CharField())
    removed = serializers.ListField(child=serializers.CharField())
    schema_changed = serializers.BooleanField()


class QualityQuery(Body):
    version = serializers.IntegerField(required=False)
    stale_days = serializers.IntegerField(default=quality.STALE_DAYS, min_value=0, max_value=36_500)


class FindingSerializer(serializers.Serializer):
    check = serializers.CharField()
    count = serializers.IntegerField()
    detail = serializers.CharField()
    examples = serializers.ListField(child=serializers.CharField(), help_text="The ids of the first few.")
    slices = serializers.ListField(child=serializers.CharField())


class QualitySerializer(serializers.Serializer):
    findings = FindingSerializer(many=True)


class Restore(ProjectEndpoint):
    @extend_schema(request=RestoreBody, responses=ChangedDatasetSerializer)
    def post(self, request: Request, project: str, dataset: str) -> Response:
        version = find_version(find_dataset(self.project, dataset), RestoreBody.read(request)["version"])
        return Response(changed(editing.restore_version(version, self.access.user)))


class ChangeSchema(ProjectEndpoint):
    @extend_schema(request=SchemaBody, responses=ChangedDatasetSerializer)
    def put(self, request: Request, project: str, dataset: str) -> Response:
        found = find_dataset(self.project, dataset)
        return Response(changed(editing.change_schema(found, self.access.user, **SchemaBody.read(request))))


class Diff(ProjectEndpoint):
    @extend_schema(responses=DiffSerializer, parameters=[OpenApiParameter(side, int) for side in ("from", "to")])
    def get(self, request: Request, project: str, dataset: str) -> Response:
        found = find_dataset(self.project, dataset)
        old, new = (find_version(found, request.query_params.get(side)) for side in ("from", "to"))
        changes = changes_between(old, new)
        ids = {
            kind: [each.example_id for each in changes if each.kind == kind] for kind in ("added", "changed", "removed")
        }
        return Response(ids | {"schema_changed": old.schema != new.schema})


class Quality(ProjectEndpoint):
    @extend_schema(responses=QualitySerializer, parameters=[QualityQuery])
    def get(self, request: Request, project: str, dataset: str) -> Response:
        found, query = find_dataset(self.project, dataset), QualityQuery.read_query(request)
        return Response(
            {"findings": quality.check_quality(find_version(found, query.get("version")), query["stale_days"])}
        )


urlpatterns = [
    path("datasets/<str:dataset>/restore/", Restore.as_view()),
    path("datasets/<str:dataset>/schema/", ChangeSchema.as_view()),
    path("datasets/<str:dataset>/diff/", Diff.as_view()),
    path("datasets/<str:dataset>/quality/", Quality.as_view()),
]
