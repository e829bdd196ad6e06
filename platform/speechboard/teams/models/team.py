import secrets
import unicodedata
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from speechboard.accounts.models import User
from speechboard.challenges.models import Challenge, Phase, Question, Reply, Terms, Track, TrackTask
from speechboard.core.errors import Refused
from speechboard.core.jobs import CHARGED
from speechboard.core.languages import TranslatedMessage
from speechboard_scoring.messages import Message, sentences, translated


def new_invitation() -> str:
    return secrets.token_urlsafe(18)


def address_hash(user: User) -> str:
    return salted_hmac("membership", user.email.lower(), algorithm="sha256").hexdigest()


def new_alias() -> str:
    """The alias is random, since a running number would tell when a team registered."""
    return "Team " + "".join(secrets.choice("ABCDEFGHJKMNPQRSTUVWXYZ23456789") for _ in range(6))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


class Team(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending", pgettext_lazy("team status", "Waiting for approval")
        APPROVED = "approved", pgettext_lazy("team status", "Approved")
        DECLINED = "declined", pgettext_lazy("team status", "Declined")
        WITHDRAWN = "withdrawn", pgettext_lazy("team status", "Withdrawn")
        DISQUALIFIED = "disqualified", pgettext_lazy("team status", "Disqualified")

    challenge = models.ForeignKey(Challenge, models.CASCADE, verbose_name=_("challenge"), related_name="teams")
    name = models.CharField(pgettext_lazy("team", "name"), max_length=60)
    affiliation = models.CharField(_("affiliation"), max_length=120, blank=True)
    alias = models.CharField(_("name on anonymous boards"), max_length=20, default=new_alias, editable=False)
    status = models.CharField(_("status"), max_length=12, choices=Status, default=Status.APPROVED)
    reason = models.TextField(
        _("reason"),
        max_length=1000,
        blank=True,
        help_text=_("The team reads this. A disqualification needs one. A new status clears the old reason."),
    )
    is_baseline = models.BooleanField(
        default=False, editable=False, help_text="The organizers' own; it has no members."
    )
    invitation = models.CharField(max_length=32, unique=True, default=new_invitation, editable=False)
    tracks = models.ManyToManyField(Track, blank=True, related_name="teams")
    asks_to_withdraw = models.BooleanField(default=False, editable=False)
    in_all_tracks = models.BooleanField(default=True, editable=False)  # Such a team was never asked to choose.
    created_at = models.DateTimeField(_("created at"), default=timezone.now, editable=False)

    TAKING_PART = (Status.APPROVED, Status.PENDING)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint("challenge", "is_baseline", Lower("name"), name="one_name_a_challenge")]
        verbose_name = _("team")
        verbose_name_plural = _("teams")

    def __str__(self) -> str:
        return self.name

    @property
    def is_approved(self) -> bool:
        return self.status == self.Status.APPROVED

    @property
    def takes_part(self) -> bool:
        return self.status in self.TAKING_PART

    @property
    def is_full(self) -> bool:
        limit = self.challenge.max_team_size
        return bool(limit and self.members.count() >= limit)

    @property
    def invitation_path(self) -> str:
        return reverse("join", args=[self.invitation])

    @property
    def members(self) -> "models.QuerySet[Membership]":
        return self.memberships.filter(left_at=None).select_related("user")

    @property
    def outlives_members(self) -> bool:
        """It has left a record that the organizers need."""
        return self.status == self.Status.DISQUALIFIED or self.submissions.exists() or self.downloads.exists()

    def locked(self) -> "Team":
        """Returns a fresh copy. This lock guards the team's quota, choices and files, and comes before a phase's."""
        return Team.objects.select_for_update(no_key=True).get(pk=self.pk)

    def is_in(self, track: Track) -> bool:
        return self.in_all_tracks or track in self.tracks.all()

    def has_submitted(self, by: datetime | None = None) -> bool:
        sent = self.submissions.filter(check_only=False, received_at__lte=by or timezone.now())
        return sent.filter(evaluations__status__in=CHARGED).exists()

    @property
    def is_in_revealed_results(self) -> bool:
        """It has sent a file in time to a phase whose reveal has begun."""
        sent = self.submissions.filter(check_only=False, is_late=False, phase__reveal_at__lte=timezone.now())
        return sent.filter(evaluations__status__in=CHARGED).exists()

    def deadline(self, phase: Phase) -> datetime | None:
        return phase.extended_deadline(self.allowances.filter(phase=phase).values_list("closes_at", flat=True).first())

    def clean(self) -> None:
        if self.status == self.Status.DISQUALIFIED and not self.reason.strip():
            raise ValidationError({"reason": gettext("Tell the team why it is disqualified.")})
        self.name = " ".join("".join(filter(str.isprintable, " ".join(self.name.split()))).split())
        stored = Team.objects.filter(pk=self.pk)
        if not stored.filter(name=self.name).exists():
            self._check_name()
        is_required = self.challenge.requires_affiliation and not self.is_baseline
        if is_required and not self.affiliation.strip() and not stored.filter(affiliation="").exists():
            raise ValidationError({"affiliation": gettext("This challenge asks for each team's affiliation.")})

    def _check_name(self) -> None:
        if not self.name:
            raise ValidationError({"name": gettext("Give the team a name.")})
        taken = self.challenge.teams.exclude(pk=self.pk).values_list("name", flat=True)
        if _folded(self.name) in map(_folded, taken):
            problem = gettext(
                'A team called "{name}" is already registered. Ask it for an invitation, or pick another name.'
            )
            raise ValidationError({"name": problem.format(name=self.name)})

    def require_valid(self) -> None:
        try:
            self.clean()
        except ValidationError as error:
            raise Refused(translated(sentences(*error.messages))) from None

    def is_abandoned_by(self, user: User) -> bool:
        """The team is empty, and this person was its last member, who stays its captain. Nobody else may take it."""
        return not self.members.exists() and self.memberships.filter(user=user, is_captain=True).exists()


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="memberships")
    # The hash stands for a deleted account that is bound to this team, so that signing up again buys no quota.
    address_hash = models.CharField(max_length=64, editable=False)
    # The team's challenge is repeated, so that a constraint can allow each person one team in a challenge.
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="+", editable=False)
    is_captain = models.BooleanField(_("captain"), default=False)
    joined_at = models.DateTimeField(_("joined at"), default=timezone.now, editable=False)
    left_at = models.DateTimeField(_("left at"), null=True, editable=False)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["challenge", "user"], condition=models.Q(left_at=None), name="one_team_a_challenge"
            )
        ]
        verbose_name = _("membership")
        verbose_name_plural = _("memberships")

    def __str__(self) -> str:
        return TranslatedMessage(
            Message("{person} in {team}", person=self.user or Message("A deleted account"), team=self.team)
        )

    @property
    def is_last(self) -> bool:
        return not self.team.members.exclude(pk=self.pk).exists()

    @property
    def is_binding(self) -> bool:
        """Whoever has seen one team's scores would get a second quota from another team."""
        return self.team.status == Team.Status.DISQUALIFIED or self.team.has_submitted(by=self.left_at)


class Acceptance(models.Model):
    terms = models.ForeignKey(Terms, models.CASCADE, verbose_name=_("terms"), related_name="acceptances")
    user = models.ForeignKey(User, models.CASCADE, verbose_name=_("user"), related_name="acceptances")
    accepted_at = models.DateTimeField(_("accepted at"), default=timezone.now)

    class Meta:
        ordering = ["-id"]
        unique_together = [("terms", "user")]
        verbose_name = _("acceptance of terms")
        verbose_name_plural = _("acceptances of terms")

    def __str__(self) -> str:
        return f"{self.user}: {self.terms}"


class Allowance(models.Model):
    """More submissions or more time for one team in one phase."""

    team = models.ForeignKey(Team, models.CASCADE, verbose_name=_("team"), related_name="allowances")
    phase = models.ForeignKey(Phase, models.CASCADE, verbose_name=_("phase"), related_name="allowances")
    extra_submissions = models.PositiveIntegerField(
        _("extra submissions"), default=0, help_text=_("Used once the usual quota has run out.")
    )
    closes_at = models.DateTimeField(
        _("own deadline"), null=True, blank=True, help_text=_("After the deadline, and not after the reveal.")
    )

    class Meta:
        unique_together = [("team", "phase")]
        verbose_name = _("allowance")
        verbose_name_plural = _("allowances")

    def __str__(self) -> str:
        return TranslatedMessage(Message("{team} in {place}", team=self.team, place=self.phase))

    def clean(self) -> None:
        if not (self.team_id and self.phase_id):
            return
        if self.phase.challenge != self.team.challenge:
            raise ValidationError({"phase": gettext("Choose a phase of this team's challenge.")})
        is_unchanged = Allowance.objects.filter(pk=self.pk, phase=self.phase, closes_at=self.closes_at).exists()
        if self.closes_at and not is_unchanged and (problem := _why_no_extension(self.phase, self.closes_at)):
            raise ValidationError({"closes_at": problem})


def _why_no_extension(phase: Phase, until: datetime) -> str:
    if phase.is_past_reveal:
        return gettext("This phase was closed for good by its reveal, so no team can get more time.")
    if phase.reveal_at and until > phase.reveal_at:
        problem = gettext("The reveal ends this phase on {time}. Move the reveal first.")
        return problem.format(time=phase.challenge.time_text(phase.reveal_at))
    if phase.closes_at is None:
        return gettext("This phase has no deadline to extend.")
    if until <= phase.closes_at:
        problem = gettext("All teams may submit until {time}. Choose a later time.")
        return problem.format(time=phase.challenge.time_text(phase.closes_at))
    return ""


class Answer(Reply):
    """This answers a question of the registration. A personal answer has its user."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="answers")
    question = models.ForeignKey(
        Question, models.RESTRICT, verbose_name=pgettext_lazy("form", "question"), related_name="answers"
    )
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["question", "id"]
        constraints = [
            models.UniqueConstraint(fields=["team", "question", "user"], name="one_answer_a_member"),
            models.UniqueConstraint(
                fields=["team", "question"], condition=models.Q(user=None), name="one_answer_a_team"
            ),
        ]
        verbose_name = pgettext_lazy("form", "answer")
        verbose_name_plural = pgettext_lazy("form", "answers")

    def __str__(self) -> str:
        return f"{self.team}: {self.question}"


class SystemDescription(models.Model):
    """A team's paper for one task. Several tasks may share the file."""

    class State(models.TextChoices):
        RECEIVED = "received", pgettext_lazy("system description", "Received")
        ACCEPTED = "accepted", pgettext_lazy("system description", "Accepted")
        RETURNED = "returned", pgettext_lazy("system description", "Returned")

    team = models.ForeignKey(Team, models.CASCADE, verbose_name=_("team"), related_name="descriptions")
    task = models.ForeignKey(TrackTask, models.CASCADE, verbose_name=_("task"), related_name="descriptions")
    file_key = models.CharField(max_length=100, editable=False)
    file_name = models.CharField(max_length=255, default="", editable=False)  # Releases up to 0.2.0 kept none.
    sha256 = models.CharField(max_length=64, editable=False)
    # It is None for descriptions that release 0.1.0 stored.
    received_at = models.DateTimeField(_("received at"), null=True, editable=False)
    # This is set if it came after a ranking was final. It counts there once an organizer has accepted it.
    late_since = models.DateTimeField(null=True, editable=False)
    state = models.CharField(
        _("state"),
        max_length=10,
        choices=State,
        default=State.RECEIVED,
        help_text=_("A returned one counts as missing, and may be replaced after the deadline too."),
    )
    note = models.TextField(
        pgettext_lazy("review", "note"),
        max_length=2000,
        blank=True,
        help_text=_("The team reads this. Returning needs one."),
    )

    class Meta:
        ordering = ["team_id", "task_id"]
        unique_together = [("team", "task")]
        verbose_name = _("system description")
        verbose_name_plural = _("system descriptions")

    def __str__(self) -> str:
        return TranslatedMessage(Message("{team} in {place}", team=self.team, place=self.task.title_in_track))

    @property
    def challenge(self) -> Challenge:
        return self.team.challenge

    @property
    def is_returned(self) -> bool:
        return self.state == self.State.RETURNED

    def clean(self) -> None:
        if self.is_returned and not self.note.strip():
            raise ValidationError({"note": gettext("Tell the team what to change.")})


class Download(models.Model):
    """The data file's name and hash are copied, so that the log outlives it."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, verbose_name=_("challenge"), related_name="downloads")
    team = models.ForeignKey(Team, models.SET_NULL, verbose_name=_("team"), null=True, related_name="downloads")
    user = models.ForeignKey(User, models.SET_NULL, verbose_name=_("user"), null=True, related_name="+")
    name = models.CharField(_("file"), max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64)
    began_at = models.DateTimeField(_("began at"), default=timezone.now)

    class Meta:
        ordering = ["-id"]
        verbose_name = pgettext_lazy("model", "download")
        verbose_name_plural = pgettext_lazy("model", "downloads")

    def __str__(self) -> str:
        return self.name
