from django.urls import path
from msgspec import Struct
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from judgeval_site.errors import Conflict
from judgeval_site.projects import names
from judgeval_site.projects.access import Ability, enter, projects_of
from judgeval_site.projects.doors import key_of, user_of
from judgeval_site.projects.membership import create_project
from judgeval_site.shapes import shaped


class ProjectName(Struct):
    project_name: str


class Resolve(APIView):
    schema = None

    def post(self, request: Request) -> Response:
        """Makes the project if need be: given an error here, the SDKs skip the whole test without raising."""
        name = shaped(request.data, ProjectName).project_name
        user, key = user_of(request), key_of(request)
        project = projects_of(user, key=key).filter(names.matching(name)).first()
        try:
            project = project or create_project(name, user, key)
        except Conflict:
            # A client and its tracer may resolve the same new name at once.
            project = enter(user, name, Ability.ENTER, key).project
        return Response({"project_id": project.pk})


urlpatterns = [path("projects/resolve/", Resolve.as_view())]
