from django.http import HttpResponse
from django.urls import path
from rest_framework.request import Request
from rest_framework.views import APIView

from judgeval_site.errors import Forbidden
from judgeval_site.projects.access import Ability, projects_of
from judgeval_site.projects.doors import key_of, user_of
from runs.operating.status import as_prometheus_text


class Metrics(APIView):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        if not projects_of(user_of(request), Ability.MANAGE, key_of(request)).exists():
            raise Forbidden("This needs the key of a project's admin. A read-only one will do.")
        return HttpResponse(as_prometheus_text(), "text/plain; version=0.0.4")


urlpatterns = [path("metrics", Metrics.as_view())]
