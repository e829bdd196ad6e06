"""The sweeper stores and screens data files. That can take an hour, which a scoring worker must not spend."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise

from django.core.cache import cache
from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy

from speechboard.challenges.data_files import incoming_path, store_incoming
from speechboard.challenges.models import DataFile, Setup
from speechboard.challenges.screening import open_concerns
from speechboard.challenges.searching import note_hidden, references_for, search_file, unsearched
from speechboard.teams.mail import notify_organizers
from speechboard_scoring.messages import Message, lines

logger = logging.getLogger(__name__)

PAUSE_AFTER_FAULT_SECONDS = 60
# The sweeper has a thread for each, so that a file waits only for files of about its own size.
SIZE_CLASSES = [range(start, end) for start, end in pairwise([0, 1 << 20, 100 << 20, 10 << 30, 2**63])]


def follow_data_files(sizes: range = range(2**63)) -> None:
    """After each file that took work, it looks again, since a smaller one may have come meanwhile."""
    while _prepare_next(sizes):
        pass
    for data, references in _files(sizes):
        if data.file_key:
            with _pausing_on_fault(data):
                note_hidden(data, references)
                _tell_organizers(data, references)


def _prepare_next(sizes: range) -> bool:
    for data, references in _files(sizes):
        if _incoming_size(data) is not None:
            with _pausing_on_fault(data):
                store_incoming(data)
            return True
        if data.file_key and (data.coverage is None or unsearched(data, references)):
            with _pausing_on_fault(data):
                search_file(data, unsearched(data, references))
                if searched := DataFile.objects.filter(pk=data.pk).first():
                    _tell_organizers(searched, references_for(searched))
            return True
    return False


def _files(sizes: range) -> Iterator[tuple[DataFile, list[Setup]]]:
    """Teams may be waiting for a file that has an audience, so those come first, and then the smallest."""
    references: dict[tuple[int | None, ...], list[Setup]] = {}
    sized = [
        (data, _size(data))
        for data in DataFile.objects.filter(~Q(incoming="") | Q(size__range=(sizes.start, sizes.stop - 1)))
    ]
    for data, size in sorted(sized, key=lambda each: (each[0].audience == DataFile.Audience.NOBODY, each[1])):
        if size in sizes and not cache.get(_pause_key(data)):
            source = data.challenge_id, data.uploaded_by_id, *data.compared_with
            if source not in references:
                references[source] = references_for(data)
            yield data, references[source]


def _size(data: DataFile) -> int:
    incoming = _incoming_size(data)
    return data.size if incoming is None else incoming


def _incoming_size(data: DataFile) -> int | None:
    """Returns None unless an upload waits here. With several web machines, it lies on one of them."""
    with suppress(FileNotFoundError):
        return incoming_path(data).stat().st_size if data.incoming else None
    return None


@contextmanager
def _pausing_on_fault(data: DataFile) -> Iterator[None]:
    try:
        yield
    except DatabaseError:
        raise
    except Exception:  # One file must not hold up the others.
        logger.exception("The data file %s could not be prepared. It is tried again in a minute.", data.pk)
        cache.set(_pause_key(data), True, PAUSE_AFTER_FAULT_SECONDS)


def _pause_key(data: DataFile) -> str:
    """A new upload does not wait out the fault of the content that it replaces."""
    return f"data-fault/{data.pk}/{data.incoming or data.sha256}"


def _tell_organizers(data: DataFile, references: list[Setup]) -> None:
    """Organizers get one mail for each reason why a file that has an audience is held back."""
    concerns = open_concerns(data, references)
    new = [each.id for each in concerns if each.id not in data.mailed]
    if not new or data.audience == DataFile.Audience.NOBODY:
        return
    first = Message('"{file}" is held back from teams until you look at it.', file=data)
    text = lines([first, *(each.text for each in concerns)])
    path = reverse("admin:challenges_datafile_change", args=[data.pk])
    with transaction.atomic():
        # Of several sweepers, only one finds the row as it was.
        unchanged = DataFile.objects.filter(pk=data.pk, sha256=data.sha256, mailed=data.mailed)
        if unchanged.update(mailed=[*data.mailed, *new]):
            notify_organizers(data.challenge, gettext_lazy("A data file is held back"), text, path)
