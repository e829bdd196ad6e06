"""How much is it? docs/tasks/regression.md gives the format and the rules."""

from speechboard_scoring.tasks.regression.task import Regression

__all__ = ["Regression"]
