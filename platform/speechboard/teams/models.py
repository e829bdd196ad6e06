import secrets
import unicodedata
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from speechboard.accounts.models import User
from speechboard.challenges.models import Challenge, Phase, Terms
from speechboard.core.errors import Refused
from speechboard.core.jobs import CHARGED


def new_invitation() -> str:
    return secrets.token_urlsafe(18)


def address_hash(user: User) -> str:
    return salted_hmac("membership", user.email.lower(), algorithm="sha256").hexdigest()


def new_alias() -> str:
    """Random, since a running number would tell when a team registered."""
    return "Team " + "".join(secrets.choice("ABCDEFGHJKMNPQRSTUVWXYZ23456789") for _ in range(6))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


class Team(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending", "Waiting for approval"
        APPROVED = "approved"
        DECLINED = "declined"
        WITHDRAWN = "withdrawn"
        DISQUALIFIED = "disqualified"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=60)
    affiliation = models.CharField(max_length=120, blank=True)
    alias = models.CharField("name on anonymous boards", max_length=20, default=new_alias, editable=False)
    status = models.CharField(max_length=12, choices=Status, default=Status.APPROVED)
    reason = models.TextField(
        max_length=1000, blank=True, help_text="The team reads this. A disqualification needs one."
    )
    is_baseline = models.BooleanField(
        default=False, editable=False, help_text="The organizers' own; it has no members."
    )
    invitation = models.CharField(max_length=32, unique=True, default=new_invitation, editable=False)
    description_key = models.CharField(max_length=100, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint("challenge", "is_baseline", Lower("name"), name="one_name_a_challenge"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_approved(self) -> bool:
        return self.status == self.Status.APPROVED

    @property
    def invitation_path(self) -> str:
        return reverse("join", args=[self.invitation])

    @property
    def members(self) -> "models.QuerySet[Membership]":
        return self.memberships.filter(left_at=None).select_related("user")

    def has_submitted(self, by: datetime | None = None) -> bool:
        sent = self.submissions.filter(check_only=False, received_at__lte=by or timezone.now())
        return sent.filter(evaluations__status__in=CHARGED).exists()

    def deadline(self, phase: Phase) -> datetime | None:
        return phase.extended_deadline(self.allowances.filter(phase=phase).values_list("closes_at", flat=True).first())

    def clean(self) -> None:
        if self.status == self.Status.DISQUALIFIED and not self.reason.strip():
            raise ValidationError({"reason": "Tell the team why it is disqualified."})
        self.name = " ".join("".join(filter(str.isprintable, " ".join(self.name.split()))).split())
        stored = Team.objects.filter(pk=self.pk)
        if not stored.filter(name=self.name).exists():
            self._check_name()
        is_required = self.challenge.requires_affiliation and not self.is_baseline
        if is_required and not self.affiliation.strip() and not stored.filter(affiliation="").exists():
            raise ValidationError({"affiliation": "This challenge asks for each team's affiliation."})

    def _check_name(self) -> None:
        if not self.name:
            raise ValidationError({"name": "Give the team a name."})
        taken = self.challenge.teams.exclude(pk=self.pk).values_list("name", flat=True)
        if _folded(self.name) in map(_folded, taken):
            problem = (
                f'A team called "{self.name}" is already registered. Ask it for an invitation, or pick another name.'
            )
            raise ValidationError({"name": problem})

    def require_valid(self) -> None:
        try:
            self.clean()
        except ValidationError as error:
            raise Refused(" ".join(error.messages)) from None

    def is_abandoned_by(self, user: User) -> bool:
        """The team is empty, and this person was its last member, who stays its captain. Nobody else may take it."""
        return not self.members.exists() and self.memberships.filter(user=user, is_captain=True).exists()


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="memberships")
    # Stands for a deleted account that is bound to this team, so that signing up again buys no quota.
    address_hash = models.CharField(max_length=64, editable=False)
    # Repeated from the team, so that the database can hold "one team a person a challenge".
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="+", editable=False)
    is_captain = models.BooleanField("captain", default=False)
    joined_at = models.DateTimeField(default=timezone.now, editable=False)
    left_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["challenge", "user"], condition=models.Q(left_at=None), name="one_team_a_challenge"
            )
        ]

    def __str__(self) -> str:
        return f"{self.user or 'A deleted account'} in {self.team}"

    @property
    def is_last(self) -> bool:
        return not self.team.members.exclude(pk=self.pk).exists()

    @property
    def is_binding(self) -> bool:
        """Whoever has seen one team's scores would get a second quota from another team."""
        return self.team.status == Team.Status.DISQUALIFIED or self.team.has_submitted(by=self.left_at)


class Acceptance(models.Model):
    terms = models.ForeignKey(Terms, models.CASCADE, related_name="acceptances")
    user = models.ForeignKey(User, models.CASCADE, related_name="acceptances")
    accepted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        unique_together = [("terms", "user")]
        verbose_name = "acceptance of terms"
        verbose_name_plural = "acceptances of terms"

    def __str__(self) -> str:
        return f"{self.user}: {self.terms}"


class Allowance(models.Model):
    """More submissions or more time for one team in one phase."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="allowances")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="allowances")
    extra_submissions = models.PositiveIntegerField(default=0, help_text="Used once the usual quota has run out.")
    closes_at = models.DateTimeField(
        "own deadline", null=True, blank=True, help_text="UTC. After the deadline, and not after the reveal."
    )

    class Meta:
        unique_together = [("team", "phase")]

    def __str__(self) -> str:
        return f"{self.team} in {self.phase}"

    def clean(self) -> None:
        if not (self.team_id and self.phase_id):
            return
        if self.phase.challenge != self.team.challenge:
            raise ValidationError({"phase": "Choose a phase of this team's challenge."})
        is_unchanged = Allowance.objects.filter(pk=self.pk, phase=self.phase, closes_at=self.closes_at).exists()
        if self.closes_at and not is_unchanged and (problem := _why_no_extension(self.phase, self.closes_at)):
            raise ValidationError({"closes_at": problem})


def _why_no_extension(phase: Phase, until: datetime) -> str:
    if phase.is_past_reveal:
        return "This phase was closed for good by its reveal, so no team can get more time."
    if phase.reveal_at and until > phase.reveal_at:
        return f"The reveal ends this phase on {phase.reveal_at:%d %B %Y at %H:%M UTC}. Move the reveal first."
    if phase.closes_at is None:
        return "This phase has no deadline to extend."
    if until <= phase.closes_at:
        return f"All teams may submit until {phase.closes_at:%d %B %Y at %H:%M UTC}. Choose a later time."
    return ""


class Mail(models.Model):
    """The outbox. A row is deleted once it is sent."""

    recipient = models.EmailField()
    subject = models.CharField(max_length=300)
    body = models.TextField()
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return self.subject
