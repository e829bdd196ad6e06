"""Plain word and character error rates. docs/tasks/asr.md gives the format and the rules."""

from speechboard_scoring.tasks.asr.task import Asr

__all__ = ["Asr"]
