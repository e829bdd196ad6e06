"""Files whose last byte has come, and that are not submissions yet. A reveal waits for them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from speechboard.challenges.models import Phase
from speechboard.core.database import is_database_outage
from speechboard.core.storage import is_outage
from speechboard.submissions.models import Arrival, PartialUpload

MAX_STORING = timedelta(minutes=15)  # After this, the process that was storing a file is taken for dead.
MAX_HOLD = timedelta(minutes=4)  # The command line waits five minutes for an answer.


@contextmanager
def arriving(phase: Phase, received_at: datetime) -> Iterator[None]:
    """After an outage the row stays, since the upload comes back with the same time."""
    arrival, _ = Arrival.objects.update_or_create(
        phase=phase, received_at=received_at, defaults={"tried_at": timezone.now()}
    )
    try:
        yield
    except BaseException as error:
        if not (is_outage(error) or is_database_outage(error)):
            arrival.delete()
        raise
    arrival.delete()


@contextmanager
def marked_on_disk(received_at: datetime) -> Iterator[None]:
    """Marks an upload whose last byte has come. Its phase may not be known yet, so every reveal waits for it."""
    with tempfile.NamedTemporaryFile(prefix=f"held-{received_at.timestamp():.6f}-", dir=settings.FILE_UPLOAD_TEMP_DIR):
        yield


def arriving_count(phase: Phase, by: datetime) -> int:
    """Looks at the stages in the order in which a file passes them, so that one which moves on is not missed."""
    marks = Path(settings.FILE_UPLOAD_TEMP_DIR).glob("held-*")
    oldest = timezone.now() - MAX_STORING
    times = {datetime.fromtimestamp(float(mark.name.split("-")[1]), UTC) for mark in marks}
    times = {moment for moment in times if oldest < moment <= by}
    parts = PartialUpload.objects.filter(phase=phase, team__isnull=False, finished=False)
    times |= {each.last_byte_at for each in parts if each.is_whole and each.last_byte_at <= by}
    stored = Arrival.objects.filter(phase=phase, tried_at__gt=oldest, received_at__lte=by)
    return len(times | set(stored.values_list("received_at", flat=True)))
