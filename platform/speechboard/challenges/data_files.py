"""Giving a data file its content. Hashing and storing many gigabytes is left to the sweeper."""

import uuid
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.utils.translation import gettext as _

from speechboard.accounts.models import User
from speechboard.challenges.audit import audit
from speechboard.challenges.models import Challenge, DataFile
from speechboard.challenges.orphans import schedule_deletion
from speechboard.core.storage import movable, store
from speechboard_scoring.messages import Message

MAX_DATA_BYTES = 1 << 40


def incoming_path(data: DataFile) -> Path:
    """The file lies among the unfinished uploads, so it is dropped like them if it is abandoned."""
    return settings.PARTS_DIR / data.incoming


@transaction.atomic
def receive(organizer: User, challenge: Challenge, name: str, path: Path) -> DataFile:
    """A new file is released to nobody. An old file of the same name is served until the new one is stored."""
    challenge.lock()
    data = challenge.data_files.get_or_create(name=name)[0]
    data.incoming, data.uploaded_by = uuid.uuid4().hex, organizer
    incoming_path(data).hardlink_to(path)
    data.save(update_fields=["incoming", "uploaded_by"])
    audit(organizer, challenge, Message('Uploaded the data file "{name}".', name=name))
    return data


def store_incoming(data: DataFile) -> None:
    path = incoming_path(data)
    with movable(path, data.name) as file:
        set_content(data, file)
    path.unlink(missing_ok=True)


def set_content(data: DataFile, file: File) -> None:
    """Nothing happens if the row is gone, or a later upload has come meanwhile."""
    stored = store("data", file)
    with transaction.atomic():
        rows = DataFile.objects.select_for_update(no_key=True).filter(pk=data.pk, incoming=data.incoming)
        present = rows.first()
        if present is None:
            schedule_deletion([stored.key])
            return
        schedule_deletion([present.file_key])
        rows.update(incoming="", file_key=stored.key, size=stored.size, sha256=stored.sha256)
        if present.sha256 != stored.sha256:
            DataFile.objects.filter(pk=data.pk).update(
                matches=None, coverage=None, confirmed=[], mailed=[], was_downloaded=False
            )


def why_not_released(audience: str | None, *chosen: object) -> str:
    """`chosen` are the track and the date that have just been given. Those that were stored earlier may stay."""
    if audience == DataFile.Audience.NOBODY and any(chosen):
        return _("A track or a date alone releases nothing. Choose who gets this file.")
    return ""
