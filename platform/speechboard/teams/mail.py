"""Mail to teams and organizers. It goes through an outbox, so a slow mail server holds up no request and no job.

A mail never holds a score. It links to a page, where the visibility rules apply.
"""

import logging
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import QuerySet
from django.utils import timezone

from speechboard.accounts.models import User
from speechboard.challenges.models import Challenge
from speechboard.teams.models import Mail, Membership, Team

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 10


def notify(challenge: Challenge, teams: Iterable[Team], subject: str, text: str, path: str) -> None:
    members = Membership.objects.filter(team__in=teams, left_at=None)
    _post(challenge, User.objects.filter(memberships__in=members), subject, text, path)


def notify_organizers(challenge: Challenge, subject: str, text: str, path: str) -> None:
    """A challenge that was imported on the command line has none, and is the administrators' to look after."""
    organizers = challenge.organizers.all()
    _post(challenge, organizers if organizers.exists() else User.objects.filter(is_superuser=True), subject, text, path)


def _post(challenge: Challenge, people: QuerySet[User], subject: str, text: str, path: str) -> None:
    if not settings.SENDS_MAIL:
        return
    subject = " ".join(f"[{challenge.title}] {subject}".split())
    Mail.objects.bulk_create(
        Mail(recipient=address, subject=subject[:300], body=f"{text}\n\n{settings.SITE_URL}{path}\n")
        for address in people.filter(is_active=True).values_list("email", flat=True)
    )


def send_due_mail() -> None:
    for mail in Mail.objects.filter(due_at__lte=timezone.now()).order_by("due_at", "id")[:200]:
        # Putting it off first claims it, and leaves it to be tried again if sending fails.
        later = timezone.now() + timedelta(minutes=2**mail.attempts)
        if not Mail.objects.filter(pk=mail.pk, attempts=mail.attempts).update(attempts=mail.attempts + 1, due_at=later):
            continue
        try:
            send_mail(mail.subject, mail.body, None, [mail.recipient])
        except (OSError, ValueError) as error:
            logger.warning("Mail to %s was not sent (attempt %d): %s", mail.recipient, mail.attempts + 1, error)
            if mail.attempts + 1 < MAX_ATTEMPTS:
                continue
        mail.delete()
