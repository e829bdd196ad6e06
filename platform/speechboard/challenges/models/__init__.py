from speechboard.challenges.models.challenge import Announcement, AuditEntry, Challenge, FaqEntry, Page, Terms, Track
from speechboard.challenges.models.files import DataFile, Image, Orphan
from speechboard.challenges.models.phase import Feedback, Phase
from speechboard.challenges.models.question import Question, Reply
from speechboard.challenges.models.setup import Approval, Setup
from speechboard.challenges.models.task import PublishedResult, TrackTask

__all__ = [
    "Announcement",
    "Approval",
    "AuditEntry",
    "Challenge",
    "DataFile",
    "FaqEntry",
    "Feedback",
    "Image",
    "Orphan",
    "Page",
    "Phase",
    "PublishedResult",
    "Question",
    "Reply",
    "Setup",
    "Terms",
    "Track",
    "TrackTask",
]
