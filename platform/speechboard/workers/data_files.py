"""The sweeper stores and screens data files. That can take an hour, which a scoring worker must not spend."""

import logging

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


def follow_data_files() -> None:
    references: dict[tuple[int | None, ...], list[Setup]] = {}
    # Teams may be waiting for a file that has an audience, so those come first.
    files = DataFile.objects.alias(is_unreleased=Q(audience=DataFile.Audience.NOBODY))
    for data in files.order_by("is_unreleased", "size"):
        source = data.challenge_id, data.uploaded_by_id, *data.compared_with
        if source not in references:
            references[source] = references_for(data)
        if cache.get(pause := f"data-fault/{data.pk}"):
            continue
        try:
            _follow(data, references[source])
        except DatabaseError:
            raise
        except Exception:  # One file must not hold up the others.
            logger.exception("The data file %s could not be prepared. It is tried again in a minute.", data.pk)
            cache.set(pause, True, PAUSE_AFTER_FAULT_SECONDS)


def _follow(data: DataFile, references: list[Setup]) -> None:
    # With several web machines, an upload lies on one of them.
    if data.incoming and incoming_path(data).exists():
        store_incoming(data)
    elif data.file_key and (data.coverage is None or unsearched(data, references)):
        search_file(data, unsearched(data, references_for(data)))
        if searched := DataFile.objects.filter(pk=data.pk).first():
            _tell_organizers(searched, references_for(searched))
    elif data.file_key:
        note_hidden(data, references)
        _tell_organizers(data, references)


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
