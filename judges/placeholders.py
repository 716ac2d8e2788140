"""`{{field}}` names a field of the example. `{{trace.input}}` and `{{trace.output}}` read the judged trace."""

import re
from collections.abc import Mapping

from judges.verdicts import Cause, NoVerdict, Subject, trace_of
from judgeval_site import jsontext

# No quotes or line breaks, so that JSON shown in a rubric is left alone.
PLACEHOLDER = re.compile(r'\{\{([^{}"\n]{1,250})\}\}')
TRACE_PARTS = {"trace.input": "input", "trace.output": "output"}


def names_in(*templates: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for text in templates for name in PLACEHOLDER.findall(text)))


def fill(template: str, subject: Subject, swapped: Mapping[str, str] = {}) -> str:
    """One pass, so that braces in judged text are never read as placeholders."""
    return PLACEHOLDER.sub(lambda match: _value(swapped.get(name := match[1].strip(), name), subject), template)


def _value(name: str, subject: Subject) -> str:
    if name not in TRACE_PARTS:
        value = subject.fields.get(name)
        if value is None:
            raise NoVerdict(Cause.FIELD_MISSING, f"This example has no value for {{{{{name}}}}}.")
        return jsontext.as_text(value)
    text = getattr(trace_of(subject, f"{{{{{name}}}}}"), TRACE_PARTS[name])
    if text is None:
        raise NoVerdict(Cause.FIELD_MISSING, f"The trace recorded no {TRACE_PARTS[name]}.")
    return text
