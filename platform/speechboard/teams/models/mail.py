from django.db import models
from django.utils import timezone


class Mail(models.Model):
    """The outbox. A row is deleted once it is sent."""

    recipient = models.EmailField()
    reply_to = models.EmailField(default="")
    subject = models.CharField(max_length=300)
    body = models.TextField()
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    is_awaited = models.BooleanField(default=False)  # Someone asked for it, so it goes before announcements.
    met_outage = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.subject
