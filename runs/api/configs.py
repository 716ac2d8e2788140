from typing import Any

from django.db import transaction
from django.urls import path
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.lookup import find_dataset
from judgeval_site.projects.api import DescriptionBody, NamedSerializer
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.projects.models import Project
from judgeval_site.rest.bodies import Body
from judgeval_site.shapes import shaped
from runs import configs
from runs.lookup import configs_of, find_choice, find_config, named_in_body

JUDGES_HELP = 'Names, which follow `prod`, or objects such as `{"name": "Tone", "version": "0.2"}`.'


class JudgePin(Struct, forbid_unknown_fields=True):
    name: str
    version: str | None = None


def choices_from(project: Project, judges: list[Any]) -> list[configs.Choice]:
    pins = [JudgePin(each) if isinstance(each, str) else each for each in shaped(judges, list[str | JudgePin])]
    with named_in_body():
        return [find_choice(project, pin.name, pin.version) for pin in pins]


class GateSerializer(Body):
    min_pass_rate = serializers.FloatField(required=False)


class ConfigJudgeSerializer(serializers.Serializer):
    name = serializers.CharField(source="judge.name")
    version = serializers.CharField(source="pinned.number", allow_null=True, help_text="Null follows `prod`.")


class ConfigSerializer(NamedSerializer):
    dataset = serializers.CharField(source="dataset.name")
    judges = ConfigJudgeSerializer(many=True)
    gate = GateSerializer()


class ConfigChangeBody(DescriptionBody):
    judges = serializers.ListField(help_text=JUDGES_HELP)
    gate = GateSerializer(required=False, allow_null=True)


class NewConfigBody(ConfigChangeBody):
    dataset = serializers.CharField()


class Configs(ProjectEndpoint):
    @extend_schema(responses=ConfigSerializer(many=True))
    def get(self, request: Request, project: str) -> Response:
        return self.page(configs_of(self.project), ConfigSerializer)

    @extend_schema(request=NewConfigBody, responses={201: ConfigSerializer})
    def post(self, request: Request, project: str) -> Response:
        body = NewConfigBody.read(request)
        with named_in_body():
            dataset = find_dataset(self.project, body.pop("dataset"))
        choices = choices_from(self.project, body.pop("judges"))
        config = configs.create_config(dataset, self.access.user, choices=choices, **body)
        return Response(ConfigSerializer(config).data, 201)


class ConfigDetail(ProjectEndpoint):
    @extend_schema(responses=ConfigSerializer)
    def get(self, request: Request, project: str, config: str) -> Response:
        return Response(ConfigSerializer(find_config(self.project, config)).data)

    @extend_schema(request=ConfigChangeBody, responses=ConfigSerializer)
    def patch(self, request: Request, project: str, config: str) -> Response:
        found, body = find_config(self.project, config), ConfigChangeBody.read(request, partial=True)
        choices = choices_from(self.project, body["judges"]) if "judges" in body else configs.choices_of(found)
        with transaction.atomic():
            found.describe(body.get("name"), body.get("description"))
            configs.configure(found, choices, body.get("gate", found.gate))
        return Response(ConfigSerializer(find_config(self.project, str(found.pk))).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, project: str, config: str) -> Response:
        """Its runs stay."""
        find_config(self.project, config).remove()
        return Response(status=204)


urlpatterns = [path("test-configs/", Configs.as_view()), path("test-configs/<str:config>/", ConfigDetail.as_view())]
