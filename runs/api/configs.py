from typing import Any

from django.db import transaction
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from msgspec import Struct, to_builtins
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.lookup import find_dataset
from judgeval_site.errors import named_in_body
from judgeval_site.projects.api import DescriptionBody, NamedSerializer
from judgeval_site.projects.doors import ProjectEndpoint
from judgeval_site.projects.models import Project
from judgeval_site.rest.bodies import AnyJSON, Shape
from judgeval_site.shapes import shaped
from runs import configs
from runs.criteria import Gate, PassCondition
from runs.estimating import CostEstimate, estimate_cost
from runs.lookup import configs_of, find_choice, find_config, find_run
from runs.push_files import Files
from runs.pushing import Pushed, push
from runs.testing import pin_baseline, plan_of

CRITERIA = ("gate", "pass_condition", "baseline_branch")
JUDGES_HELP = 'Names, which follow `prod`, or objects such as `{"name": "Tone", "version": "0.2"}`.'


class JudgePin(Struct, forbid_unknown_fields=True):
    name: str
    version: str | None = None


def choices_from(project: Project, judges: list[Any]) -> list[configs.Choice]:
    given = shaped(to_builtins(judges), list[str | JudgePin])
    pins = [JudgePin(each) if isinstance(each, str) else each for each in given]
    with named_in_body():
        return [find_choice(project, pin.name, pin.version) for pin in pins]


@extend_schema_field(Shape(Gate))
class GateField(AnyJSON):
    pass


@extend_schema_field(Shape(PassCondition))
class ConditionField(AnyJSON):
    pass


class ConfigJudgeSerializer(serializers.Serializer):
    name = serializers.CharField(source="judge.name")
    version = serializers.CharField(source="pinned.number", allow_null=True, help_text="Null follows `prod`.")


class ConfigSerializer(NamedSerializer):
    dataset = serializers.CharField(source="dataset.name")
    judges = ConfigJudgeSerializer(many=True)
    gate = GateField()
    pass_condition = ConditionField()
    baseline = serializers.UUIDField(source="baseline_id", allow_null=True, help_text="The pinned run.")
    baseline_branch = serializers.CharField()


class ConfigBody(DescriptionBody):
    judges = serializers.ListField(help_text=JUDGES_HELP)
    gate = GateField(required=False, allow_null=True)
    pass_condition = ConditionField(required=False, allow_null=True)
    baseline_branch = serializers.CharField(required=False, allow_blank=True)


class ConfigChangeBody(ConfigBody):
    baseline = serializers.CharField(allow_null=True, help_text="The id of a run to pin, or null.")


class NewConfigBody(ConfigBody):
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
            configs.configure(found, choices, **{key: body[key] for key in CRITERIA if key in body})
            if "baseline" in body:
                with named_in_body():
                    pin_baseline(found, find_run(self.project, body["baseline"]) if body["baseline"] else None)
        return Response(ConfigSerializer(find_config(self.project, str(found.pk))).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, project: str, config: str) -> Response:
        """Its runs stay."""
        find_config(self.project, config).remove(self.access.user)
        return Response(status=204)


class Estimate(ProjectEndpoint):
    @extend_schema(responses={200: Shape(CostEstimate)})
    def get(self, request: Request, project: str, config: str) -> Response:
        """What the judges' model calls will cost, for one repetition."""
        return Response(estimate_cost(plan_of(find_config(self.project, config))))


class Pushes(ProjectEndpoint):
    @extend_schema(request=Shape.body(Files), responses={201: Shape(Pushed)})
    def post(self, request: Request, project: str) -> Response:
        """Takes datasets, judges and configs from files. Give the reply's id to a run as its `push`."""
        return Response(push(self.access, shaped(request.data, Files)), 201)


urlpatterns = [
    path("test-configs/", Configs.as_view()),
    path("test-configs/<str:config>/", ConfigDetail.as_view()),
    path("test-configs/<str:config>/estimate/", Estimate.as_view()),
    path("pushes/", Pushes.as_view()),
]
