import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from speechboard.accounts.models import User
from speechboard.challenges.models import Challenge, Phase, Question, Reply, Setup, TrackTask
from speechboard.core.database import database_now
from speechboard.core.jobs import RUNNING_AFTER, TRANSITIONS, Job, Status
from speechboard.core.languages import TranslatedMessage, restored
from speechboard.teams.models import Team
from speechboard_scoring.messages import Message, translated
from speechboard_scoring.messages.findings import Finding

REFUSED = "program-refused"  # A finding of this code stands in for the program's own.


class Submission(models.Model):
    """Only the name, the notes and the declarations of a submission can change."""

    team = models.ForeignKey(Team, models.PROTECT, verbose_name=_("team"), related_name="submissions")
    phase = models.ForeignKey(Phase, models.PROTECT, verbose_name=_("phase"), related_name="submissions")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    received_at = models.DateTimeField(_("received at"))
    file_key = models.CharField(max_length=100)  # It is empty once a spare file has been removed.
    # Files of earlier releases count from the day of the upgrade.
    kept_since = models.DateTimeField(default=timezone.now, editable=False)
    file_name = models.CharField(_("file name"), max_length=255)
    size = models.BigIntegerField(_("size"))
    sha256 = models.CharField("SHA-256", max_length=64)
    system_name = models.CharField(max_length=80, blank=True)
    description = models.TextField(_("description"), max_length=2000, blank=True)
    check_only = models.BooleanField(_("check only"), default=False)
    is_late = models.BooleanField("late", default=False)
    is_extra = models.BooleanField(default=False, help_text="Uses one of the team's extra submissions.")

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["team", "phase"])]  # This serves the quota and a team's history.
        verbose_name = _("submission")
        verbose_name_plural = _("submissions")

    def __str__(self) -> str:
        return TranslatedMessage(Message("Submission {number}", number=self.pk))

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def challenge(self) -> Challenge:
        return self.phase.challenge

    @property
    def void(self) -> "Void | None":
        """Returns its own void, or that of its team's entry to the task."""
        applies = models.Q(submission=self) | models.Q(submission=None, task=self.phase.task_id)
        return Void.objects.filter(applies, team=self.team_id).first()

    @property
    def label(self) -> str:
        return self.system_name or self.file_name

    @property
    def may_count(self) -> bool:
        """It was sent for a place in the ranking."""
        return not (self.check_only or self.is_late or self.team.is_baseline)

    @property
    def evaluation(self) -> "Evaluation":
        """Returns the one under the active setup, or else the first, since rejected files are not rescored."""
        evaluations = list(self.evaluations.all())
        return next((each for each in evaluations if each.setup_id == self.phase.active_setup_id), evaluations[0])


class Original(models.Model):
    """An upload or a reference as it was sent, if a migration gave its row a copy in UTF-8 to score instead."""

    submission = models.OneToOneField(Submission, models.CASCADE, null=True, related_name="+")
    setup = models.OneToOneField(Setup, models.CASCADE, null=True, related_name="+")
    sha256 = models.CharField(max_length=64, db_index=True)
    file_key = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.file_key

    @classmethod
    def key_of(cls, sha256: str, scored_key: str) -> str:
        """Returns the key of the bytes that have this hash. Later rows that share the copy find them too."""
        return cls.objects.filter(sha256=sha256).values_list("file_key", flat=True).first() or scored_key


class Declaration(Reply):
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="declarations")
    question = models.ForeignKey(Question, models.RESTRICT, related_name="declarations")

    class Meta:
        ordering = ["question"]
        unique_together = [("submission", "question")]
        verbose_name = _("declaration")
        verbose_name_plural = _("declarations")

    def __str__(self) -> str:
        return f"{self.submission}: {self.question}"


class Attachment(models.Model):
    """A file that waits for a declaration to name it by its hash, since a resumable upload carries only one file."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    file_key = models.CharField(max_length=100)
    sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("attachment")
        verbose_name_plural = _("attachments")

    def __str__(self) -> str:
        return self.name


class Void(models.Model):
    """A void takes one submission off the boards or, if it names none, all of a team's in a task."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="voids")
    task = models.ForeignKey(TrackTask, models.CASCADE, related_name="+")
    submission = models.OneToOneField(Submission, models.CASCADE, null=True, related_name="+")
    reason = models.TextField(max_length=1000)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["team", "task"], condition=models.Q(submission=None), name="one_void_entry")
        ]
        verbose_name = pgettext_lazy("model", "void")
        verbose_name_plural = pgettext_lazy("model", "voids")

    def __str__(self) -> str:
        if self.submission_id:
            return TranslatedMessage(Message("submission {number}", number=self.submission_id))
        return TranslatedMessage(Message("entry to {task}", task=self.task.title_in_track))

    @classmethod
    def ids_in(cls, phase: Phase) -> set[int]:
        """Most tasks have no void, and then their submissions need no query."""
        has_any = cls.objects.filter(task=phase.task_id).exists()
        return set(cls.submissions_in(phase).values_list("pk", flat=True)) if has_any else set()

    @classmethod
    def submissions_in(cls, phase: Phase) -> "models.QuerySet[Submission]":
        voids = cls.objects.filter(task=phase.task_id)
        singly = models.Q(pk__in=voids.exclude(submission=None).values("submission"))
        return phase.submissions.filter(singly | models.Q(team__in=voids.filter(submission=None).values("team")))


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    seconds_left: int | None  # The estimate is for this stage alone.


class Evaluation(Job):
    """One submission under one setup. `results.visibility` says who may see its scores."""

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
    # What a scoring program wrote has seen the reference, so these three are kept apart from the findings.
    program_findings = models.JSONField(default=list)
    program_log = models.TextField(default="")
    detailed_results_key = models.CharField(max_length=100, default="")
    was_refused = models.BooleanField(default=False, help_text="A program ran on it and gave no score.")
    stage = models.CharField(max_length=100)
    stage_wording = models.JSONField(default=str)
    stage_done = models.PositiveIntegerField(default=0)
    stage_total = models.PositiveIntegerField(default=0)
    stage_began_at = models.DateTimeField(null=True)

    CLAIM_ORDER = ("is_rescore", "turn", "id")
    WORDED = ("reason", "stage")

    class Meta:
        ordering = ["id"]
        unique_together = [("submission", "setup")]
        indexes = [models.Index(fields=["setup", "status"])]  # A board counts its scores by this.
        verbose_name = pgettext_lazy("model", "evaluation")
        verbose_name_plural = pgettext_lazy("model", "evaluations")

    def __str__(self) -> str:
        return gettext("Submission {number} (evaluation {evaluation})").format(
            number=self.submission_id, evaluation=self.pk
        )

    @classmethod
    def claimable(cls, queue: str) -> "models.QuerySet[Self]":
        """A team holds one worker of a CPU queue at most, so that whatever it sends, the others are free."""
        if queue == "gpu":
            return cls.due(queue)
        running = cls._default_manager.filter(queue=queue, lease__isnull=False, due_at__gt=database_now())
        return cls.due(queue).exclude(submission__team__in=running.values("submission__team"))

    @property
    def can_be_cancelled(self) -> bool:
        return Status.CANCELLED in TRANSITIONS.get(self.status, ()) and not self.is_rescore

    @property
    def all_findings(self) -> list[dict[str, Any]]:
        """These include a program's own, so they are for those whom `Access` lets see that."""
        said = [Finding.from_stored(stored).for_reader() for stored in self.program_findings]
        return [*said, *(finding for finding in self.shown_findings if finding["code"] != REFUSED)]

    @property
    def awaits_switch(self) -> bool:
        """Scored, but under a setup that the board does not show yet."""
        return self.status == Status.SCORED and self.setup.is_pending

    @property
    def progress(self) -> Progress | None:
        if self.status != Status.SCORING or not self.stage or self.stage_began_at is None:
            return None
        elapsed, left = (database_now() - self.stage_began_at).total_seconds(), self.stage_total - self.stage_done
        estimate = round(elapsed * left / self.stage_done) if self.stage_done else None
        return Progress(
            translated(restored(self.stage, self.stage_wording)), self.stage_done, self.stage_total, estimate
        )

    @property
    def place_in_queue(self) -> int | None:
        """Returns 1 if it is the next of its phase, and None unless it is waiting for a worker."""
        if self.status not in RUNNING_AFTER:
            return None
        if part := PartJob.due("gpu").filter(evaluation=self).order_by("turn").first():
            return PartJob.due("gpu").filter(_ahead_of(part)).values("evaluation").distinct().count() + 1
        if self.due_at and self.due_at > database_now():
            return None
        return Evaluation.due(self.queue).filter(_ahead_of(self)).count() + 1


def _ahead_of(job: "Evaluation | PartJob") -> models.Q:
    return models.Q(setup__phase=job.setup.phase_id) & (
        models.Q(is_rescore__lt=job.is_rescore)
        | models.Q(is_rescore=job.is_rescore, turn__lt=job.turn)
        | models.Q(is_rescore=job.is_rescore, turn=job.turn, id__lt=job.pk)
    )


class PartJob(Job):
    """Some of an evaluation's model work. It only fills the cache, so losing one loses nothing but time."""

    # It outlives its evaluation, until the sweeper drops it together with its file.
    evaluation = models.ForeignKey(Evaluation, models.SET_NULL, null=True, related_name="parts")
    setup = models.ForeignKey(Setup, models.CASCADE, related_name="+")  # The evaluation may move to another setup.
    round = models.PositiveSmallIntegerField()
    size = models.PositiveIntegerField(help_text="Its number of items.")
    file_key = models.CharField(max_length=100)
    is_rescore = models.BooleanField()
    turn = models.BigIntegerField(help_text="Teams take turns, a part each.")
    libraries = models.JSONField(default=dict)

    CLAIM_ORDER = ("is_rescore", "turn", "id")

    class Meta:
        db_table = "submissions_part"
        verbose_name = pgettext_lazy("model", "part")
        verbose_name_plural = pgettext_lazy("model", "parts")

    def __str__(self) -> str:
        return f"Part {self.pk} of evaluation {self.evaluation_id}"


class Choice(models.Model):
    """A team may have several primary ones. The newest that has or may get a score is in force."""

    class Role(models.TextChoices):
        PRIMARY = "primary", pgettext_lazy("role of a submission", "Primary")
        CONTRASTIVE = "contrastive", pgettext_lazy("role of a submission", "Contrastive")

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="choice")
    role = models.CharField(max_length=12, choices=Role)

    class Meta:
        verbose_name = pgettext_lazy("of a submission", "choice")
        verbose_name_plural = pgettext_lazy("of a submission", "choices")

    def __str__(self) -> str:
        return self.role


class Certification(Job):
    """An evaluation computed again by an independent implementation."""

    evaluation = models.OneToOneField(Evaluation, models.CASCADE, related_name="certification")
    agrees = models.BooleanField(null=True)
    signature = models.TextField()

    class Meta:
        verbose_name = _("certification")
        verbose_name_plural = _("certifications")

    def __str__(self) -> str:
        return gettext("Certification of submission {number}").format(number=self.evaluation.submission_id)


class Arrival(models.Model):
    """Stands for a file between its last byte and its submission, which can be minutes. A reveal waits for it."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="+")
    received_at = models.DateTimeField()
    tried_at = models.DateTimeField()

    class Meta:
        unique_together = [("phase", "received_at")]
        verbose_name = _("arrival")
        verbose_name_plural = _("arrivals")

    def __str__(self) -> str:
        return gettext("A file for {phase}").format(phase=self.phase)


class PartialUpload(models.Model):
    """A resumable upload: a submission if it has a team, a data file if it has a challenge, and else a reference."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="partial_uploads")
    phase = models.ForeignKey(Phase, models.CASCADE, null=True, related_name="+")
    challenge = models.ForeignKey(Challenge, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=255)
    length = models.BigIntegerField()
    details = models.JSONField()
    metadata_header = models.TextField()  # The tus protocol returns it as it came.
    created_at = models.DateTimeField(default=timezone.now)
    finished = models.BooleanField(default=False)
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="+")

    class Meta:
        verbose_name = _("partial upload")
        verbose_name_plural = _("partial uploads")

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return settings.PARTS_DIR / self.pk.hex

    @property
    def offset(self) -> int:
        return self.length if self.finished else self.path.stat().st_size

    @property
    def is_whole(self) -> bool:
        """This is also False if the file lies on another web machine."""
        with suppress(FileNotFoundError):
            return self.offset == self.length
        return False

    @property
    def last_byte_at(self) -> datetime:
        with suppress(FileNotFoundError):
            return datetime.fromtimestamp(self.path.stat().st_mtime, UTC)
        return self.created_at
