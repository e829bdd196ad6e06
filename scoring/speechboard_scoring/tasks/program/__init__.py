"""An organizer's own scoring program, under the contract of Codabench and CodaLab."""

from speechboard_scoring.tasks.program.task import ProgramTask

__all__ = ["ProgramTask"]
