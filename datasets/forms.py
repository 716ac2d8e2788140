import re
from typing import Any

from django import forms

from datasets.examples import Example
from datasets.files.as_traces import USUAL_NAMES, usual_mapping
from datasets.files.columns import KINDS, Survey, convert
from datasets.files.importing import KIND_WORDS, Plan, is_data
from datasets.models import Dataset, DatasetVersion, Revision
from datasets.schemas import Schema, kind_of
from judgeval_site import jsontext, limits
from judgeval_site.errors import Refusal
from judgeval_site.projects.forms import Lines, choices_of, offer
from judgeval_site.projects.models import Project

TYPE_CHOICES = list(zip(KINDS, ["Text", "Whole number", "Number", "True or false", "JSON", "Trace id"], strict=True))
USES = [("field", "Field"), ("metadata", "Metadata"), ("ignore", "Leave out")]


class UploadForm(forms.Form):
    file = forms.FileField(help_text=f"CSV, TSV, JSON, JSONL, YAML or xlsx, up to {limits.BODY_BYTES // 2**20} MB.")
    sheet = forms.CharField(required=False, help_text="Only for a spreadsheet with several sheets.")


class TargetForm(forms.Form):
    dataset = forms.ModelChoiceField(
        Dataset.objects.none(), label="Add to", required=False, empty_label="A new dataset"
    )
    name = forms.CharField(label="Name of the new dataset", required=False, max_length=limits.NAME_LENGTH)

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offer(self, dataset=Dataset.objects.within(project).order_by("name"))

    def clean(self) -> None:
        if not self.cleaned_data.get("dataset") and not self.cleaned_data.get("name"):
            self.add_error("name", "Name the new dataset, or choose one above.")

    def target(self) -> dict[str, str]:
        dataset = self.cleaned_data["dataset"]
        return {"dataset_id": str(dataset.pk) if dataset else "", "name": self.cleaned_data["name"]}


class ImportForm(TargetForm):
    id_column = forms.ChoiceField(
        required=False, help_text="With one, importing again updates rows and adds no copies."
    )
    skip_invalid = forms.BooleanField(label="Import only the valid rows, if some are not", required=False)

    def __init__(self, *args: Any, found: Survey, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.columns = [column for column in found.columns if is_data(column)]
        offer(self, id_column=choices_of((column.name for column in self.columns), "None"))

    def rows(self) -> list[dict[str, Any]]:
        """Two selects a column are drawn by the template, since form fields for a wide file would be slow."""
        return [
            {"column": each, "kind": self.data.get(f"type-{n}", each.kind), "use": self.data.get(f"use-{n}", "field")}
            for n, each in enumerate(self.columns)
        ]

    def plan(self) -> Plan:
        rows = self.rows()
        return Plan(
            types={row["column"].name: row["kind"] for row in rows if row["kind"] != row["column"].kind},
            metadata=[row["column"].name for row in rows if row["use"] == "metadata"],
            ignore=[row["column"].name for row in rows if row["use"] == "ignore"],
            id_column=self.cleaned_data["id_column"],
            skip_invalid=self.cleaned_data["skip_invalid"],
        )


class MappingForm(forms.Form):
    def __init__(self, *args: Any, found: Survey, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = usual_mapping(found)
        names = [column.name for column in found.columns]
        for part in USUAL_NAMES:
            self.fields[part] = forms.ChoiceField(choices=choices_of(names, "None"), required=False)
        self.fields["messages"].help_text = "A list of chat messages. Without one, map the input and the output."
        self.fields["day_first"] = forms.NullBooleanField(label="In dates like 04/03/2026, the day comes first")
        rest = [name for name in names if name not in self.initial.values()]
        self.fields["attributes"] = forms.MultipleChoiceField(
            choices=choices_of(names), initial=rest, required=False, widget=forms.CheckboxSelectMultiple
        )


class CollectForm(TargetForm):
    size = forms.IntegerField(label="Sample size", required=False, min_value=1, help_text="Empty takes every match.")
    stratify_by = forms.ChoiceField(
        required=False, help_text="Takes equally many of each value, so rare ones are covered."
    )
    metadata = forms.MultipleChoiceField(
        label="Attributes to keep as metadata", required=False, widget=forms.CheckboxSelectMultiple
    )
    copy_input = forms.BooleanField(label="Copy the input into a field, to run an agent on", required=False)
    history = forms.BooleanField(label="Copy the conversation's earlier turns into a field", required=False)
    copy_output = forms.BooleanField(label="Copy the output, as a reference answer", required=False)
    every = forms.TypedChoiceField(
        label="Keep adding new matches",
        required=False,
        coerce=int,
        empty_value=None,
        choices=[("", "No"), (5, "Every 5 minutes"), (60, "Every hour"), (1440, "Every day")],
    )

    def __init__(self, *args: Any, attributes: list[str], is_selection: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        strata = dict.fromkeys(["name", "status", *attributes])
        offer(self, metadata=choices_of(attributes), stratify_by=choices_of(strata, "Nothing: a random sample"))
        for name in ["size", "stratify_by", "every"] * is_selection + ["metadata"] * (not attributes):
            del self.fields[name]


class ExampleForm(forms.Form):
    """Made from the schema. A field that is left as it was keeps its exact value."""

    def __init__(self, *args: Any, version: DatasetVersion, revision: Revision | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.revision, self.schema = revision, Schema(version.schema)
        self.names = {f"field-{place}": name for place, name in enumerate(version.field_names)}
        for key, name in self.names.items():
            value = revision.fields.get(name) if revision else None
            self.fields[key] = self._field(name, self.schema.columns.get(name, {}), value)
        self.fields["metadata"] = Lines(
            2,
            code=True,
            initial=jsontext.dumps(revision.metadata if revision else {}),
            help_text="A JSON object, for slicing.",
        )

    def _field(self, name: str, column: Any, value: Any) -> forms.Field:
        kind, declared = kind_of(column), column if isinstance(column, dict) else {}
        needs_quotes = kind == "json" and type(value) is str
        text = "" if value is None else (jsontext.dumps if needs_quotes else jsontext.pretty)(value)
        hint = declared.get("description") or (KIND_WORDS.get(kind, "JSON").capitalize() if kind != "string" else "")
        options: dict[str, Any] = {"label": name, "initial": text, "required": False, "help_text": hint}
        if listed := ["true", "false"] if kind == "boolean" else declared.get("enum") if kind != "json" else None:
            return forms.ChoiceField(choices=choices_of(map(jsontext.as_text, listed), ""), **options)
        if kind in ("string", "json"):
            return Lines(min(12, 2 + text.count("\n") + len(text) // 80), code=kind == "json", strip=False, **options)
        return forms.CharField(**options)

    def example(self) -> Example:
        old = self.revision
        fields = dict(old.fields) if old else {}
        for key, name in self.names.items():
            text, kind = self.cleaned_data[key], kind_of(self.schema.columns.get(name, {}))
            if old and text == re.sub(r"\r\n?", "\n", self.fields[key].initial):
                continue
            try:
                fields[name] = convert(text, kind)
            except ValueError:
                raise Refusal(f"The value of {name!r} is not {KIND_WORDS.get(kind, 'JSON')}.") from None
            if not text and name not in self.schema.required:
                del fields[name]
        metadata = jsontext.parse(self.cleaned_data["metadata"] or "{}", "The metadata")
        if not isinstance(metadata, dict):
            raise Refusal("The metadata is not a JSON object.")
        return Example(fields, old.example_id, metadata, old.trace_id) if old else Example(fields, metadata=metadata)


class NewFieldForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_LENGTH)
    kind = forms.ChoiceField(label="Type", choices=TYPE_CHOICES)
    fill = forms.CharField(
        label="Value for the present examples", required=False, help_text="With one, the field is required."
    )


class SchemaForm(forms.Form):
    schema = Lines(18, code=True, required=True, label="JSON Schema")
