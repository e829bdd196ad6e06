"""All mail leaves from here, so that a mail server that is slow or down holds up nothing and loses nothing."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.charset import QP, Charset
from smtplib import SMTPDataError, SMTPRecipientsRefused, SMTPSenderRefused

from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.db.models.functions import Greatest
from django.utils import timezone

from speechboard.teams.models import Mail

logger = logging.getLogger(__name__)

KEPT_FOR = timedelta(days=3)  # A link to confirm an address or to reset a password works for this long.
OUTAGE_PAUSE = timedelta(seconds=15)
MAX_ATTEMPTS = 10
BATCH = 20
SERVER_FAULTS = {421, 530}  # It is closing, or wants a login. Some servers say so only once a recipient is named.


@dataclass(frozen=True)
class OutboxState:
    waiting: int
    oldest: datetime | None
    is_stuck: bool


def outbox_state() -> OutboxState:
    oldest = Mail.objects.order_by("created_at").values_list("created_at", flat=True).first()
    return OutboxState(Mail.objects.count(), oldest, Mail.objects.filter(met_outage=True).exists())


def send_due_mail() -> None:
    while due := list(Mail.objects.filter(due_at__lte=timezone.now()).order_by("-is_awaited", "id")[:BATCH]):
        try:
            with get_connection() as server:
                for mail in due:
                    _send(mail, server)
        except OSError as error:
            _wait_for_server(error)
            return
        Mail.objects.filter(met_outage=True).update(met_outage=False)


def _wait_for_server(error: OSError) -> None:
    now = timezone.now()
    if not Mail.objects.filter(met_outage=True).exists():
        logger.warning("The mail server cannot be used (%s). Mail is kept, and tried again.", error)
    if dropped := Mail.objects.filter(created_at__lt=now - KEPT_FOR).delete()[0]:
        logger.error("%d mails were dropped, as the mail server has not taken them in %s.", dropped, KEPT_FOR)
    Mail.objects.update(due_at=Greatest("due_at", now + OUTAGE_PAUSE), met_outage=True)


def _send(mail: Mail, server: BaseEmailBackend) -> None:
    """Raises what is the server's fault, and would be the same for any other mail."""
    # Putting it off first claims it, and leaves it to be tried again if sending fails.
    later, attempt = timezone.now() + timedelta(minutes=min(2**mail.attempts, 60)), mail.attempts + 1
    unclaimed = Mail.objects.filter(pk=mail.pk, attempts=mail.attempts)
    if not unclaimed.update(attempts=attempt, due_at=later):
        return
    try:
        _message(mail, server).send()
    except (SMTPSenderRefused, SMTPRecipientsRefused, SMTPDataError, ValueError) as error:
        codes = {code for code, _ in error.recipients.values()} if isinstance(error, SMTPRecipientsRefused) else set()
        if isinstance(error, SMTPSenderRefused) or codes & SERVER_FAULTS:
            Mail.objects.filter(pk=mail.pk).update(attempts=mail.attempts, due_at=mail.due_at)  # It was no attempt.
            raise
        if isinstance(error, SMTPDataError) and error.smtp_code < 500:  # Such a code means "try later".
            raise
        logger.warning("Mail to %s was not sent (attempt %d): %s", mail.recipient, attempt, error)
        is_temporary = any(code < 500 for code in codes) and timezone.now() < mail.created_at + KEPT_FOR
        if is_temporary or attempt < MAX_ATTEMPTS:
            return
    mail.delete()


def _message(mail: Mail, server: BaseEmailBackend) -> EmailMessage:
    reply_to = [mail.reply_to] if mail.reply_to else []
    message = EmailMessage(mail.subject, mail.body, to=[mail.recipient], reply_to=reply_to, connection=server)
    if not mail.body.isascii():
        # Django would send 8-bit text without announcing it, which a server may refuse or garble.
        charset = Charset("utf-8")
        charset.body_encoding = QP
        message.encoding = charset
    return message
