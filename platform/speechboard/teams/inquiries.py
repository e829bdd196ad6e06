"""A team asks the organizers, who answer in private or for the FAQ."""

import re
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import Viewer
from speechboard.accounts.throttle import throttle
from speechboard.challenges.audit import audit
from speechboard.challenges.models import FaqEntry
from speechboard.core.errors import Refused
from speechboard.core.languages import as_written
from speechboard.teams.mail import notify, notify_organizers
from speechboard.teams.models import Inquiry, Membership, Team
from speechboard_scoring.messages import Message

QUESTIONS_AN_HOUR = 10


@transaction.atomic
def ask(member: Membership, text: str, submission_id: int | None = None) -> Inquiry:
    """A team of any status may ask, so that it can appeal. The same words within the hour are a second click."""
    team = member.team.locked()
    if submission_id and not team.submissions.filter(pk=submission_id).exists():
        raise Refused(_("Choose one of your own team's submissions."))
    recent = team.inquiries.filter(asked_at__gt=timezone.now() - timedelta(hours=1))
    if asked := recent.filter(text=text, submission=submission_id).first():
        return asked
    throttle(f"inquiry/{team.pk}", QUESTIONS_AN_HOUR, 60, _("Your team has asked many questions in an hour."))
    inquiry = team.inquiries.create(user=member.user, text=text, submission_id=submission_id)
    # Neither a question nor its answer is mailed, as either may hold a score.
    news = format_lazy(gettext_lazy('The team "{team}" has a question for the organizers.'), team=team)
    path = reverse("admin:teams_inquiry_change", args=[inquiry.pk])
    notify_organizers(member.challenge, gettext_lazy("A team has a question"), news, path)
    return inquiry


@transaction.atomic
def answer(inquiry: Inquiry, text: str) -> None:
    inquiry.answer, inquiry.answered_at = text, timezone.now()
    inquiry.save(update_fields=["answer", "answered_at"])
    news = gettext_lazy("The organizers have answered your team's question.")
    notify(inquiry.challenge, [inquiry.team], gettext_lazy("Your question has an answer"), news, inquiry.team_path)


@transaction.atomic
def publish(organizer: Viewer, inquiry: Inquiry, question: str, *, teams_only: bool) -> FaqEntry:
    """The entry is a copy, so that an edit of the private answer is never published in passing."""
    inquiry.faq_entry = entry = inquiry.challenge.faq.create(
        question=question, answer=inquiry.answer, teams_only=teams_only
    )
    inquiry.save(update_fields=["faq_entry"])
    audit(organizer, inquiry.challenge, Message("Added {question} to the FAQ.", question=as_written(inquiry)))
    return entry


def names_in(team: Team, text: str) -> list[str]:
    """Returns the names that would tell a reader of the text which team asked."""
    people = [(each.user.name, each.user.email) for each in team.memberships.select_related("user") if each.user]
    names = [team.name, team.alias, team.affiliation, *(name for person in people for name in person)]
    # Chinese has no spaces, so only a Latin letter or a digit beside a name makes it part of another word.
    return [
        name
        for name in dict.fromkeys(filter(None, names))
        if re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", " ".join(text.split()), re.IGNORECASE)
    ]
