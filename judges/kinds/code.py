"""Judges written in Python. Monty runs them in a subprocess, with no files, network or environment."""

from contextlib import ExitStack
from typing import Any

from datasets.traces.transcripts import Transcript
from judges.specs import Spec
from judges.verdicts import Cause, NoVerdict, Subject, Verdict
from judgeval_site import limits

CALL = "\n\njudge(judged_example, judged_trace)"
REASON_LENGTH = 20_000


class Sandbox(ExitStack):
    """Each row gets a new interpreter state, so that no row can affect another."""

    _pool: Any = None

    def judge(self, spec: Spec, subject: Subject) -> Verdict:
        import pydantic_monty as monty  # only a worker that meets a code judge needs it

        if self._pool is None:
            self._pool = self.enter_context(monty.Monty(max_processes=1, request_timeout=limits.CODE_SECONDS + 2))
        inputs = {"judged_example": subject.fields, "judged_trace": subject.trace and _plain(subject.trace)}
        allowed = {
            "max_feed_duration_secs": limits.CODE_SECONDS,
            "max_memory": limits.CODE_BYTES,
            "max_total_sleep_secs": 0,
        }
        try:
            with self._pool.checkout(limits=allowed, script_name="judge.py") as session:
                returned = session.feed_run(spec.code + CALL, inputs=inputs, print_callback=lambda *printed: None)
        except monty.MontyError as error:
            raise NoVerdict(Cause.JUDGE_CRASHED, str(error)[:REASON_LENGTH]) from None
        return verdict_from(spec, returned)


def verdict_from(spec: Spec, returned: Any) -> Verdict:
    """From a value, an object with a `value` and a `reason`, or None for not applicable."""
    result = returned if isinstance(returned, dict) and "value" in returned else {"value": returned}
    value, reason = result["value"], str(result.get("reason") or "")
    if not isinstance(value, bool | int | float | str | None):
        raise NoVerdict(Cause.BAD_VERDICT, f"The judge returned a {type(value).__name__}, and not a value.")
    return Verdict(None if value is None else spec.checked(value), reason)


def _plain(trace: Transcript) -> dict[str, Any]:
    return {
        "input": trace.input,
        "output": trace.output,
        "seconds": trace.seconds,
        **trace.spent._asdict(),
        "steps": [
            {"role": step.role, "name": step.name, "text": step.text, "span_id": step.span_id} for step in trace.steps
        ],
        "spans": [
            {
                "span_id": each.span_id,
                "parent_id": each.parent_id,
                "name": each.name,
                "failed": each.failed,
                "attributes": each.attributes,
            }
            for each in trace.spans.values()
        ],
    }
