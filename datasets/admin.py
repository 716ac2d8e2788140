from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from datasets import editing
from datasets.examples import from_objects
from datasets.models import Dataset, DatasetVersion
from datasets.schemas import infer_schema
from judgeval_site import jsontext
from judgeval_site.projects.admin_bases import NamedAdmin, OperationForm, ReadOnlyAdmin, json_display


def json_input(help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 10, "class": "code", "spellcheck": "false"})
    return forms.CharField(required=False, widget=widget, help_text=help_text)


class DatasetForm(OperationForm):
    schema = json_input("A JSON Schema. Leave it empty to infer one from the examples.")
    examples = json_input('A JSON list of examples to add, such as [{"question": "How do I sign in?"}]')

    def perform(self) -> Dataset:
        data, dataset = self.cleaned_data, self.instance
        examples = from_objects(jsontext.parse(data["examples"] or "[]", "The list of examples"))
        if not dataset._state.adding:
            dataset.describe(data["name"], data["description"])
            editing.put_examples(dataset, self.user, examples)
            return dataset
        if data["schema"]:
            schema = jsontext.parse(data["schema"], "The schema")
        else:
            schema = infer_schema(example.fields for example in examples)
        return editing.create_dataset(data["project"], self.user, data["name"], schema, examples, data["description"])


@admin.register(Dataset)
class DatasetAdmin(NamedAdmin):
    form = DatasetForm
    list_display = ["name", "project", "version", "example_count", "created_at"]
    list_select_related = ["project", "current_version"]
    readonly_fields = ["version", "example_count", "current_schema"]
    removal_note = f"Their test configs go too. {NamedAdmin.removal_note}"

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["project", "name", "description", *(self.readonly_fields if obj else ["schema"]), "examples"]

    def version(self, dataset: Dataset) -> int:
        return dataset.current.number

    @admin.display(description="Examples", ordering="current_version__example_count")
    def example_count(self, dataset: Dataset) -> int:
        return dataset.current.example_count

    @admin.display(description="Schema")
    def current_schema(self, dataset: Dataset) -> str:
        return json_display(dataset.current.schema)


@admin.register(DatasetVersion)
class DatasetVersionAdmin(ReadOnlyAdmin):
    list_display = ["dataset", "number", "example_count", "note", "created_by", "created_at"]
    list_select_related = ["dataset", "created_by"]
    fields = [*list_display, "shown_schema"]
    search_fields = ["dataset__name"]
    ordering = ["-created_at"]

    def view_on_site(self, obj: DatasetVersion) -> str:
        return f"{obj.dataset.get_absolute_url()}?version={obj.number}"

    @admin.display(description="Schema")
    def shown_schema(self, version: DatasetVersion) -> str:
        return json_display(version.schema)
