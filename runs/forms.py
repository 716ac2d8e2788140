"""Forms that the pages and the admin share."""

from collections.abc import Iterable
from typing import Any

from django import forms

from datasets.models import Dataset
from judges.models import Judge
from judgeval_site import limits
from judgeval_site.projects.admin_bases import OperationForm
from judgeval_site.projects.models import Project
from runs import configs
from runs.models import TestConfig


class JudgeChoices(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, judge: Any) -> str:
        needs = ", ".join(judge.current.spec.fields_read)
        return f"{judge.name} (reads {needs})" if needs else judge.name


class ConfigForm(OperationForm):
    judges = JudgeChoices(Judge.objects.none(), help_text="Runs use each judge's prod version, unless it is pinned.")
    min_pass_rate = forms.FloatField(
        label="Gate: lowest pass rate (%)", required=False, min_value=0, max_value=100, help_text="Optional."
    )

    # Whose datasets and judges are offered: one project, or a queryset of them.
    projects: Any

    class Meta:
        model = TestConfig
        fields = ["name", "description", "dataset"]
        widgets = {"description": forms.Textarea({"rows": 2})}

    def __init__(self, *args: Any, projects: Any = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._offer(projects or self.projects)
        self.pins: list[configs.Choice] = []
        if not self.instance._state.adding:
            self.pins = configs.choices_of(self.instance)
            rate = self.instance.gate.get("min_pass_rate")
            self.initial["judges"] = [choice.judge for choice in self.pins]
            self.initial["min_pass_rate"] = None if rate is None else f"{rate * 100:.10g}"
            self.fields.pop("dataset", None)

    def _offer(self, projects: Any) -> None:
        fields: dict[str, Any] = self.fields
        fields["judges"].queryset = Judge.objects.within(projects).select_related("prod").order_by("name")
        if "dataset" in fields:
            fields["dataset"].queryset = Dataset.objects.within(projects).order_by("name")
            fields["dataset"].empty_label = "Choose a dataset"

    def perform(self) -> TestConfig:
        data, config = self.cleaned_data, self.instance
        rate = data["min_pass_rate"]
        gate = config.gate | {"min_pass_rate": None if rate is None else round(rate / 100, 12)}
        choices = self._choices(data["judges"])
        if config._state.adding:
            return configs.create_config(data["dataset"], self.user, data["name"], choices, data["description"], gate)
        config.describe(data["name"], data["description"])
        configs.configure(config, choices, gate)
        return config

    def _choices(self, judges: Iterable[Judge]) -> list[configs.Choice]:
        kept = [choice for choice in self.pins if choice.judge in judges]
        return kept + [configs.Choice(judge) for judge in judges if all(judge != each.judge for each in kept)]


class RunForm(forms.Form):
    config = forms.ModelChoiceField(TestConfig.objects.none(), label="Test config", empty_label=None)
    name = forms.CharField(required=False, max_length=limits.NAME_LENGTH, help_text="The config's name by default.")
    repetitions = forms.IntegerField(initial=1, min_value=1, max_value=limits.REPETITIONS)
    reuse = forms.BooleanField(
        label="Reuse earlier verdicts",
        required=False,
        initial=True,
        help_text="Only where the model, the prompt and the trace are all the same. It saves time and money.",
    )

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        fields["config"].queryset = TestConfig.objects.within(project).order_by("name")
