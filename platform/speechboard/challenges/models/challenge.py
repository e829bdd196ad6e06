from datetime import datetime, tzinfo

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from speechboard.accounts.models import User, Viewer
from speechboard.challenges.previews import previewed_by
from speechboard.core.languages import Translatable, restored
from speechboard.core.zones import time_text, zone_choices, zone_named
from speechboard_scoring.messages import Message, translated

THE_COMMAND_LINE = Message("the command line")  # This is the actor of whatever an operator does.


def _check_bibtex(text: str) -> None:
    if not text.lstrip().startswith("@") or text.count("{") != text.count("}"):
        raise ValidationError(gettext("Paste a whole BibTeX entry, from its @ to its last brace."))


class ChallengeQuerySet(models.QuerySet["Challenge"]):
    def organized_by(self, user: Viewer) -> "ChallengeQuerySet":
        if not isinstance(user, User):
            return self.none()
        return self if user.is_superuser else self.filter(pk__in=user.organized_challenges.values("pk"))

    def visible_to(self, user: Viewer) -> "ChallengeQuerySet":
        own = models.Q(pk__in=self.organized_by(user).values("pk")) | models.Q(pk=previewed_by(user))
        return self.filter(models.Q(is_draft=False) | own)


class Challenge(Translatable):
    class Registration(models.TextChoices):
        OPEN = "open", _("Open to all")
        APPROVAL = "approval", _("By the organizers' approval")
        DOMAIN = "domain", _("By e-mail domain")

    class Overall(models.TextChoices):
        MEAN_RANK = "mean_rank", _("By mean rank")
        WEIGHTED_MEAN = "weighted_mean", _("By the weighted mean of the scores")

    title = models.CharField(_("title"), max_length=120)
    slug = models.SlugField(_("slug"), unique=True, help_text=_("The challenge's part of its web address."))
    summary = models.TextField(
        _("summary"), blank=True, max_length=500, help_text=_("A sentence or two for the home page.")
    )
    is_draft = models.BooleanField(_("draft"), default=True, help_text=_("A draft is visible to its organizers alone."))
    organizers = models.ManyToManyField(
        User, verbose_name=_("organizers"), related_name="organized_challenges", blank=True
    )
    reviewers = models.ManyToManyField(User, related_name="reviewed_challenges", blank=True)
    contact_email = models.EmailField(
        _("contact address"), blank=True, help_text=_("It is public, and replies to the challenge's mail go to it.")
    )
    citation = models.TextField(
        _("citation"),
        blank=True,
        max_length=5000,
        validators=[_check_bibtex],
        help_text=_("The BibTeX entry of the challenge's paper. Empty: the site makes one for the challenge's page."),
    )
    time_zone = models.CharField(
        _("time zone"),
        max_length=40,
        choices=zone_choices,
        default="UTC",
        help_text=_(
            "Dates are entered and shown in it, and the daily quota turns at its midnight. "
            "Changing it moves no deadline."
        ),
    )
    registration = models.CharField(
        pgettext_lazy("rule", "registration"), max_length=10, choices=Registration, default=Registration.OPEN
    )
    registration_opens_at = models.DateTimeField(
        _("registration opens at"), null=True, blank=True, help_text=_("Empty: it is open already.")
    )
    registration_closes_at = models.DateTimeField(
        _("registration closes at"), null=True, blank=True, help_text=_("Empty: it stays open.")
    )
    registration_closed = models.BooleanField(
        _("registration is closed"),
        default=False,
        help_text=_("No new team can register, whatever the dates say. Teams can still invite members."),
    )
    email_domains = models.CharField(
        _("e-mail domains"),
        max_length=1000,
        blank=True,
        help_text=_("Separated by spaces; subdomains count. A team with an unconfirmed address waits for approval."),
    )
    requires_affiliation = models.BooleanField(_("requires affiliation"), default=False)
    max_team_size = models.PositiveSmallIntegerField(
        _("max team size"), null=True, blank=True, validators=[MinValueValidator(1)]
    )
    anonymous = models.BooleanField(
        _("anonymous boards"),
        default=False,
        help_text=_("Boards, their exports and the API show a code for each team."),
    )
    requires_description = models.BooleanField(
        _("requires a system description"),
        default=False,
        help_text=_("After the reveal, a team has no rank in a task that it has not described."),
    )
    overall = models.CharField(
        _("overall ranking"),
        max_length=15,
        choices=Overall,
        blank=True,
        help_text=_("Across the phases that have a weight."),
    )
    erase_at = models.DateTimeField(
        _("erase personal data on"),
        null=True,
        blank=True,
        help_text=_(
            "Personal answers, the files sent at registration and the log of downloads are erased then, if every "
            "phase has ended. Results stay. You get 14 days' notice."
        ),
    )
    erasure_due_at = models.DateTimeField(null=True, editable=False)  # The organizers' notice has named this time.
    erased_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = ChallengeQuerySet.as_manager()

    TRANSLATED = ("title", "summary")

    class Meta:
        ordering = ["id"]
        verbose_name = _("challenge")
        verbose_name_plural = _("challenges")

    def __str__(self) -> str:
        return self.local.title

    def get_absolute_url(self) -> str:
        return reverse("challenge", args=[self.slug])

    @property
    def current_terms(self) -> "Terms | None":
        """Empty terms are how an organizer withdraws earlier ones."""
        latest = self.terms.first()
        return latest if latest and latest.text else None

    @property
    def zone(self) -> tzinfo:
        return zone_named(self.time_zone)

    def time_text(self, moment: datetime) -> str:
        return time_text(moment, self.zone)

    @property
    def why_no_registration(self) -> str:
        """The reason is empty while new teams can register."""
        opens_at, closes_at, now = self.registration_opens_at, self.registration_closes_at, timezone.now()
        if closes_at and now > closes_at:
            return gettext("Registration closed on {time}.").format(time=self.time_text(closes_at))
        if self.registration_closed:
            return gettext("Registration is closed.")
        if opens_at and now < opens_at:
            return gettext("Registration opens on {time}.").format(time=self.time_text(opens_at))
        return ""

    @property
    def awaits_erasure(self) -> bool:
        return self.erase_at is not None and (self.erased_at is None or self.erased_at < self.erase_at)

    def clean(self) -> None:
        opens_at, closes_at = self.registration_opens_at, self.registration_closes_at
        if opens_at and closes_at and closes_at <= opens_at:
            raise ValidationError({"registration_closes_at": gettext("Registration must close after it opens.")})
        if self.registration == self.Registration.DOMAIN and not self.email_domains.strip():
            raise ValidationError(
                {"email_domains": gettext("Name the domains that may register, such as example.edu.")}
            )

    def lock(self) -> None:
        """Changes to one challenge happen one at a time. Take this before a phase's lock, or they can deadlock."""
        Challenge.objects.select_for_update(no_key=True).get(pk=self.pk)

    def is_organized_by(self, user: Viewer) -> bool:
        return isinstance(user, User) and (user.is_superuser or self.pk in user.organized_ids())

    def is_reviewed_by(self, user: Viewer) -> bool:
        return isinstance(user, User) and self.reviewers.filter(pk=user.pk).exists()


class Page(Translatable):
    challenge = models.ForeignKey(Challenge, models.CASCADE, verbose_name=_("challenge"), related_name="pages")
    title = models.CharField(_("title"), max_length=60)
    slug = models.SlugField(_("slug"))
    body = models.TextField(
        _("body"),
        help_text=_(
            "Markdown. Write a formula as $x^2$, and one of the challenge's images as ![What it shows](name.png)."
        ),
    )
    teams_only = models.BooleanField(_("approved teams only"), default=False, help_text=_("For links to the data."))
    position = models.PositiveSmallIntegerField(
        pgettext_lazy("order", "position"), default=0, help_text=_("The first page is the challenge's front page.")
    )

    TRANSLATED = ("title", "body")

    class Meta:
        ordering = ["position", "id"]
        unique_together = [("challenge", "slug")]
        verbose_name = pgettext_lazy("model", "page")
        verbose_name_plural = pgettext_lazy("model", "pages")

    def __str__(self) -> str:
        return self.local.title

    def get_absolute_url(self) -> str:
        return reverse("page", args=[self.challenge.slug, self.slug])


class Track(Translatable):
    challenge = models.ForeignKey(Challenge, models.CASCADE, verbose_name=_("challenge"), related_name="tracks")
    title = models.CharField(_("title"), max_length=120)
    slug = models.SlugField(_("slug"))
    overall = models.CharField(
        _("overall ranking"),
        max_length=15,
        choices=Challenge.Overall,
        blank=True,
        help_text=_("Across this track's phases that have a weight."),
    )

    TRANSLATED = ("title",)

    class Meta:
        ordering = ["id"]
        unique_together = [("challenge", "slug")]
        verbose_name = _("track")
        verbose_name_plural = _("tracks")

    def __str__(self) -> str:
        return f"{self.challenge} / {self.local.title}"


class Terms(Translatable):
    """A version may gain a translation, but never changes otherwise, so that an acceptance keeps its meaning."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="terms")
    version = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    TRANSLATED = ("text",)

    class Meta:
        ordering = ["challenge_id", "-version"]
        unique_together = [("challenge", "version")]
        verbose_name = _("terms")
        verbose_name_plural = _("terms")

    def __str__(self) -> str:
        return gettext("{challenge}, version {version}").format(challenge=self.challenge, version=self.version)


class Announcement(Translatable):
    challenge = models.ForeignKey(Challenge, models.CASCADE, verbose_name=_("challenge"), related_name="announcements")
    title = models.CharField(_("title"), max_length=120)
    body = models.TextField(
        _("body"), help_text=_("Markdown. It is public, and is mailed to the teams when first saved.")
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    TRANSLATED = ("title", "body")

    class Meta:
        ordering = ["-id"]
        verbose_name = _("announcement")
        verbose_name_plural = _("announcements")

    def __str__(self) -> str:
        return self.local.title


class FaqEntry(Translatable):
    challenge = models.ForeignKey(Challenge, models.CASCADE, verbose_name=_("challenge"), related_name="faq")
    question = models.TextField(pgettext_lazy("FAQ", "question"), max_length=4000)
    answer = models.TextField(pgettext_lazy("FAQ", "answer"), max_length=8000, help_text=_("Markdown."))
    teams_only = models.BooleanField(_("approved teams only"), default=False)

    TRANSLATED = ("question", "answer")

    class Meta:
        ordering = ["id"]
        verbose_name = _("FAQ entry")
        verbose_name_plural = _("FAQ")

    def __str__(self) -> str:
        return Truncator(" ".join(self.local.question.split())).chars(80)

    def get_absolute_url(self) -> str:
        return f"{reverse('questions', args=[self.challenge.slug])}#faq-{self.pk}"


class AuditEntry(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, verbose_name=_("challenge"), related_name="audit_entries")
    # The actor is kept as text, so that the entry outlives the account.
    actor = models.CharField(_("actor"), max_length=254)
    # An address can pass to another account, so a person's own data is found by this. Older entries lack it.
    user = models.ForeignKey(User, models.SET_NULL, null=True, editable=False, related_name="+")
    action = models.TextField(pgettext_lazy("audit", "action"))
    wording = models.JSONField(default=str, editable=False)  # The action can be translated from this.
    created_at = models.DateTimeField(pgettext_lazy("moment", "time"), default=timezone.now)

    class Meta:
        ordering = ["-id"]
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")

    def __str__(self) -> str:
        return translated(restored(self.action, self.wording))

    @property
    def shown_actor(self) -> str:
        return translated(THE_COMMAND_LINE) if self.actor == THE_COMMAND_LINE else self.actor
