"""Speech enhancement, as in URGENT and the DNS challenges."""

from speechboard_scoring.tasks.enhancement.task import Enhancement

__all__ = ["Enhancement"]
