from typing import Annotated, Any

from django.db.models import Count, Q
from django.urls import path
from msgspec import Meta, Struct
from rest_framework.request import Request
from rest_framework.response import Response

from datasets import editing
from datasets.examples import Example
from datasets.lookup import datasets_of, find_dataset, find_version
from datasets.models import Dataset, Revision
from datasets.schemas import Schema, infer_schema
from datasets.traces.api import Tags
from judgeval_site.errors import Conflict
from judgeval_site.projects.doors import SdkEndpoint
from judgeval_site.rest.bodies import shaped_query
from judgeval_site.shapes import shaped


class NewDataset(Struct):
    name: str
    schema: Any = None
    examples: list[dict[str, Any]] = []
    overwrite: bool = False


class NewExamples(Struct):
    examples: list[dict[str, Any]]


class PageQuery(Struct):
    version: str | None = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100
    # The SDKs echo the cursor unread, so it carries the position that we page by.
    cursor_example_id: Annotated[int, Meta(ge=0, lt=2**31)] = 0


def from_flat_row(row: dict[str, Any], declared: Any) -> Example:
    """The SDKs mix their own keys in with the fields. One that the schema declares is the user's."""
    example_id, _, name, trace_id = (
        None if key in declared else row.pop(key, None)
        for key in ("example_id", "created_at", "name", "offline_trace_id")
    )
    return Example(row, str(example_id or ""), {"name": name} if name else {}, str(trace_id or ""))


def example_entry(revision: Revision) -> dict[str, Any]:
    return {
        "example_id": revision.example_id,
        "created_at": revision.created_at,
        "name": revision.metadata.get("name"),
        "data": revision.fields,
        "offline_trace_id": revision.trace_id or None,
    }


def dataset_entry(dataset: Dataset) -> dict[str, Any]:
    return {
        "dataset_id": dataset.pk,
        "name": dataset.name,
        "dataset_kind": "example",
        "created_at": dataset.created_at,
        "creator_id": str(dataset.created_by_id or ""),
        "schema": dataset.current.schema,
        "current_version": dataset.current.number,
        "entries": dataset.current.example_count,
    }


class Datasets(SdkEndpoint):
    def get(self, request: Request, project: str) -> Response:
        counted = datasets_of(self.project).annotate(config_count=Count("configs", Q(configs__archived_at=None)))
        return Response([dataset_entry(each) | {"test_config_count": each.config_count} for each in counted])

    def post(self, request: Request, project: str) -> Response:
        body = shaped(request.data, NewDataset)
        declared = () if body.schema is None else Schema(body.schema).columns
        examples = [from_flat_row(row, declared) for row in body.examples]
        schema = body.schema or infer_schema(example.fields for example in examples)
        dataset = datasets_of(self.project).filter(name=body.name).first() if body.name.isprintable() else None
        if dataset is None:
            dataset = editing.create_dataset(self.project, self.access.user, body.name, schema, examples)
        elif body.overwrite:
            editing.overwrite_dataset(dataset, self.access.user, schema, examples)
        else:
            raise Conflict(f"{dataset.name_is_taken()} Set `overwrite` to replace its examples in a new version.")
        return Response({"dataset_id": dataset.pk, "dataset": dataset_entry(dataset)})


class DatasetDetail(SdkEndpoint):
    def get(self, request: Request, project: str, dataset: str) -> Response:
        found = find_dataset(self.project, dataset)
        examples = [example_entry(revision) for revision in found.current.revisions().iterator()]
        return Response(dataset_entry(found) | {"examples": examples})

    def delete(self, request: Request, project: str, dataset: str) -> Response:
        find_dataset(self.project, dataset).remove(self.access.user)
        return Response({"deleted": True})


class Examples(SdkEndpoint):
    def post(self, request: Request, project: str, dataset: str) -> Response:
        found = find_dataset(self.project, dataset)
        declared = found.current.schema["properties"]
        examples = [from_flat_row(row, declared) for row in shaped(request.data, NewExamples).examples]
        editing.put_examples(found, self.access.user, examples)
        return Response({"version_added": found.current.number})


class Versions(SdkEndpoint):
    def get(self, request: Request, project: str, dataset: str) -> Response:
        versions = [
            {
                "version_id": version.pk,
                "version_number": version.number,
                "dataset_id": version.dataset_id,
                "created_at": version.created_at,
                "item_count": version.example_count,
                "user_id": str(version.created_by_id or ""),
            }
            for version in find_dataset(self.project, dataset).versions.defer("schema").order_by("-number")
        ]
        return Response({"versions": versions})


class Page(SdkEndpoint):
    def get(self, request: Request, project: str, dataset: str) -> Response:
        query = shaped_query(request, PageQuery)
        version = find_version(find_dataset(self.project, dataset), query.version)
        revisions = list(version.revisions().filter(position__gt=query.cursor_example_id)[: query.limit + 1])
        page, cursor = revisions[: query.limit], None
        if len(revisions) > query.limit:
            cursor = {"created_at": page[-1].created_at, "example_id": str(page[-1].position)}
        return Response(
            {
                "entries": [{"example": example_entry(revision)} for revision in page],
                "metadata": {"hasMore": cursor is not None, "nextCursor": cursor},
            }
        )


class TraceTags(Tags):
    schema = None


urlpatterns = [
    path("traces/<str:trace_id>/tags", TraceTags.as_view()),
    path("datasets", Datasets.as_view()),
    path("datasets/<str:dataset>", DatasetDetail.as_view()),
    path("datasets/<str:dataset>/examples", Examples.as_view()),
    path("datasets/<str:dataset>/versions", Versions.as_view()),
    path("datasets/<str:dataset>/page", Page.as_view()),
]
