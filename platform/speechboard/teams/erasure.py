"""Erasing the personal data of a challenge that has ended, on its organizers' date and after notice to them."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy

from speechboard.challenges.audit import THE_SITE, audit
from speechboard.challenges.models import Challenge, Phase, Question
from speechboard.challenges.orphans import delete_rows
from speechboard.core.zones import time_message
from speechboard.teams.mail import Words, notify_organizers
from speechboard.teams.models import Answer, Team
from speechboard_scoring.messages import Message

NOTICE = timedelta(days=14)


def has_ended(challenge: Challenge) -> bool:
    """No team can still send what counts, and no hidden result is still to come. Late submissions may go on."""
    phases, now = list(Phase.objects.of([challenge])), timezone.now()
    return bool(phases) and all(
        phase.is_final
        or (
            phase.state == "closed"
            and not phase.awaits_reveal
            and not phase.allowances.filter(closes_at__gt=now).exists()
        )
        for phase in phases
    )


def was_erased(team: Team, question: Question) -> bool:
    """The team is not asked again for an answer that the erasure took."""
    erased_at = team.challenge.erased_at
    is_of_its_kind = question.asked_of == Question.AskedOf.MEMBER or question.kind == Question.Kind.FILE
    return erased_at is not None and team.created_at < erased_at and is_of_its_kind


def follow_erasures() -> None:
    dated = Challenge.objects.filter(Q(erase_at__isnull=False) | Q(erasure_due_at__isnull=False))
    for challenge in dated:
        if challenge.awaits_erasure or challenge.erasure_due_at:
            _follow(challenge)


@transaction.atomic
def _follow(challenge: Challenge) -> None:
    challenge.lock()
    challenge.refresh_from_db()
    now, wanted, due = timezone.now(), challenge.erase_at, challenge.erasure_due_at
    if not (wanted and challenge.awaits_erasure and now >= wanted - NOTICE and has_ended(challenge)):
        challenge.erasure_due_at = None  # The date was moved or a phase was opened again, so a new notice is owed.
    elif due is None or due < wanted:
        _give_notice(challenge, max(wanted, now + NOTICE))
    elif now >= due:
        _erase(challenge)
    if challenge.erasure_due_at != due:
        challenge.save(update_fields=["erasure_due_at", "erased_at"])


def _give_notice(challenge: Challenge, due: datetime) -> None:
    challenge.erasure_due_at = due
    text = Message(
        "The teams' personal answers, the files that they sent at registration and the log of downloads will be "
        "erased on {time}. Export what you must keep, or move the date.",
        time=time_message(due, challenge.zone),
    )
    _tell(challenge, gettext_lazy("Personal data will be erased"), text)


def _erase(challenge: Challenge) -> None:
    answers = Answer.objects.filter(Q(user__isnull=False) | ~Q(file_key=""), team__challenge=challenge)
    text = Message(
        "Personal data is erased, and results are kept. Answers and files: {answers}. "
        "Entries of the log of downloads: {downloads}.",
        answers=answers.count(),
        downloads=challenge.downloads.count(),
    )
    delete_rows(answers)
    challenge.downloads.all().delete()
    challenge.erasure_due_at, challenge.erased_at = None, timezone.now()
    _tell(challenge, gettext_lazy("Personal data was erased"), text)


def _tell(challenge: Challenge, subject: Words, text: str) -> None:
    audit(THE_SITE, challenge, text)
    notify_organizers(challenge, subject, text, reverse("admin:dashboard", args=[challenge.pk]))
