"""`{{field}}` names a field of the example. `{{trace.input}}` and `{{trace.output}}` read the judged trace."""

import re

from judges.verdicts import Cause, NoVerdict, Subject
from judgeval_site import jsontext

# No quotes or line breaks, so that JSON shown in a rubric is left alone.
PLACEHOLDER = re.compile(r'\{\{([^{}"\n]{1,250})\}\}')
TRACE_PARTS = {"trace.input": "input", "trace.output": "output"}


def names_in(*templates: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for text in templates for name in PLACEHOLDER.findall(text)))


def fill(template: str, subject: Subject) -> str:
    """One pass, so that braces in judged text are never read as placeholders."""
    return PLACEHOLDER.sub(lambda match: _value(match[1].strip(), subject), template)


def _value(name: str, subject: Subject) -> str:
    if name not in TRACE_PARTS:
        value = subject.fields.get(name)
        if value is None:
            raise NoVerdict(Cause.FIELD_MISSING, f"This example has no value for {{{{{name}}}}}.")
        return jsontext.as_text(value)
    if subject.trace is None:
        advice = "Run an agent, or give the dataset a trace column."
        raise NoVerdict(Cause.TRACE_MISSING, f"There is no trace to read {{{{{name}}}}} from. {advice}")
    text = getattr(subject.trace, TRACE_PARTS[name])
    if text is None:
        raise NoVerdict(Cause.FIELD_MISSING, f"The trace recorded no {TRACE_PARTS[name]}.")
    return text
