"""A leased score on its way through a worker."""

import logging
from typing import Any

from msgspec import Struct

from judges.kinds.prompt import Interview
from judges.models import JudgeVersion
from judges.verdicts import Cause, NoVerdict, Subject, Verdict
from runs.models import Run
from runs.states import ScoreState

logger = logging.getLogger(__name__)


class Job(Struct, kw_only=True, eq=False):
    score_id: int
    attempt_id: int
    repetition: int
    run: Run
    version: JudgeVersion
    subject: Subject
    trace_revision: int | None = None

    posted: dict[str, Any] | None = None
    interview: Interview | None = None
    reuse_key: str | None = None
    reused_from: int | None = None
    tries: int = 0

    seconds: float = 0

    state: str = ScoreState.PENDING
    value: Any = None
    passed: bool | None = None
    cause: str = ""
    reason: str = ""
    citations: list[str] = []

    @property
    def is_done(self) -> bool:
        return self.state != ScoreState.PENDING

    def decide(self, verdict: Verdict) -> None:
        self.value, self.reason, self.citations = verdict.value, verdict.reason, verdict.citations
        self.state = ScoreState.NOT_APPLICABLE if verdict.value is None else ScoreState.SCORED
        self.passed = None if verdict.value is None else self.version.spec.passes(verdict.value)

    def fail(self, error: Exception) -> None:
        if not isinstance(error, NoVerdict):
            logger.error("Score %s failed unexpectedly.", self.score_id, exc_info=error)
            error = NoVerdict(Cause.INTERNAL, f"The server failed ({type(error).__name__}). Its log has the cause.")
        self.state, self.cause, self.reason = ScoreState.ERROR, error.cause.value, str(error)
