"""Files whose last byte has come, and that are not submissions yet. A reveal waits for them.

Each has a mark on the disk of its web machine, which needs no database, and then a row, which other machines can see.
The process that holds the file keeps a lock on the mark. The system releases that if the process is killed.
"""

import fcntl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from speechboard.challenges.models import Phase
from speechboard.core.database import is_database_outage
from speechboard.core.storage import is_outage
from speechboard.submissions.models import Arrival, PartialUpload

MAX_STORING = timedelta(minutes=15)  # After this, another machine that was storing a file is taken for lost.
MAX_HOLD = timedelta(minutes=4)  # The command line waits five minutes for an answer.
ANY_PHASE = "any"


class _Mark(NamedTuple):
    path: Path
    received_at: datetime
    target: str
    is_held: bool


@contextmanager
def arriving(phase: Phase, received_at: datetime) -> Iterator[None]:
    """After an outage the row stays, since the upload comes back with the same time."""
    with marked_on_disk(received_at, str(phase.pk)):
        arrival, _ = Arrival.objects.update_or_create(
            phase=phase, received_at=received_at, defaults={"tried_at": timezone.now()}
        )
        try:
            yield
        except BaseException as error:
            if not _is_outage(error):
                arrival.delete()
            raise
        arrival.delete()


@contextmanager
def marked_on_disk(received_at: datetime, target: str) -> Iterator[None]:
    """`target` is the id of a phase or of a resumable upload. With `ANY_PHASE`, every reveal waits."""
    with tempfile.NamedTemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR, delete=False) as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # It gets its name only once it is locked, or it would look abandoned.
        path = Path(file.name)
        path = path.rename(path.with_name(f"held-{received_at.timestamp():.6f}-{target}-{path.name}"))
        try:
            yield
        except BaseException as error:
            if not _is_outage(error):  # Otherwise it leads the sweeper to the row, should the upload not come back.
                path.unlink(missing_ok=True)
            raise
        path.unlink(missing_ok=True)


def arriving_count(phase: Phase, by: datetime) -> int:
    """Looks at the stages in the order in which a file passes them, so that one which moves on is not missed."""
    marks = [mark for mark in _marks() if mark.is_held]
    parts = PartialUpload.objects.filter(phase=phase, team__isnull=False, finished=False)
    targets = {ANY_PHASE, str(phase.pk), *(each.pk.hex for each in parts)}
    times = {mark.received_at for mark in marks if mark.target in targets}
    times |= {each.last_byte_at for each in parts if each.is_whole}
    stored = Arrival.objects.filter(phase=phase, tried_at__gt=timezone.now() - MAX_STORING)
    return sum(moment <= by for moment in times | set(stored.values_list("received_at", flat=True)))


def drop_abandoned_arrivals() -> None:
    """Their process was killed, or gave up in an outage. Their senders had no answer, or were told to send again."""
    marks = _marks()
    if abandoned := [mark for mark in marks if not mark.is_held]:
        parts = PartialUpload.objects.filter(team__isnull=False, finished=False)
        coming = {mark.received_at for mark in marks if mark.is_held}
        coming |= {each.last_byte_at for each in parts if each.is_whole}
        for mark in abandoned:
            if mark.received_at not in coming:
                Arrival.objects.filter(received_at=mark.received_at).delete()
                mark.path.unlink(missing_ok=True)


def _marks() -> list[_Mark]:
    marks = []
    for path in Path(settings.FILE_UPLOAD_TEMP_DIR).glob("held-*"):
        _, seconds, target, *_ = path.name.split("-")
        with suppress(FileNotFoundError):
            marks.append(_Mark(path, datetime.fromtimestamp(float(seconds), UTC), target, _is_locked(path)))
    return marks


def _is_locked(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _is_outage(error: BaseException) -> bool:
    return is_outage(error) or is_database_outage(error)
