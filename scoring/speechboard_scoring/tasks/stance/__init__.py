"""Interpersonal stance heard in speech, as in StanceBench."""

from speechboard_scoring.tasks.stance.task import Stance

__all__ = ["Stance"]
