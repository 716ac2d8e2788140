from typing import Any, get_args

from django import forms
from msgspec import structs, to_builtins

from judges import versioning
from judges.models import Judge, JudgeVersion
from judges.rules import ON_SETS, Rule
from judges.scales import value_label
from judges.specs import KEYS_BY_KIND, Effort, Spec, parse_spec
from judgeval_site import jsontext
from judgeval_site.errors import Refusal
from judgeval_site.projects.admin_bases import OperationForm
from judgeval_site.projects.forms import Lines

NUMBERS = ["min", "max", "step", "pass_min", "pass_max"]
KINDS = {
    "prompt": "Prompt: asks a model",
    "rule": "Rule: needs no model",
    "code": "Code: runs your Python",
    "external": "External: a client posts its scores",
}
# Each check, and the options that it takes.
RULES = {
    "equals": ("Equals the expected text", "text path expected ignore_case"),
    "contains": ("Contains the expected text", "text path expected ignore_case"),
    "regex": ("Matches a regular expression", "text path expected ignore_case"),
    "json": ("Is valid JSON, and fits the expected schema if there is one", "text path expected"),
    "number": ("Is a number near the expected one", "text path expected tolerance"),
    "length": ("Has a length in characters", "text path at_least at_most"),
    "precision": ("Precision: the share of its items that are expected", "text path expected key match"),
    "recall": ("Recall: the share of the expected items that it has", "text path expected key match"),
    "tool_called": ("Calls the expected tools", "expected"),
    "tool_order": ("Calls the expected tools in order", "expected"),
    "latency": ("Takes no more seconds than", "at_most"),
    "cost": ("Costs no more dollars than", "at_most"),
    "tokens": ("Uses no more tokens than", "at_most"),
    "value": ("Is the verdict, recorded earlier", "text path"),
}
MATCHES = [
    ("text", "Text, ignoring case and punctuation"),
    ("exact", "Exactly"),
    ("overlap", "Half their words in common"),
]
CATEGORY_SEPARATOR = " | "
SAMPLE_CODE = """def judge(example, trace):
    words = len(trace["output"].split())
    return {"value": words <= 100, "reason": f"{words} words"}
"""


class SpecForm(forms.Form):
    """The part of the editor that says how a judge judges. The playground reads the same fields."""

    kind = forms.ChoiceField(choices=KINDS.items())
    prompt = Lines(
        12, label="Rubric", help_text="The judge sees the whole trace. Use {{field}} for a field of the example."
    )
    model = forms.CharField(
        required=False, help_text="Such as claude-sonnet-5-6 or openai/llama3. Empty takes the default."
    )
    effort = forms.ChoiceField(
        required=False, choices=[(each, each or "The model's default") for each in get_args(Effort)]
    )
    few_shots = Lines(
        3, code=True, label="Few-shot examples", help_text='One a line: {"text": "…", "value": true, "reason": "…"}'
    )
    pairwise = forms.CharField(
        required=False, help_text="Two placeholders, with a comma between, to ask about in both orders."
    )
    code = Lines(
        14,
        code=True,
        initial=SAMPLE_CODE,
        help_text='Return a value, {"value": …, "reason": …}, or None for not applicable.',
    )
    focus = forms.CharField(label="Only this step", required=False, help_text="The name of a span, tool or sub-agent.")
    rule_type = forms.ChoiceField(
        label="Check", required=False, choices=[(key, text) for key, (text, _) in RULES.items()]
    )
    rule_text = forms.CharField(
        label="The text", required=False, initial="{{trace.output}}", help_text="Or a field, like {{answer}}."
    )
    rule_path = forms.CharField(
        label="Path in it", required=False, help_text="If it is JSON, such as order.items[0].id"
    )
    rule_expected = Lines(
        2, label="Expected", strip=False, help_text="Text, a {{field}}, the pattern, or tools with commas between."
    )
    rule_ignore_case = forms.BooleanField(label="Ignore case", required=False)
    rule_tolerance = forms.FloatField(label="Tolerance", required=False)
    rule_at_least = forms.FloatField(label="At least", required=False)
    rule_at_most = forms.FloatField(label="At most", required=False)
    rule_key = forms.CharField(
        label="Key of an item", required=False, help_text="For lists of objects, such as clause."
    )
    rule_match = forms.ChoiceField(label="Items match by", required=False, choices=MATCHES)
    score_type = forms.ChoiceField(
        label="Scale", choices=[("binary", "Yes or No"), ("numeric", "A number"), ("categorical", "A category")]
    )
    passes_on = forms.ChoiceField(required=False, choices=[("Yes", "Yes"), ("No", "No")])
    categories = Lines(4, help_text=f"One a line, as “name” or “name{CATEGORY_SEPARATOR}what it means”.")
    ordered = forms.BooleanField(label="The categories run from lowest to highest", required=False)
    passing_categories = Lines(2, help_text="One a line. With none, this judge passes or fails no row.")
    min = forms.FloatField(label="Lowest", required=False)
    max = forms.FloatField(label="Highest", required=False)
    step = forms.FloatField(required=False, help_text="1 for whole numbers. Empty allows any number.")
    pass_min = forms.FloatField(label="Passes from", required=False)
    pass_max = forms.FloatField(label="Passes up to", required=False)

    def spec(self) -> Spec:
        data = self.cleaned_data
        spec = {key: data[key] for key in ("kind", "score_type", *KEYS_BY_KIND[data["kind"]]) if key in data}
        if data["kind"] == "prompt":
            spec["few_shots"] = [jsontext.parse(line, "A few-shot example") for line in _lines(data["few_shots"])]
            spec["pairwise"] = _lines(data["pairwise"].replace(",", "\n"))
        elif data["kind"] == "rule":
            if not data["rule_type"]:
                raise Refusal("Choose what the rule checks.")
            options = {key: data[f"rule_{key}"] for key in ["type", *RULES[data["rule_type"]][1].split()]}
            spec["rule"] = {key: value for key, value in options.items() if value not in ("", None)}
        if data["kind"] == "rule" and data["rule_type"] in ON_SETS:
            spec |= {"score_type": "numeric", "min": 0, "max": 1, "pass_min": _whole_if_it_is(data["pass_min"])}
        elif data["score_type"] == "binary":
            spec["pass_values"] = [data["passes_on"] != "No"]
        elif data["score_type"] == "numeric":
            spec |= {key: _whole_if_it_is(data[key]) for key in NUMBERS}
        else:
            parts = (line.partition(CATEGORY_SEPARATOR) for line in _lines(data["categories"]))
            spec["categories"] = [{"name": name.strip(), "description": text.strip()} for name, _, text in parts]
            spec |= {"ordered": data["ordered"], "pass_values": _lines(data["passing_categories"])}
        return parse_spec(spec)


class JudgeForm(OperationForm, SpecForm):
    note = forms.CharField(label="What changed", required=False)
    meaning_changed = forms.BooleanField(
        label="The meaning of the rubric changed",
        required=False,
        help_text="Tick this if people might now label differently. Earlier labels are then counted apart until they "
        "are confirmed. Leave it for a rewording.",
    )
    promote = forms.BooleanField(label="Make this the prod version", required=False, initial=True)
    # The version that is being edited; set by the admin.
    base: JudgeVersion | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.base:
            self.initial.update(form_values(versioning.portable(self.base)))

    def perform(self) -> Judge:
        data, judge, spec = self.cleaned_data, self.instance, self.spec()
        if judge._state.adding:
            return versioning.create_judge(data["project"], self.user, data["name"], spec, data["description"])
        judge.describe(data["name"], data["description"])
        options = {key: data[key] for key in ("note", "promote", "meaning_changed")}
        versioning.save_version(judge, self.user, spec, base=self.base, **options)
        return judge


def form_values(spec: Spec) -> dict[str, Any]:
    passing = "\n".join(map(value_label, spec.pass_values))
    categories = (
        CATEGORY_SEPARATOR.join(filter(None, [each.name, " ".join(each.description.split())]))
        for each in spec.categories
    )
    return {
        **structs.asdict(spec),
        **{f"rule_{key}": value for key, value in structs.asdict(spec.rule or Rule("equals")).items()},
        "code": spec.code or SAMPLE_CODE,
        "few_shots": "\n".join(jsontext.dumps(to_builtins(each)) for each in spec.few_shots),
        "pairwise": ", ".join(spec.pairwise),
        "categories": "\n".join(categories),
        "passes_on" if spec.score_type == "binary" else "passing_categories": passing,
    }


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _whole_if_it_is(number: float | None) -> float | None:
    return int(number) if number is not None and number.is_integer() else number
