"""Speaker verification: are two recordings of one person? docs/tasks/verification.md gives the format and the rules."""

from speechboard_scoring.tasks.verification.task import Verification

__all__ = ["Verification"]
