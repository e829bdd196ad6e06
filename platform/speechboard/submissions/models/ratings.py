from typing import NamedTuple

from django.db import models
from django.utils import timezone

from speechboard.challenges.models import Phase


class PackedClip(NamedTuple):
    """One system's answer to one item. In a task without audio, it is a text."""

    name: str
    submission: int
    item: str
    is_answered: bool  # Otherwise the pack has nothing of it.


class RatingPack(models.Model):
    """A sample of the counted submissions' clips, which people rate without knowing whose they are."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="rating_packs")
    created_at = models.DateTimeField(default=timezone.now)
    seed = models.CharField(max_length=64)
    has_references = models.BooleanField()
    # All packs of a phase share it. It turns clips and listeners into names from which nobody can find them.
    secret = models.CharField(max_length=64)
    entries = models.JSONField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Pack {self.pk}"

    @property
    def clips(self) -> list[PackedClip]:
        return [PackedClip(*entry) for entry in self.entries]

    @property
    def item_count(self) -> int:
        return len({clip.item for clip in self.clips})

    @property
    def submissions(self) -> set[int]:
        return {clip.submission for clip in self.clips}


class RatingImport(models.Model):
    """One table of ratings. The file itself is not kept, as it names the listeners."""

    class State(models.TextChoices):
        PREVIEW = "preview"
        APPLIED = "applied"
        UNDONE = "undone"

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="rating_imports")
    state = models.CharField(max_length=10, choices=State, default=State.PREVIEW)
    file_name = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)
    applied_at = models.DateTimeField(null=True)
    # Each rating is a clip's name, a code for its listener, and a number. A preview has them by the file's column,
    # and from then on they are by scale.
    ratings = models.JSONField()
    findings = models.JSONField(default=list)
    count = models.PositiveIntegerField(default=0)
    added_scales = models.JSONField(default=list)

    class Meta:
        ordering = ["applied_at", "id"]

    def __str__(self) -> str:
        return self.file_name
