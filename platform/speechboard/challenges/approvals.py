"""An organizer's program runs on the site's machines, so an administrator approves each one first."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from speechboard.accounts.models import User
from speechboard.challenges.audit import audit
from speechboard.challenges.models import Approval, Challenge, Setup
from speechboard.challenges.placeholders import is_shipped_program
from speechboard.core.database import database_now
from speechboard.core.errors import NotAllowed
from speechboard.core.jobs import Status
from speechboard.core.languages import as_written
from speechboard.core.queues import wake
from speechboard_scoring.messages import Message


def is_approved(sha256: str) -> bool:
    return is_shipped_program(sha256) or Approval.objects.filter(sha256=sha256).exists()


def awaiting_approval() -> QuerySet[Setup]:
    return Setup.objects.filter(status=Status.QUEUED, due_at=None)


def unapproved(challenge: Challenge) -> list[Setup]:
    pending = Setup.objects.filter(phase__task__track__challenge=challenge, is_pending=True).exclude(program_key="")
    return [setup for setup in pending if not is_approved(setup.program_sha256)]


def approve(administrator: User | None, setup: Setup) -> None:
    """None stands for whoever runs a command on the server. It holds for that file in every phase of the site."""
    if administrator and not administrator.is_superuser:
        raise NotAllowed(_("Only an administrator of the site can approve a program."))
    with transaction.atomic():
        if Approval.objects.get_or_create(sha256=setup.program_sha256)[1]:
            action = Message(
                "Approved the program of {setup}, with SHA-256 {sha256}.",
                setup=as_written(setup),
                sha256=setup.program_sha256,
            )
            audit(administrator, setup.phase.challenge, action)
    resume(setup.program_sha256)


def resume(sha256: str) -> None:
    for setup in awaiting_approval().filter(program_sha256=sha256):
        if awaiting_approval().filter(pk=setup.pk).update(due_at=database_now()):
            wake(setup.queue)
