"""What a person is shown of an item. Pages and REST both take it from here, so both are equally blind."""

from typing import Any, NamedTuple

from datasets.traces.messages import Step, steps_of
from datasets.traces.models import Trace
from datasets.traces.panels import trace_panel
from judges.labeling.models import Item, Session
from judges.placeholders import PLACEHOLDER
from judges.scales import value_label
from judges.specs import Spec
from judgeval_site import jsontext

KEYS = "123456789"


class Choice(NamedTuple):
    value: str  # as JSON
    text: str
    keys: str  # the first is shown on the button
    description: str = ""


def visible_fields(session: Session, item: Item) -> dict[str, Any]:
    fields = item.revision.fields
    return {name: fields[name] for name in session.visible_fields if name in fields}


def subject_context(session: Session, item: Item) -> dict[str, Any]:
    """What `labeling/_subject.html` shows. A trace's attributes stay out: they may hold feedback or a verdict."""
    trace = Trace.objects.within(session.project_id).filter(trace_id=item.trace_id).first() if item.trace_id else None
    fields = [(name, value, _as_chat(value)) for name, value in visible_fields(session, item).items()]
    return {"item": item, "fields": fields, "panel": trace and trace_panel(trace, whole=True)}


def _as_chat(value: Any) -> list[Step] | None:
    is_chat = isinstance(value, list) and value and all(isinstance(each, dict) and "role" in each for each in value)
    return list(steps_of(value, "user")) if is_chat else None


def rubric_of(spec: Spec) -> str:
    return PLACEHOLDER.sub(lambda match: f"`{match[1].strip()}`", spec.prompt)


def choices_for(spec: Spec) -> list[Choice]:
    """None where the scale is too fine for buttons."""
    if spec.score_type == "binary":
        return [Choice("true", "Yes", "y1"), Choice("false", "No", "n2")]
    if spec.score_type == "categorical":
        return [
            Choice(jsontext.dumps(c.name), c.name, KEYS[n : n + 1], c.description)
            for n, c in enumerate(spec.categories)
        ]
    low, high = spec.bounds
    is_a_short_range = not spec.step and low == int(low) and 2 <= high - low <= 10
    values: list[Any] = list(range(int(low), int(high) + 1)) if is_a_short_range else spec.choices
    are_digits = all(value in range(11) for value in values)
    return [
        Choice(
            jsontext.dumps(value),
            value_label(value),
            str(int(value))[:1] * (value < 10) if are_digits else KEYS[n : n + 1],
        )
        for n, value in enumerate(values if len(values) <= 11 else [])
    ]
