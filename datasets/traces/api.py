from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.traces.filtering import TraceFilter, filter_from, matching_traces
from datasets.traces.loading import transcript_of
from datasets.traces.lookup import find_trace
from datasets.traces.tagging import tag_trace, tags_of
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import Body
from judgeval_site.rest.paging import NewestFirst

FILTERS = [OpenApiParameter(name, many=name == "where") for name in TraceFilter.__struct_fields__]


class SpanSerializer(serializers.Serializer):
    span_id = serializers.CharField()
    parent_id = serializers.CharField()
    name = serializers.CharField()
    start_ns = serializers.IntegerField()
    end_ns = serializers.IntegerField()
    failed = serializers.BooleanField()
    status_message = serializers.CharField()
    attributes = serializers.JSONField()
    events = serializers.JSONField()
    resource = serializers.JSONField()


class StepSerializer(serializers.Serializer):
    role = serializers.CharField()
    name = serializers.CharField()
    text = serializers.CharField()
    span_id = serializers.CharField()


class TraceSerializer(serializers.Serializer):
    trace_id = serializers.CharField()
    name = serializers.CharField()
    session_id = serializers.CharField()
    started_at = serializers.DateTimeField()
    seconds = serializers.FloatField()
    failed = serializers.BooleanField()
    span_count = serializers.IntegerField()
    input_tokens = serializers.IntegerField(allow_null=True)
    output_tokens = serializers.IntegerField(allow_null=True)
    cost = serializers.FloatField(allow_null=True, help_text="US dollars. Null if any call's price is unknown.")


class TagsBody(Body):
    tags = serializers.ListField(child=serializers.CharField())


class TraceDetailSerializer(TraceSerializer, TagsBody):
    input = serializers.CharField(source="transcript.input", allow_null=True)
    output = serializers.CharField(source="transcript.output", allow_null=True)
    steps = StepSerializer(many=True, source="transcript.steps")
    spans = SpanSerializer(many=True, source="span_list")


class ByStart(NewestFirst):
    ordering = "-start_ns"


class Traces(ProjectEndpoint):
    pagination_class = ByStart

    @extend_schema(responses=TraceSerializer(many=True), parameters=FILTERS)
    def get(self, request: Request, project: str) -> Response:
        return self.page(matching_traces(self.project, filter_from(request.query_params)), TraceSerializer)


class TraceDetail(ProjectEndpoint):
    @extend_schema(responses=TraceDetailSerializer)
    def get(self, request: Request, project: str, trace_id: str) -> Response:
        trace: Any = find_trace(self.project, trace_id)
        trace.transcript = transcript_of(trace)
        trace.span_list = list(trace.transcript.spans.values())
        trace.tags = tags_of(self.project, [trace.trace_id]).get(trace.trace_id, [])
        return Response(TraceDetailSerializer(trace).data)


class Tags(ProjectEndpoint):
    @extend_schema(request=TagsBody, responses=TagsBody)
    def post(self, request: Request, project: str, trace_id: str) -> Response:
        """Adds tags. The trace need not have arrived."""
        tag_trace(self.project, trace_id, TagsBody.read(request)["tags"])
        return Response({"tags": tags_of(self.project, [trace_id.lower()]).get(trace_id.lower(), [])})


urlpatterns = [
    path("traces/", Traces.as_view()),
    path("traces/<str:trace_id>/", TraceDetail.as_view()),
    path("traces/<str:trace_id>/tags/", Tags.as_view()),
]
