from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from judgeval_site.projects.access import Ability, projects_of
from judgeval_site.projects.doors import ProjectEndpoint, key_of, user_of
from judgeval_site.projects.membership import create_project
from judgeval_site.rest.bodies import Body


class ProjectSerializer(Body):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField()
    created_at = serializers.DateTimeField(read_only=True)


class NamedSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    description = serializers.CharField()
    created_at = serializers.DateTimeField()


class DescriptionBody(Body):
    name = serializers.CharField()
    description = serializers.CharField(required=False, allow_blank=True)


class Projects(GenericAPIView):
    serializer_class = ProjectSerializer

    @extend_schema(responses=ProjectSerializer(many=True), operation_id="projects_list")
    def get(self, request: Request) -> Response:
        page = self.paginate_queryset(projects_of(user_of(request), key=key_of(request)))
        return self.get_paginated_response(ProjectSerializer(page, many=True).data)

    @extend_schema(responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        project = create_project(ProjectSerializer.read(request)["name"], user_of(request), key_of(request))
        return Response(ProjectSerializer(project).data, 201)


class ProjectDetail(ProjectEndpoint):
    reading_needs = Ability.ENTER

    @extend_schema(responses=ProjectSerializer, operation_id="projects_retrieve", tags=["projects"])
    def get(self, request: Request, project: str) -> Response:
        return Response(ProjectSerializer(self.project).data)


urlpatterns = [path("projects/", Projects.as_view()), path("projects/<str:project>/", ProjectDetail.as_view())]
