"""Who spoke when. docs/tasks/diarization.md gives the format and the rules."""

from speechboard_scoring.tasks.diarization.task import Diarization

__all__ = ["Diarization"]
