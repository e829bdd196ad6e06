from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from speechboard.accounts.models import User
from speechboard.challenges.models import Challenge, FaqEntry
from speechboard.core.languages import TranslatedMessage
from speechboard.teams.models.team import Team
from speechboard_scoring.messages import Message


class Inquiry(models.Model):
    """A team's question to the organizers. Only those two read it, even if an FAQ entry was made from it."""

    team = models.ForeignKey(Team, models.CASCADE, verbose_name=_("team"), related_name="inquiries")
    user = models.ForeignKey(User, models.SET_NULL, null=True, editable=False, related_name="+")
    submission = models.ForeignKey(
        "submissions.Submission", models.SET_NULL, verbose_name=_("submission"), null=True, related_name="+"
    )
    text = models.TextField(pgettext_lazy("FAQ", "question"), max_length=4000)
    asked_at = models.DateTimeField(_("asked at"), default=timezone.now, editable=False)
    answer = models.TextField(pgettext_lazy("FAQ", "answer"), max_length=8000, help_text=_("Markdown."))
    answered_at = models.DateTimeField(null=True, editable=False)
    faq_entry = models.OneToOneField(FaqEntry, models.SET_NULL, null=True, editable=False, related_name="+")

    class Meta:
        ordering = ["-id"]
        verbose_name = _("question from a team")
        verbose_name_plural = _("questions from teams")

    def __str__(self) -> str:
        return TranslatedMessage(Message("Question {number} from {team}", number=self.pk, team=self.team))

    @property
    def challenge(self) -> Challenge:
        return self.team.challenge

    @property
    def team_path(self) -> str:
        return f"{reverse('questions', args=[self.challenge.slug])}#question-{self.pk}"
