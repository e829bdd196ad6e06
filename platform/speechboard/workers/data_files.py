"""The sweeper stores and screens data files. That can take an hour, which a scoring worker must not spend."""

import logging

from django.core.cache import cache
from django.db import Error as DatabaseError
from django.urls import reverse
from django.utils.translation import gettext_lazy

from speechboard.challenges.data_files import incoming_path, store_incoming
from speechboard.challenges.models import DataFile, Setup
from speechboard.challenges.screening import open_concerns, references_for, screen, unscreened
from speechboard.teams.mail import notify_organizers
from speechboard_scoring.messages import Message, lines

logger = logging.getLogger(__name__)

PAUSE_AFTER_FAULT_SECONDS = 60


def follow_data_files() -> None:
    references: dict[tuple[int | None, ...], list[Setup]] = {}
    for data in DataFile.objects.order_by("size"):
        source = data.challenge_id, data.uploaded_by_id, *data.compared_with
        if source not in references:
            references[source] = references_for(data)
        # With several web machines, an upload lies on one of them.
        is_here = bool(data.incoming) and incoming_path(data).exists()
        is_due = data.file_key and (data.matches is None or unscreened(data, references[source]))
        if not (is_here or is_due) or cache.get(pause := f"data-fault/{data.pk}"):
            continue
        try:
            store_incoming(data) if is_here else _screen(data)
        except DatabaseError:
            raise
        except Exception:  # one file must not hold up the others
            logger.exception("The data file %s could not be prepared. It is tried again in a minute.", data.pk)
            cache.set(pause, True, PAUSE_AFTER_FAULT_SECONDS)


def _screen(data: DataFile) -> None:
    references = references_for(data)
    screen(data, unscreened(data, references))
    screened = DataFile.objects.filter(pk=data.pk).exclude(audience=DataFile.Audience.NOBODY).first()
    if screened and (concerns := open_concerns(screened, references)):
        first = Message('"{file}" is held back from teams until you look at it.', file=data)
        text = lines([first, *(each.text for each in concerns)])
        path = reverse("admin:challenges_datafile_change", args=[data.pk])
        notify_organizers(data.challenge, gettext_lazy("A data file is held back"), text, path)
