from typing import Any

from django.urls import path
from msgspec import Struct
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.lookup import find_dataset
from judgeval_site.errors import Refusal, named_in_body
from judgeval_site.projects.doors import SdkEndpoint
from judgeval_site.projects.models import Project
from judgeval_site.shapes import shaped
from runs.configs import Choice, choices_of, create_config
from runs.lookup import configs_of, find_choice, find_config
from runs.models import TestConfig


class Pin(Struct):
    judge_id: str | None = None
    name: str | None = None
    tag: str | None = None
    version: str | None = None
    major_version: int | None = None
    minor_version: int | None = None

    def choice(self, project: Project) -> Choice:
        number = ".".join(str(part) for part in (self.major_version, self.minor_version) if part is not None)
        if self.major_version is None and number:
            raise Refusal("A minor_version needs a major_version.")
        return find_choice(project, self.judge_id or self.name or "", number or self.version or self.tag)


class NewConfig(Struct):
    name: str
    judges: list[Pin]
    description: str | None = None
    dataset_id: str | None = None
    dataset_name: str | None = None


def config_entry(config: TestConfig) -> dict[str, Any]:
    return {
        "id": config.pk,
        "name": config.name,
        "dataset_id": config.dataset_id,
        "description": config.description or None,
        "created_at": config.created_at,
        "judges": [{"judge_id": entry.judge_id, "name": entry.judge.name} for entry in config.judges.all()],
    }


class Configs(SdkEndpoint):
    def get(self, request: Request, project: str) -> Response:
        configs = configs_of(self.project)
        if dataset := request.query_params.get("dataset_id"):
            configs = configs.filter(dataset=find_dataset(self.project, dataset))
        return Response({"test_configs": [config_entry(config) for config in configs]})

    def post(self, request: Request, project: str) -> Response:
        body = shaped(request.data, NewConfig)
        with named_in_body():
            dataset = find_dataset(self.project, body.dataset_id or body.dataset_name or "")
            choices = [pin.choice(self.project) for pin in body.judges]
        # A script that sets up its config and then runs it can be run again.
        same = [each for each in configs_of(self.project).filter(dataset=dataset) if each.name == body.name]
        if same and choices_of(same[0]) == choices:
            return Response({"test_config": config_entry(same[0])})
        config = create_config(dataset, self.access.user, body.name, choices, body.description or "")
        return Response({"test_config": config_entry(config)})


class ConfigDetail(SdkEndpoint):
    def get(self, request: Request, project: str, config: str) -> Response:
        return Response({"test_config": config_entry(find_config(self.project, config))})

    def delete(self, request: Request, project: str, config: str) -> Response:
        find_config(self.project, config).remove(self.access.user)
        return Response({"deleted": True})


urlpatterns = [path("test-configs", Configs.as_view()), path("test-configs/<str:config>", ConfigDetail.as_view())]
