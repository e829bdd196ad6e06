"""Multiple-choice questions about a recording. docs/tasks/slu.md gives the format and the rules."""

from speechboard_scoring.tasks.slu.task import Slu

__all__ = ["Slu"]
