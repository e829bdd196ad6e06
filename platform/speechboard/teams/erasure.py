"""Erasing the personal data of a challenge that has ended, on its organizers' date and after notice to them."""

from datetime import datetime, timedelta

from django.core.cache import cache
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
from speechboard.teams.models import Answer, Membership
from speechboard_scoring.messages import Message, joined

NOTICE = timedelta(days=14)
REMINDER_SECONDS = 30 * 24 * 3600


def unfinished_phases(challenge: Challenge) -> list[Phase]:
    """These still hide a result, or have a deadline to come. A development phase that never closes has neither."""
    now = timezone.now()

    def has_time_left(phase: Phase) -> bool:
        return bool(phase.deadline and phase.deadline > now) or phase.allowances.filter(closes_at__gt=now).exists()

    return [
        each
        for each in Phase.objects.of([challenge])
        if not each.is_final and (each.is_revealed or each.awaits_reveal or has_time_left(each))
    ]


def erasure_is_near(challenge: Challenge) -> bool:
    return challenge.erase_at is not None and challenge.awaits_erasure and timezone.now() >= challenge.erase_at - NOTICE


def was_erased(member: Membership, question: Question) -> bool:
    """Nobody is asked again for an answer that the erasure took."""
    erased_at = member.challenge.erased_at
    if erased_at is None:
        return False
    if question.asked_of == Question.AskedOf.MEMBER:
        return member.joined_at < erased_at
    return question.kind == Question.Kind.FILE and member.team.created_at < erased_at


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
    if not (wanted and erasure_is_near(challenge)):
        challenge.erasure_due_at = None  # If the date was moved, a new notice is owed.
    elif unfinished := unfinished_phases(challenge):
        challenge.erasure_due_at = None
        _remind(challenge, unfinished)
    elif due is None or due < wanted:
        _give_notice(challenge, max(wanted, now + NOTICE))
    elif now >= due:
        _erase(challenge)
    if challenge.erasure_due_at != due:
        challenge.save(update_fields=["erasure_due_at", "erased_at"])


def _remind(challenge: Challenge, unfinished: list[Phase]) -> None:
    if cache.add(f"erasure-waits/{challenge.pk}", True, REMINDER_SECONDS):
        _tell(challenge, gettext_lazy("The erasure of personal data waits"), why_it_waits(unfinished))


def why_it_waits(unfinished: list[Phase]) -> str:
    paths = joined(phase.path for phase in unfinished)
    return Message("Personal data is not erased until these phases have ended: {phases}.", phases=paths)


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
