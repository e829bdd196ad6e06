from speechboard.challenges.models.challenge import Announcement, AuditEntry, Challenge, Page, Terms, Track
from speechboard.challenges.models.phase import Feedback, Phase
from speechboard.challenges.models.setup import Setup
from speechboard.challenges.models.task import PublishedResult, Task

__all__ = [
    "Announcement",
    "AuditEntry",
    "Challenge",
    "Feedback",
    "Page",
    "Phase",
    "PublishedResult",
    "Setup",
    "Task",
    "Terms",
    "Track",
]
