from runs.models.configs import ConfigJudge, TestConfig
from runs.models.runs import Attempt, Run, RunJudge
from runs.models.scores import Exchange, Score
from runs.models.workers import Worker

__all__ = ["Attempt", "ConfigJudge", "Exchange", "Run", "RunJudge", "Score", "TestConfig", "Worker"]
