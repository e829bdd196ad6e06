"""Is it a target? docs/tasks/detection.md gives the format and the rules."""

from speechboard_scoring.tasks.detection.task import Detection

__all__ = ["Detection"]
