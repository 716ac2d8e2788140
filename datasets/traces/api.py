from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.traces.lookup import find_trace
from datasets.traces.models import Trace
from datasets.traces.transcripts import load_spans
from judgeval_site.projects.doors import ProjectEndpoint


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


class TraceSerializer(serializers.Serializer):
    trace_id = serializers.CharField()
    name = serializers.CharField()
    started_at = serializers.DateTimeField()
    seconds = serializers.FloatField()
    failed = serializers.BooleanField()
    span_count = serializers.IntegerField()
    input_tokens = serializers.IntegerField(allow_null=True)
    output_tokens = serializers.IntegerField(allow_null=True)
    cost = serializers.FloatField(allow_null=True)
    spans = serializers.SerializerMethodField()

    def get_spans(self, trace: Trace) -> list[dict[str, Any]]:
        return list(SpanSerializer(load_spans([trace])[trace.pk], many=True).data)


class TraceDetail(ProjectEndpoint):
    @extend_schema(responses=TraceSerializer)
    def get(self, request: Request, project: str, trace_id: str) -> Response:
        return Response(TraceSerializer(find_trace(self.project, trace_id)).data)


urlpatterns = [path("traces/<str:trace_id>/", TraceDetail.as_view())]
