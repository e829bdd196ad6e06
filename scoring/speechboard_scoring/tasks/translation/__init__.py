"""Speech to text in another language. docs/tasks/translation.md gives the format and the rules."""

from speechboard_scoring.tasks.translation.task import Translation

__all__ = ["Translation"]
