from typing import Any

from django import forms

from datasets.models import Dataset, DatasetVersion
from datasets.slicing import slice_options
from judges.labeling.importing import Origin
from judges.labeling.models import Kind, Label
from judges.labeling.sessions import Setup
from judges.labeling.visibility import default_visible_fields, showable_fields
from judges.lookup import judges_of
from judges.models import Judge, JudgeVersion
from judgeval_site import limits
from judgeval_site.projects.access import Ability
from judgeval_site.projects.forms import Lines, Suggesting, choices_of, offer
from judgeval_site.projects.membership import AUTOMATION_USERNAME
from judgeval_site.projects.models import Project

DATASETS_SUGGESTED_FROM = 10
TICKS = forms.CheckboxSelectMultiple
GROUP_HELP = "Examples that share its value are held out together. It is fixed by the dataset's first label."


class WhatToAskForm(forms.Form):
    dataset = forms.ModelChoiceField(Dataset.objects.none(), empty_label=None)
    kind = forms.ChoiceField(label="People will", choices=Kind, initial=Kind.LABEL, widget=forms.RadioSelect)
    judges = forms.ModelMultipleChoiceField(
        Judge.objects.none(), label="Judges to answer for", required=False, widget=TICKS
    )

    def __init__(self, *args: Any, project: Project, of_a_run: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offer(self, dataset=Dataset.objects.within(project).order_by("name"), judges=judges_of(project))
        if of_a_run:
            del self.fields["dataset"]

    def clean(self) -> None:
        if self.cleaned_data.get("kind") == Kind.LABEL and not self.cleaned_data.get("judges"):
            self.add_error("judges", "Choose at least one judge.")

    def versions(self) -> list[JudgeVersion]:
        return [judge.current for judge in self.cleaned_data["judges"] if self.cleaned_data["kind"] == Kind.LABEL]


class SessionForm(forms.Form):
    name = forms.CharField(required=False, max_length=limits.NAME_LENGTH)
    corrected_field = forms.CharField(label="Field to write", help_text="Such as expected_answer. It may be a new one.")
    guidelines = Lines(4, help_text="Shown beside every item. Markdown works.")
    where = forms.ChoiceField(label="Slice", required=False)
    size = forms.IntegerField(label="Random sample of", required=False, min_value=1, help_text="Empty takes them all.")
    overlap = forms.IntegerField(label="Labels per item", initial=1, min_value=1, max_value=limits.LABELS_PER_ITEM)
    extra_share = forms.FloatField(
        label="Items that get one more (%)",
        required=False,
        min_value=0,
        max_value=100,
        help_text="To measure agreement cheaply.",
    )
    people = forms.MultipleChoiceField(
        required=False, widget=TICKS, help_text="With none ticked, every member may. You get an invite link for others."
    )
    shown = forms.MultipleChoiceField(
        label="Visible fields",
        required=False,
        widget=TICKS,
        help_text="Columns that look like labels or verdicts start unticked.",
    )
    group_column = forms.ChoiceField(label="Group by", required=False, help_text=GROUP_HELP)
    blind = forms.BooleanField(label="Blind: nobody sees another's label", required=False, initial=True)

    def __init__(
        self, *args: Any, version: DatasetVersion, kind: str, judges: list[JudgeVersion], **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {"shown": default_visible_fields(version, judges)}
        self.kind = kind
        members = version.dataset.project.members.filter(role__in=Ability.LABEL.value).exclude(
            user__username=AUTOMATION_USERNAME
        )
        offer(
            self,
            where=[("", "All examples"), *((name, f"{name} ({size:,})") for name, size in slice_options(version))],
            people=choices_of(members.order_by("user__username").values_list("user__username", flat=True)),
            shown=choices_of(showable_fields(version)),
            group_column=choices_of([*showable_fields(version), *version.slices], "Nothing"),
        )
        if kind != Kind.CORRECT:
            del self.fields["corrected_field"]
        if not members.exists():
            del self.fields["people"]
        if Label.objects.filter(dataset=version.dataset_id).exists():
            del self.fields["group_column"]

    def setup(self) -> Setup:
        data = dict(self.cleaned_data)
        data["where"], data["visible_fields"] = [data["where"]] if data["where"] else [], data.pop("shown")
        data["extra_share"], data["kind"] = (data["extra_share"] or 0) / 100, self.kind
        return Setup(**data)


class PickDatasetForm(forms.Form):
    dataset = forms.ModelChoiceField(Dataset.objects.none(), empty_label=None)

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offer(self, dataset=Dataset.objects.within(project).select_related("current_version").order_by("name"))


class ImportLabelsForm(PickDatasetForm):
    file = forms.FileField(
        required=False, help_text="Optional, with an id column. Without a file, the dataset is read."
    )
    column = forms.CharField(label="Column of labels")
    note_column = forms.CharField(label="Column of notes", required=False)
    annotator = forms.CharField(required=False, help_text="Whose labels these are. The column's name by default.")
    group_column = forms.CharField(label="Group by", required=False, help_text=GROUP_HELP)
    as_rulings = forms.BooleanField(label="These are final rulings, which outrank votes", required=False)
    model_labelled = forms.BooleanField(label="A model gave these labels", required=False)

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, project=project, **kwargs)
        latest = Dataset.objects.within(project).select_related("current_version").order_by("-created_at")
        columns = (name for each in latest[:DATASETS_SUGGESTED_FROM] for name in each.current.field_names)
        suggesting = Suggesting(dict.fromkeys(columns))
        for name in ("column", "note_column", "group_column"):
            self.fields[name].widget = suggesting

    def origin(self) -> Origin:
        return Origin(**{name: self.cleaned_data[name] for name in Origin.__struct_fields__})
