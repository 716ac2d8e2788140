"""Forms that the pages and the admin share."""

from collections.abc import Iterable
from typing import Any

from django import forms

from datasets.models import Dataset
from judges.models import Judge, JudgeVersion
from judgeval_site import jsontext, limits
from judgeval_site.projects.admin_bases import OperationForm
from judgeval_site.projects.forms import Lines, offer
from judgeval_site.projects.models import Project
from judgeval_site.shapes import shaped
from runs import configs
from runs.criteria import Gate
from runs.models import Run, TestConfig

PERCENTAGES = ("min_pass_rate", "tolerated_drop")
AS_THEY_ARE = ("must_pass_where", "max_mean_cost", "max_p95_seconds", "no_regression")
THRESHOLDS_HELP = 'Such as {"Tone": {"min_pass_rate": 0.9}}. Also min_mean, max_mean and min_corrected_rate.'


class JudgeChoices(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, judge: Any) -> str:
        needs = ", ".join(judge.current.spec.fields_read)
        return f"{judge.name} (reads {needs})" if needs else judge.name


class ConfigForm(OperationForm):
    judges = JudgeChoices(Judge.objects.none(), help_text="Runs use each judge's prod version, unless it is pinned.")
    require = forms.ChoiceField(
        label="An attempt passes when",
        required=False,
        choices=[("all", "Every judge passes it"), ("any", "Any judge passes it")],
    )
    min_pass_rate = forms.FloatField(label="Gate: lowest pass rate (%)", required=False, min_value=0, max_value=100)
    thresholds = Lines(2, code=True, label="Gate: thresholds by judge", help_text=THRESHOLDS_HELP)
    must_pass = Lines(2, label="Gate: examples that must pass", help_text="One id a line.")
    must_pass_where = forms.CharField(
        label="Gate: a slice that must pass", required=False, help_text="Such as critical=true."
    )
    max_mean_cost = forms.FloatField(label="Gate: the agent's highest mean cost ($)", required=False, min_value=0)
    max_p95_seconds = forms.FloatField(label="Gate: the agent's highest p95 latency (s)", required=False, min_value=0)
    no_regression = forms.BooleanField(label="Gate: no regression against the baseline", required=False)
    tolerated_drop = forms.FloatField(
        label="Tolerated drop (points)", required=False, initial=2, min_value=0, max_value=100
    )
    lets_inconclusive_through = forms.BooleanField(label="An inconclusive gate does not block", required=False)
    baseline_branch = forms.CharField(
        required=False, help_text="Such as main. Its latest passing run is the baseline, unless one is pinned."
    )
    # Whose datasets and judges are offered: one project, or a queryset of them.
    projects: Any

    class Meta:
        model = TestConfig
        fields = ["name", "description", "dataset"]
        widgets = {"description": forms.Textarea({"rows": 2})}

    def __init__(self, *args: Any, projects: Any = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        projects, config = projects or self.projects, self.instance
        offer(self, judges=Judge.objects.within(projects).select_related("prod").order_by("name"))
        self.pins = [] if config._state.adding else configs.choices_of(config)
        if config._state.adding:
            offer(self, dataset=Dataset.objects.within(projects).order_by("name"))
            return
        self.fields.pop("dataset", None)
        gate = shaped(config.gate, Gate)
        self.initial = {
            **self.initial,
            **{name: getattr(gate, name) for name in AS_THEY_ARE},
            **{name: f"{share * 100:.10g}" for name in PERCENTAGES if (share := getattr(gate, name)) is not None},
            "judges": [choice.judge for choice in self.pins],
            "require": config.pass_condition.get("require"),
            "thresholds": jsontext.dumps(config.gate["judges"]) if gate.judges else "",
            "must_pass": "\n".join(gate.must_pass),
            "lets_inconclusive_through": not gate.inconclusive_blocks,
            "baseline_branch": config.baseline_branch,
        }

    def perform(self) -> TestConfig:
        data, config = self.cleaned_data, self.instance
        gate = {
            **{name: data[name] for name in AS_THEY_ARE},
            **{name: round(data[name] / 100, 12) for name in PERCENTAGES if data[name] is not None},
            "judges": jsontext.parse(data["thresholds"] or "{}", "The thresholds"),
            "must_pass": [line.strip() for line in data["must_pass"].splitlines() if line.strip()],
            "inconclusive_blocks": not data["lets_inconclusive_through"],
        }
        condition = config.pass_condition | {"require": data["require"] or "all"}
        criteria = {"gate": gate, "pass_condition": condition, "baseline_branch": data["baseline_branch"]}
        choices = self._choices(data["judges"])
        if config._state.adding:
            return configs.create_config(
                data["dataset"], self.user, data["name"], choices, data["description"], **criteria
            )
        config.describe(data["name"], data["description"])
        configs.configure(config, choices, **criteria)
        return config

    def _choices(self, judges: Iterable[Judge]) -> list[configs.Choice]:
        kept = [choice for choice in self.pins if choice.judge in judges]
        return kept + [configs.Choice(judge) for judge in judges if all(judge != each.judge for each in kept)]


class RunForm(forms.Form):
    config = forms.ModelChoiceField(TestConfig.objects.none(), label="Test config", empty_label=None)
    name = forms.CharField(required=False, max_length=limits.NAME_LENGTH, help_text="The config's name by default.")
    repetitions = forms.IntegerField(initial=1, min_value=1, max_value=limits.REPETITIONS)
    spending_cap = forms.FloatField(
        label="Spending cap ($)", required=False, min_value=0.0001, help_text="At it the run stops, and can be resumed."
    )
    reuse = forms.BooleanField(
        label="Reuse earlier verdicts",
        required=False,
        initial=True,
        help_text="Only where the model, the prompt and the trace are all the same. It saves time and money.",
    )

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offer(self, config=TestConfig.objects.within(project).order_by("name"))


class RescoreForm(forms.Form):
    versions = forms.ModelMultipleChoiceField(
        JudgeVersion.objects.none(), label="Judges", widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any, run: Run, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {"versions": run.judge_versions}
        live = JudgeVersion.objects.within(run.project).filter(judge__archived_at=None)
        offer(self, versions=live.select_related("judge").order_by("judge__name", "-major", "-minor"))
