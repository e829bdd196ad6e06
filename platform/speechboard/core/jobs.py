"""Rows that workers act on: their states, the legal changes, and the lease that guards each write."""

import uuid
from datetime import datetime, timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.utils.translation import pgettext_lazy

from speechboard.core.database import database_now
from speechboard.core.languages import restored
from speechboard.core.queues import wake
from speechboard_scoring.messages import wording_of
from speechboard_scoring.messages.findings import Finding


class Status(models.TextChoices):
    RECEIVED = "received", pgettext_lazy("status", "Received")
    CHECKING = "checking", pgettext_lazy("status", "Checking")
    REJECTED = "rejected", pgettext_lazy("status", "Rejected")  # The file is at fault.
    CHECKED = "checked", pgettext_lazy("status", "Checked")  # It is valid, and no score was asked for.
    QUEUED = "queued", pgettext_lazy("status", "Queued")
    SCORING = "scoring", pgettext_lazy("status", "Scoring")
    SCORED = "scored", pgettext_lazy("status", "Scored")
    FAILED = "failed", pgettext_lazy("status", "Failed")  # The site is at fault.
    CANCELLED = "cancelled", pgettext_lazy("status", "Cancelled")


TRANSITIONS: dict[str, set[Status]] = {
    Status.RECEIVED: {Status.CHECKING, Status.FAILED, Status.CANCELLED},
    Status.CHECKING: {Status.RECEIVED, Status.REJECTED, Status.CHECKED, Status.QUEUED, Status.FAILED, Status.CANCELLED},
    Status.QUEUED: {Status.SCORING, Status.FAILED, Status.CANCELLED},
    Status.SCORING: {Status.RECEIVED, Status.QUEUED, Status.REJECTED, Status.CHECKED, Status.SCORED, Status.FAILED},
    Status.FAILED: {Status.RECEIVED},
}
RUNNING_AFTER: dict[str, Status] = {Status.RECEIVED: Status.CHECKING, Status.QUEUED: Status.SCORING}
WAITING_BEFORE: dict[str, Status] = {running: Status(waiting) for waiting, running in RUNNING_AFTER.items()}
UNFINISHED = (*RUNNING_AFTER, *WAITING_BEFORE)
CHARGED = (*UNFINISHED, Status.SCORED)
FAULTY = (Status.REJECTED, Status.FAILED)


class Superseded(Exception):
    """The row changed hands or state since it was read, so nothing was written."""


class Job(models.Model):
    status = models.CharField(max_length=10, choices=Status, default=Status.RECEIVED, editable=False)
    queue = models.CharField(max_length=10, default="check", editable=False)
    # This is null once finished. Under a lease it is the lease's end, so an abandoned row simply falls due again.
    due_at = models.DateTimeField(null=True, default=database_now, db_index=True, editable=False)
    lease = models.UUIDField(null=True, editable=False)
    attempts = models.PositiveSmallIntegerField(default=0, editable=False)
    waiting_since = models.DateTimeField(null=True, editable=False, help_text="For a model, the storage or disk space.")
    is_long = models.BooleanField(default=False, editable=False, help_text="A quick worker has given it up.")
    finished_at = models.DateTimeField(null=True, editable=False)
    findings = models.JSONField(default=list, editable=False)
    reason = models.TextField(editable=False, help_text="Why it waits or failed. Teams read this.")
    reason_wording = models.JSONField(default=str, editable=False)
    log = models.TextField(editable=False, help_text="Details of the last fault, for organizers only.")

    CLAIM_ORDER: tuple[str, ...] = ("id",)
    WORDED: tuple[str, ...] = ("reason",)  # Each is stored with its wording, so that it can be translated.

    class Meta:
        abstract = True

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def reason_message(self) -> str:
        return restored(self.reason, self.reason_wording)

    @property
    def shown_findings(self) -> list[dict[str, Any]]:
        return [Finding.from_stored(stored).for_reader() for stored in self.findings]

    @classmethod
    def due(cls, queue: str) -> "models.QuerySet[Self]":
        return cls._default_manager.filter(queue=queue, due_at__lte=database_now())

    @classmethod
    def claimable(cls, queue: str) -> "models.QuerySet[Self]":
        return cls.due(queue)

    @classmethod
    def claim_first(cls, due: "models.QuerySet[Self]") -> Self | None:
        """Of several workers that try one row, the conditional update lets one win."""
        while job := due.first():
            try:
                job.write(
                    status=RUNNING_AFTER.get(job.status, job.status),
                    lease=uuid.uuid4(),
                    due_at=_from_now(settings.LEASE_SECONDS),
                    attempts=job.attempts + 1,
                )
            except Superseded:
                continue
            return job
        return None

    def renew(self) -> None:
        self.write(due_at=_from_now(settings.LEASE_SECONDS))

    def move(self, status: Status, *, delay: float | None = 0, **fields: Any) -> None:
        """Changes the state and gives up the lease. A row that now waits is due after `delay` seconds.

        With no `delay` at all, it waits until someone sets `due_at`.
        """
        if status not in TRANSITIONS.get(self.status, ()):
            raise Superseded(f"{self} is {self.status} and cannot become {status}.")
        if status in RUNNING_AFTER:
            due_at = None if delay is None else _from_now(delay)
            self.write(status=status, lease=None, due_at=due_at, finished_at=None, **fields)
            if delay == 0:
                wake(self.queue)
        else:
            self.write(status=status, lease=None, due_at=None, finished_at=database_now(), **fields)

    def hand_back(self, *, delay: float = 0, **fields: Any) -> None:
        """Lets the job wait again. What stopped it was not its fault, so the attempt does not count."""
        self.move(WAITING_BEFORE[self.status], delay=delay, attempts=max(self.attempts - 1, 0), **fields)

    def write(self, **fields: Any) -> None:
        """Updates the row only if its state and lease are still the ones that this object knows."""
        fields |= {f"{name}_wording": wording_of(fields[name]) for name in self.WORDED if name in fields}
        unchanged = type(self)._default_manager.filter(pk=self.pk, status=self.status, lease=self.lease)
        if not unchanged.update(**fields):
            raise Superseded(f"{self._meta.verbose_name} {self.pk} was taken over or cancelled.")
        for name, value in fields.items():
            setattr(self, name, value)


def _from_now(seconds: float) -> datetime:
    return database_now() + timedelta(seconds=seconds)


def storable_log(log: str) -> str:
    return log.replace("\0", "").encode(errors="replace").decode()[-20_000:]
