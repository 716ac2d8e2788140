from runs.models.configs import ConfigJudge, Push, PushedState, TestConfig
from runs.models.runs import Attempt, Memo, Run, RunJudge
from runs.models.scores import Exchange, Score
from runs.models.workers import Worker

__all__ = [
    "Attempt",
    "ConfigJudge",
    "Exchange",
    "Memo",
    "Push",
    "PushedState",
    "Run",
    "RunJudge",
    "Score",
    "TestConfig",
    "Worker",
]
