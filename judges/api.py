from typing import Any, get_args

from django.db import transaction
from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from judges import files, versioning
from judges.lookup import find_judge, find_judge_version, judges_of
from judges.models import Judge, JudgeVersion
from judges.rules import Rule
from judges.specs import Effort, Kind, parse_spec
from judgeval_site.projects.api import DescriptionBody, NamedSerializer
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.rest.bodies import AnyJSON, Body, Shape


@extend_schema_field({"type": "number"})
class Number(AnyJSON):
    """Leaves a whole number whole."""


@extend_schema_field(Shape(Rule))
class RuleField(AnyJSON):
    pass


OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


class SpecSerializer(Body):
    kind = serializers.ChoiceField(get_args(Kind), required=False)
    score_type = serializers.ChoiceField(["binary", "numeric", "categorical"], required=False)
    categories = serializers.ListField(**OPTIONAL, help_text="Names, or objects with a name and a description.")
    ordered = serializers.BooleanField(**OPTIONAL)
    min = Number(**OPTIONAL)
    max = Number(**OPTIONAL)
    step = Number(**OPTIONAL)
    pass_values = serializers.ListField(**OPTIONAL, help_text="The booleans or categories that pass.")
    pass_min = Number(**OPTIONAL)
    pass_max = Number(**OPTIONAL)
    prompt = serializers.CharField(**OPTIONAL, trim_whitespace=False)
    model = serializers.CharField(**OPTIONAL, allow_blank=True, help_text="`provider/model`, or a model alone.")
    effort = serializers.ChoiceField(get_args(Effort)[1:], **OPTIONAL)
    few_shots = serializers.ListField(**OPTIONAL, help_text="Objects with a `text`, a `value` and a `reason`.")
    pairwise = serializers.ListField(**OPTIONAL, help_text="Two placeholders, to ask about in both orders.")
    focus = serializers.CharField(**OPTIONAL, help_text="The name of the one step or sub-agent to judge.")
    rule = RuleField(required=False)
    code = serializers.CharField(**OPTIONAL, trim_whitespace=False, help_text="Defines `judge(example, trace)`.")


class JudgeBody(DescriptionBody, SpecSerializer):
    note = serializers.CharField(required=False, allow_blank=True, help_text="About this version.")


class JudgeChangeBody(JudgeBody):
    promote = serializers.BooleanField(default=True, help_text="Whether a new version becomes `prod`.")
    meaning_changed = serializers.BooleanField(
        default=False, help_text="Starts a new major version, for which earlier labels need confirming."
    )


class PromoteBody(Body):
    version = serializers.CharField()


class JudgeVersionSerializer(SpecSerializer):
    version = serializers.CharField()
    placeholders = serializers.ListField(child=serializers.CharField())
    note = serializers.CharField()
    created_at = serializers.DateTimeField()

    def to_representation(self, version: JudgeVersion) -> dict[str, Any]:
        return version.spec.as_dict() | {
            "version": version.number,
            "model": version.model or None,
            "placeholders": version.spec.placeholders,
            "note": version.note,
            "created_at": version.created_at,
        }


class JudgeSerializer(NamedSerializer, JudgeVersionSerializer):
    """A judge, with its `prod` version."""

    def to_representation(self, judge: Judge) -> dict[str, Any]:  # type: ignore[override]
        return super().to_representation(judge.current) | NamedSerializer(judge).data


class Judges(ProjectEndpoint):
    @extend_schema(responses=JudgeSerializer(many=True))
    def get(self, request: Request, project: str) -> Response:
        return self.page(judges_of(self.project), JudgeSerializer)

    @extend_schema(request=JudgeBody, responses={201: JudgeSerializer})
    def post(self, request: Request, project: str) -> Response:
        body = JudgeBody.read(request)
        name, description, note = (body.pop(key, "") for key in ("name", "description", "note"))
        judge = versioning.create_judge(self.project, self.access.user, name, parse_spec(body), description, note)
        return Response(JudgeSerializer(judge).data, 201)


class JudgeDetail(ProjectEndpoint):
    @extend_schema(responses=JudgeSerializer)
    def get(self, request: Request, project: str, judge: str) -> Response:
        return Response(JudgeSerializer(find_judge(self.project, judge)).data)

    @extend_schema(request=JudgeChangeBody, responses=JudgeSerializer)
    def patch(self, request: Request, project: str, judge: str) -> Response:
        """Saves the `prod` version with these changes as a new version, if anything of it changes."""
        found, body = find_judge(self.project, judge), JudgeChangeBody.read(request, partial=True)
        options = {key: body.pop(key) for key in ("note", "promote", "meaning_changed") if key in body}
        with transaction.atomic():
            found.describe(body.pop("name", None), body.pop("description", None))
            if body:
                spec = versioning.revised(found.current, body)
                versioning.save_version(found, self.access.user, spec, **options)
        return Response(JudgeSerializer(found).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, project: str, judge: str) -> Response:
        """Refused while a test config uses the judge. Finished runs keep their versions of it."""
        find_judge(self.project, judge).remove(self.access.user)
        return Response(status=204)


class Versions(ProjectEndpoint):
    @extend_schema(responses=JudgeVersionSerializer(many=True))
    def get(self, request: Request, project: str, judge: str) -> Response:
        versions = find_judge(self.project, judge).versions.select_related("provider")
        return self.page(versions, JudgeVersionSerializer)


class Promote(ProjectEndpoint):
    @extend_schema(request=PromoteBody, responses=JudgeSerializer)
    def post(self, request: Request, project: str, judge: str) -> Response:
        found = find_judge(self.project, judge)
        versioning.promote_version(
            found, find_judge_version(found, PromoteBody.read(request)["version"]), self.access.user
        )
        return Response(JudgeSerializer(found).data)


class YamlBody(Body):
    yaml = serializers.CharField(trim_whitespace=False)


class JudgeFile(ProjectEndpoint):
    pagination_class = None

    @extend_schema(responses={(200, "application/yaml"): dict})
    def get(self, request: Request, project: str) -> HttpResponse:
        """The `prod` version of every judge."""
        return HttpResponse(files.as_yaml(judges_of(self.project)), "application/yaml; charset=utf-8")

    @extend_schema(request=YamlBody, responses=JudgeSerializer(many=True))
    def post(self, request: Request, project: str) -> Response:
        return Response(
            JudgeSerializer(
                files.import_yaml(self.project, self.access.user, YamlBody.read(request)["yaml"]), many=True
            ).data
        )


urlpatterns = [
    path("judge-file/", JudgeFile.as_view()),
    path("judges/", Judges.as_view()),
    path("judges/<str:judge>/", JudgeDetail.as_view()),
    path("judges/<str:judge>/versions/", Versions.as_view()),
    path("judges/<str:judge>/promote/", Promote.as_view()),
]
