import uuid
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from speechboard.accounts.models import User
from speechboard.challenges.models import Phase, Setup
from speechboard.core.jobs import RUNNING_AFTER, TRANSITIONS, Job, Status
from speechboard.teams.models import Team


class Submission(models.Model):
    """What a team sent. Only its name and notes can change."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="submissions")
    phase = models.ForeignKey(Phase, models.PROTECT, related_name="submissions")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    received_at = models.DateTimeField()
    file_key = models.CharField(max_length=100)
    file_name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    sha256 = models.CharField("SHA-256", max_length=64)
    system_name = models.CharField(max_length=80, blank=True)
    description = models.TextField(max_length=2000, blank=True)
    check_only = models.BooleanField(default=False)
    is_late = models.BooleanField("late", default=False)
    is_extra = models.BooleanField(default=False, help_text="Uses one of the team's extra submissions.")

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["team", "phase"])]  # quota and history

    def __str__(self) -> str:
        return f"Submission {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def label(self) -> str:
        return self.system_name or self.file_name

    @property
    def may_count(self) -> bool:
        """It was sent for a place in the ranking."""
        return not (self.check_only or self.is_late or self.team.is_baseline)

    @property
    def evaluation(self) -> "Evaluation":
        """The one under the active setup, or else the first: rejected files are not rescored."""
        evaluations = list(self.evaluations.all())
        return next((each for each in evaluations if each.setup_id == self.phase.active_setup_id), evaluations[0])


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    seconds_left: int | None  # in this stage


class Evaluation(Job):
    """One submission under one setup. Its scores are read through `results.visibility`."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="evaluations")
    setup = models.ForeignKey(Setup, models.PROTECT, related_name="evaluations")
    charged = models.BooleanField(default=False, help_text="Holds a quota slot, unless it ends without a score.")
    is_rescore = models.BooleanField(default=False)
    turn = models.BigIntegerField(default=0, help_text="Teams take turns: a team's next upload waits a round.")
    metrics = models.JSONField(default=dict, help_text="By subset: all, and public and private where there is a split.")
    slices = models.JSONField(default=dict, help_text="By subset, then by value of the slice that boards show.")
    intervals = models.JSONField(default=dict, help_text="By subset and metric; absent with too few groups.")
    libraries = models.JSONField(default=dict, help_text="By package, the versions that computed the scores.")
    draws_key = models.CharField(max_length=100)
    details_key = models.CharField(max_length=100)
    statistics_key = models.CharField(max_length=100)
    stage = models.CharField(max_length=100)
    stage_done = models.PositiveIntegerField(default=0)
    stage_total = models.PositiveIntegerField(default=0)
    stage_began_at = models.DateTimeField(null=True)

    CLAIM_ORDER = ("is_rescore", "turn", "id")

    class Meta:
        ordering = ["id"]
        unique_together = [("submission", "setup")]

    def __str__(self) -> str:
        return f"Submission {self.submission_id} (evaluation {self.pk})"

    @property
    def can_be_cancelled(self) -> bool:
        return Status.CANCELLED in TRANSITIONS.get(self.status, ()) and not self.is_rescore

    @property
    def awaits_switch(self) -> bool:
        """Scored, but under a setup that the board does not show yet."""
        return self.status == Status.SCORED and self.setup.is_pending

    @property
    def progress(self) -> Progress | None:
        if self.status != Status.SCORING or not self.stage or self.stage_began_at is None:
            return None
        elapsed, left = (timezone.now() - self.stage_began_at).total_seconds(), self.stage_total - self.stage_done
        estimate = round(elapsed * left / self.stage_done) if self.stage_done else None
        return Progress(self.stage, self.stage_done, self.stage_total, estimate)

    @property
    def place_in_queue(self) -> int | None:
        """1 if it is next; None unless it is waiting for a worker."""
        if self.status not in RUNNING_AFTER:
            return None
        if part := Part.due("gpu").filter(evaluation=self).order_by("turn").first():
            return Part.due("gpu").filter(_ahead_of(part)).values("evaluation").distinct().count() + 1
        if self.due_at and self.due_at > timezone.now():
            return None
        return Evaluation.due(self.queue).filter(_ahead_of(self)).count() + 1


def _ahead_of(job: "Evaluation | Part") -> models.Q:
    return (
        models.Q(is_rescore__lt=job.is_rescore)
        | models.Q(is_rescore=job.is_rescore, turn__lt=job.turn)
        | models.Q(is_rescore=job.is_rescore, turn=job.turn, id__lt=job.pk)
    )


class Part(Job):
    """Some of an evaluation's model work. It only fills the cache, so losing one loses nothing but time."""

    # It outlives its evaluation, until the sweeper drops it together with its file.
    evaluation = models.ForeignKey(Evaluation, models.SET_NULL, null=True, related_name="parts")
    setup = models.ForeignKey(Setup, models.CASCADE, related_name="+")  # the evaluation may move to another
    round = models.PositiveSmallIntegerField()
    size = models.PositiveIntegerField(help_text="Its number of items.")
    file_key = models.CharField(max_length=100)
    is_rescore = models.BooleanField()
    turn = models.BigIntegerField(help_text="Teams take turns, a part each.")
    libraries = models.JSONField(default=dict)

    CLAIM_ORDER = ("is_rescore", "turn", "id")

    def __str__(self) -> str:
        return f"Part {self.pk} of evaluation {self.evaluation_id}"


class Choice(models.Model):
    """A team may have several primary ones. The newest that has or may get a score is in force."""

    class Role(models.TextChoices):
        PRIMARY = "primary"
        CONTRASTIVE = "contrastive"

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="choice")
    role = models.CharField(max_length=12, choices=Role)

    def __str__(self) -> str:
        return self.role


class Certification(Job):
    """An evaluation computed again by an independent implementation."""

    evaluation = models.OneToOneField(Evaluation, models.CASCADE, related_name="certification")
    agrees = models.BooleanField(null=True)
    signature = models.TextField()

    def __str__(self) -> str:
        return f"Certification of submission {self.evaluation.submission_id}"


class Arrival(models.Model):
    """Stands for a file between its last byte and its submission, which can be minutes. A reveal waits for it."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="+")
    received_at = models.DateTimeField()
    tried_at = models.DateTimeField()

    class Meta:
        unique_together = [("phase", "received_at")]

    def __str__(self) -> str:
        return f"A file for {self.phase}"


class PartialUpload(models.Model):
    """A resumable upload: a submission if it has a team, and else a reference."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="partial_uploads")
    phase = models.ForeignKey(Phase, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=255)
    length = models.BigIntegerField()
    details = models.JSONField()
    metadata_header = models.TextField()  # tus asks to give it back as it came
    created_at = models.DateTimeField(default=timezone.now)
    finished = models.BooleanField(default=False)
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="+")

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return settings.DATA_DIR / "parts" / self.pk.hex

    @property
    def offset(self) -> int:
        return self.length if self.finished else self.path.stat().st_size


class WorkerSighting(models.Model):
    """Each worker renews its row while it lives."""

    name = models.CharField(max_length=300, primary_key=True)
    queues = models.CharField(max_length=100)
    seen_at = models.DateTimeField()

    RENEW_SECONDS = 10

    def __str__(self) -> str:
        return self.name

    @classmethod
    def alive(cls) -> "models.QuerySet[WorkerSighting]":
        return cls.objects.filter(seen_at__gt=timezone.now() - timedelta(seconds=3 * cls.RENEW_SECONDS))


class ModelResult(models.Model):
    """What a model made of one input. Only a cache: deleting rows costs time and loses nothing."""

    key = models.CharField(max_length=64, primary_key=True)
    value = models.TextField()  # JSON as text, since PostgreSQL's JSON type refuses some strings
    used_on = models.DateField(default=timezone.localdate, db_index=True)

    def __str__(self) -> str:
        return self.key
