"""What workers keep in the database beside their jobs. All of it can be found out again."""

import os
import socket
from datetime import timedelta

from django.db import models
from django.utils import timezone

from speechboard.challenges.models import Setup
from speechboard.core.database import database_now
from speechboard_scoring.messages import from_wording


class WorkerSighting(models.Model):
    """Each worker renews its row while it lives."""

    name = models.CharField(max_length=300, primary_key=True)
    queues = models.CharField(max_length=100)
    seen_at = models.DateTimeField()

    RENEW_SECONDS = 10

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def own_name() -> str:
        return f"{socket.gethostname()}, process {os.getpid()}"

    @property
    def is_on_this_machine(self) -> bool:
        return self.name.startswith(f"{socket.gethostname()},")

    @classmethod
    def alive(cls) -> "models.QuerySet[WorkerSighting]":
        return cls.objects.filter(seen_at__gt=database_now() - timedelta(seconds=3 * cls.RENEW_SECONDS))


class UnfitWorker(models.Model):
    """A model worker that could not run exactly a setup's models when it last tried."""

    name = models.CharField(max_length=300)
    setup = models.ForeignKey(Setup, models.CASCADE, related_name="+")
    tried_at = models.DateTimeField()
    reason_wording = models.JSONField(default=str)
    log = models.TextField()

    class Meta:
        unique_together = [("name", "setup")]

    def __str__(self) -> str:
        return self.name

    @property
    def reason_message(self) -> str:
        return from_wording(self.reason_wording)


class ModelResult(models.Model):
    """This caches what a model made of one input. Deleting rows costs time and loses nothing."""

    key = models.CharField(max_length=64, primary_key=True)
    value = models.TextField()  # JSON is kept as text, since PostgreSQL's JSON type refuses some strings.
    used_on = models.DateField(default=timezone.localdate, db_index=True)

    def __str__(self) -> str:
        return self.key
