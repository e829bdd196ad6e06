"""Expressive speech-to-speech translation, as in STEB. docs/tasks/s2st.md gives the format and the rules."""

from speechboard_scoring.tasks.s2st.task import S2st

__all__ = ["S2st"]
