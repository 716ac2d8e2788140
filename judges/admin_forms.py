from typing import Any, get_args

from django import forms
from msgspec import structs

from judges import versioning
from judges.models import Judge, JudgeVersion
from judges.scales import value_label
from judges.specs import Effort, RuleType, Spec, parse_spec
from judgeval_site.projects.admin_bases import OperationForm

NUMBERS = ["min", "max", "step", "pass_min", "pass_max"]
RULE_LABELS = {
    "equals": "Equals the expected text",
    "contains": "Contains the expected text",
    "regex": "Matches a regular expression",
    "value": "Is the verdict, recorded earlier",
}
CATEGORY_SEPARATOR = " | "


def lines_input(rows: int, **options: Any) -> forms.CharField:
    return forms.CharField(required=False, widget=forms.Textarea({"rows": rows}), **options)


class JudgeForm(OperationForm):
    kind = forms.ChoiceField(choices=[("prompt", "Prompt: asks a model"), ("rule", "Rule: needs no model")])
    prompt = lines_input(12, help_text="The judge sees the whole trace. Use {{field}} for a field of the example.")
    model = forms.CharField(
        required=False, help_text="Such as claude-sonnet-5-6 or openai/llama3. Empty takes the server's default."
    )
    effort = forms.ChoiceField(
        required=False, choices=[(effort, effort or "The model's default") for effort in get_args(Effort)]
    )
    rule_text = forms.CharField(
        label="The text", required=False, initial="{{trace.output}}", help_text="Or a field, like {{answer}}."
    )
    rule_type = forms.ChoiceField(
        label="Check", required=False, choices=[(each, RULE_LABELS[each]) for each in get_args(RuleType)]
    )
    rule_expected = lines_input(2, label="Expected", strip=False, help_text="Text, a {{field}}, or the pattern.")
    rule_ignore_case = forms.BooleanField(label="Ignore case", required=False)
    score_type = forms.ChoiceField(
        label="Scale", choices=[("binary", "Yes or No"), ("numeric", "A number"), ("categorical", "A category")]
    )
    passes_on = forms.ChoiceField(required=False, choices=[("Yes", "Yes"), ("No", "No")])
    categories = lines_input(4, help_text=f"One a line, as “name” or “name{CATEGORY_SEPARATOR}what it means”.")
    ordered = forms.BooleanField(label="The categories run from lowest to highest", required=False)
    passing_categories = lines_input(2, help_text="One a line. With none, this judge passes or fails no row.")
    min = forms.FloatField(label="Lowest", required=False)
    max = forms.FloatField(label="Highest", required=False)
    step = forms.FloatField(required=False, help_text="1 for whole numbers. Empty allows any number.")
    pass_min = forms.FloatField(label="Passes from", required=False)
    pass_max = forms.FloatField(label="Passes up to", required=False)
    note = forms.CharField(label="What changed", required=False)
    meaning_changed = forms.BooleanField(
        label="The meaning of the rubric changed",
        required=False,
        help_text="Tick this if people might now label differently. Earlier labels are then counted apart until they "
        "are confirmed. Leave it for a rewording.",
    )
    promote = forms.BooleanField(label="Make this the prod version", required=False, initial=True)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance._state.adding:
            self.initial.update(form_values(self.instance.latest_version()))

    def perform(self) -> Judge:
        data, judge, spec = self.cleaned_data, self.instance, self.spec()
        if judge._state.adding:
            return versioning.create_judge(data["project"], self.user, data["name"], spec, data["description"])
        judge.describe(data["name"], data["description"])
        # Renaming a judge that was rolled back must not promote its latest version again.
        if set(self.changed_data) - {"name", "description"}:
            options = {key: data[key] for key in ("note", "promote", "meaning_changed")}
            versioning.save_version(judge, self.user, spec, **options)
        return judge

    def spec(self) -> Spec:
        data = self.cleaned_data
        spec = {"kind": data["kind"], "score_type": data["score_type"]}
        if data["kind"] == "prompt":
            spec |= {key: data[key] for key in ("prompt", "model", "effort")}
        else:
            spec["rule"] = {key: data[f"rule_{key}"] for key in ("type", "text", "expected", "ignore_case")}
        if data["score_type"] == "binary":
            spec["pass_values"] = [data["passes_on"] != "No"]
        elif data["score_type"] == "numeric":
            spec |= {key: _whole_if_it_is(data[key]) for key in NUMBERS}
        else:
            parts = (line.partition(CATEGORY_SEPARATOR) for line in _lines(data["categories"]))
            spec["categories"] = [{"name": name.strip(), "description": text.strip()} for name, _, text in parts]
            spec |= {"ordered": data["ordered"], "pass_values": _lines(data["passing_categories"])}
        return parse_spec(spec)


def form_values(version: JudgeVersion) -> dict[str, Any]:
    spec = version.spec
    passing = "\n".join(map(value_label, spec.pass_values))
    categories = (
        CATEGORY_SEPARATOR.join(filter(None, [each.name, " ".join(each.description.split())]))
        for each in spec.categories
    )
    rule = structs.asdict(spec.rule) if spec.rule else {}
    return {
        **structs.asdict(spec),
        **{f"rule_{key}": value for key, value in rule.items()},
        "model": version.model,
        "categories": "\n".join(categories),
        "passes_on" if spec.score_type == "binary" else "passing_categories": passing,
    }


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _whole_if_it_is(number: float | None) -> float | None:
    return int(number) if number is not None and number.is_integer() else number
