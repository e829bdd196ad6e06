"""When a request's last byte came, which is an upload's time of receipt however long the rest takes."""

from datetime import datetime

from django.http import HttpRequest
from django.utils import timezone

_KEY = "speechboard.last_byte_at"


def note_last_byte(request: HttpRequest) -> None:
    request.META[_KEY] = timezone.now()


def last_byte_of(request: HttpRequest) -> datetime | None:
    """None until its body has been put on disk."""
    return request.META.get(_KEY)
