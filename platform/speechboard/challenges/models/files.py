from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from speechboard.accounts.models import User
from speechboard.challenges.models.challenge import Challenge, Track
from speechboard.core.languages import Translatable


class Image(models.Model):
    """Pages refer to an image by its name, in Markdown."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="images")
    name = models.CharField(max_length=255, editable=False)
    file_key = models.CharField(max_length=100, editable=False)
    sha256 = models.CharField(max_length=64, editable=False)

    class Meta:
        ordering = ["challenge_id", "name"]
        unique_together = [("challenge", "name")]
        verbose_name = _("image")
        verbose_name_plural = _("images")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("image", args=[self.challenge.slug, self.name])


class DataFile(Translatable):
    """Teams download these. `challenges.screening` decides whether one is held back."""

    class Audience(models.TextChoices):
        NOBODY = "nobody", _("Nobody yet")
        TRACK = "track", _("The approved teams of one track")
        TEAMS = "teams", _("All approved teams")
        EVERYONE = "everyone", _("Everyone, without signing in")

    challenge = models.ForeignKey(Challenge, models.CASCADE, verbose_name=_("challenge"), related_name="data_files")
    name = models.CharField(pgettext_lazy("file", "name"), max_length=255, editable=False)
    description = models.TextField(
        _("description"), max_length=2000, blank=True, help_text=_("Markdown, shown under its name.")
    )
    audience = models.CharField(_("released to"), max_length=10, choices=Audience, default=Audience.NOBODY)
    track = models.ForeignKey(Track, models.RESTRICT, verbose_name=_("track"), null=True, blank=True, related_name="+")
    released_at = models.DateTimeField(_("released from"), null=True, blank=True, help_text=_("Empty: at once."))

    uploaded_by = models.ForeignKey(User, models.SET_NULL, null=True, editable=False, related_name="+")
    incoming = models.CharField(max_length=32, editable=False)  # It names an upload that is still to be stored.
    file_key = models.CharField(max_length=100, editable=False)
    size = models.BigIntegerField(default=0, editable=False)
    sha256 = models.CharField("SHA-256", max_length=64, editable=False)

    # These fields describe the present content. The first two are None until it has been searched.
    matches = models.JSONField(null=True, editable=False)  # Each is a `searching.Comparison`.
    coverage = models.JSONField(null=True, editable=False)  # It says which members were compared, and which not.
    compared_with = models.JSONField(default=list, editable=False)  # These are ids of challenges.
    confirmed = models.JSONField(default=list, editable=False)  # An organizer has answered these concerns.
    mailed = models.JSONField(default=list, editable=False)  # The organizers have been told of these concerns.
    was_downloaded = models.BooleanField(default=False, editable=False)

    TRANSLATED = ("description",)

    class Meta:
        ordering = ["challenge_id", "name"]
        unique_together = [("challenge", "name")]
        verbose_name = _("data file")
        verbose_name_plural = _("data files")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("data_files", args=[self.challenge.slug])

    @property
    def is_due(self) -> bool:
        return self.released_at is None or self.released_at <= timezone.now()

    def clean(self) -> None:
        if self.audience == self.Audience.TRACK and self.track is None:
            raise ValidationError({"track": gettext("Choose the track whose teams get this file.")})
        if self.audience in (self.Audience.TEAMS, self.Audience.EVERYONE) and self.track:
            raise ValidationError(
                {"track": gettext("Release the file to one track's teams, or leave the track empty.")}
            )
        if self.track and self.track.challenge_id != self.challenge_id:
            raise ValidationError({"track": gettext("Choose a track of this file's challenge.")})


class Orphan(models.Model):
    """A stored file whose row is gone. It is noted with the deletion, so that an outage cannot leave it behind."""

    key = models.CharField(max_length=100)
    spared_until = models.DateTimeField(null=True)  # It is set for a file whose row is still to come.

    def __str__(self) -> str:
        return self.key
