from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from judgeval_site.projects.access import Ability
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import Body, Shape
from runs.operating.erasure import Erased, erase


class ErasureBody(Body):
    trace_id = serializers.CharField(default="")
    customer_id = serializers.CharField(default="")


class Erasures(ProjectEndpoint):
    writing_needs = Ability.MANAGE

    @extend_schema(request=ErasureBody, responses={200: Shape(Erased)})
    def post(self, request: Request, project: str) -> Response:
        """Removes a trace's or a customer's content from everywhere in the project. It cannot be undone."""
        return Response(erase(self.access, **ErasureBody.read(request)))


urlpatterns = [path("erasures/", Erasures.as_view())]
