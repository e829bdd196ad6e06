"""Which class is it? docs/tasks/classification.md gives the format and the rules."""

from speechboard_scoring.tasks.classification.task import Classification

__all__ = ["Classification"]
