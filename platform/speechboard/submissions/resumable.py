"""Uploads that arrive in pieces. The part on disk is the record of how much has come."""

import fcntl
import os
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from speechboard.accounts.models import User
from speechboard.challenges.audit import audit
from speechboard.challenges.models import Phase
from speechboard.challenges.setups import replace_reference
from speechboard.core.errors import Conflict, NotAllowed, OverLimit, Refused, TooLarge
from speechboard.core.storage import require_space
from speechboard.submissions.models import Arrival, PartialUpload
from speechboard.submissions.reveal import publish_if_ready
from speechboard.submissions.uploads import TOO_LARGE, admit, submit
from speechboard.teams.models import Team
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES

KEPT_FOR = timedelta(hours=24)
IDLE_AFTER = timedelta(minutes=5)
MAX_UNFINISHED = 5


def begin(
    user: User, phase: Phase | None, length: int, name: str, is_reference: bool, details: Mapping[str, Any]
) -> PartialUpload:
    """What would be refused at the end is refused here too, before gigabytes are sent."""
    if length > MAX_UPLOAD_BYTES:
        raise TooLarge(TOO_LARGE)
    require_space(length)
    team = None
    if is_reference and not (phase.challenge.is_organized_by(user) if phase else user.is_organizer):
        raise NotAllowed("Only an organizer can upload a reference.")
    if not is_reference:
        if phase is None:
            raise Refused('Name the phase in Upload-Metadata, under the key "phase".')
        team = admit(user, phase, timezone.now())
    with transaction.atomic():
        (Team if team else User).objects.select_for_update(no_key=True).get(pk=(team or user).pk)
        if unfinished_uploads(user, team).count() >= MAX_UNFINISHED:
            raise OverLimit(
                f"You have {MAX_UNFINISHED} unfinished uploads. Finish one by sending the same file again, "
                "or discard them on the upload page. Each is also dropped a day after its last byte."
            )
        upload = PartialUpload.objects.create(
            user=user, team=team, phase=phase, length=length, name=name, details=details
        )
    upload.path.parent.mkdir(exist_ok=True)
    upload.path.touch()
    return upload


def unfinished_uploads(user: User, team: Team | None) -> QuerySet[PartialUpload]:
    return PartialUpload.objects.filter(Q(team=team) if team else Q(user=user), finished=False)


def discardable_uploads(user: User, team: Team | None) -> list[PartialUpload]:
    """One's own, and those of teammates that are no longer running."""
    idle = timezone.now() - IDLE_AFTER
    return [each for each in unfinished_uploads(user, team) if each.user_id == user.pk or last_byte_at(each) < idle]


def append(upload: PartialUpload, offset: int, size: int, chunks: Iterable[bytes]) -> None:
    """Each piece is locked by itself, so a request whose connection died silently does not block the resumed one."""
    if offset + size > upload.length:
        raise TooLarge("More bytes were sent than Upload-Length announced.")
    require_space(size)
    with upload.path.open("r+b", buffering=0) as part:
        for chunk in chunks:
            with _locked(part):
                if part.seek(0, os.SEEK_END) != offset:
                    raise Conflict("Another request has continued this upload. Ask for its offset again.")
                while chunk:  # a disk that is nearly full takes only some of it
                    written = part.write(chunk)
                    offset, chunk = offset + written, chunk[written:]


def finish_if_whole(upload: PartialUpload) -> None:
    """Safe to repeat: any later request completes what a killed process left between the last byte and the receipt."""
    if upload.finished or upload.offset < upload.length or upload.phase is None:
        return
    try:
        with upload.path.open("rb") as part, _locked(part):
            upload.refresh_from_db()
            if not upload.finished:
                _hand_over(upload, upload.phase)
    except FileNotFoundError:
        upload.refresh_from_db()
    upload.path.unlink(missing_ok=True)


def waiting_reference(identifier: str) -> PartialUpload | None:
    """One that was sent without a phase, for the admin's form to name. Only its sender knows its id."""
    with suppress(ValueError, FileNotFoundError, PartialUpload.DoesNotExist):
        upload = PartialUpload.objects.get(pk=uuid.UUID(identifier), phase=None)
        return upload if upload.offset == upload.length else None
    return None


@contextmanager
def whole_file(upload: PartialUpload) -> Iterator[File]:
    """Storage may move this file away. It is a second link, so the part stays until the upload is recorded."""
    link = Path(settings.FILE_UPLOAD_TEMP_DIR) / uuid.uuid4().hex
    link.hardlink_to(upload.path)
    try:
        with link.open("rb") as content:
            yield _Movable(content, upload.name)
    finally:
        link.unlink(missing_ok=True)


def discard(upload: PartialUpload) -> None:
    upload.path.unlink(missing_ok=True)
    upload.delete()


def clean_up() -> None:
    """Drop what was abandoned: unfinished uploads, and the scratch files of processes that were killed."""
    cutoff = timezone.now() - KEPT_FOR
    for upload in PartialUpload.objects.filter(created_at__lt=cutoff):
        if last_byte_at(upload) < cutoff:
            discard(upload)
    Arrival.objects.filter(tried_at__lt=cutoff).delete()
    oldest = time.time() - KEPT_FOR.total_seconds() - settings.MODEL_JOB_SECONDS
    for path in [*Path(settings.FILE_UPLOAD_TEMP_DIR).iterdir(), *(settings.DATA_DIR / "parts").glob("*")]:
        with suppress(FileNotFoundError):
            if path.stat().st_ctime < oldest:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def last_byte_at(upload: PartialUpload) -> datetime:
    try:
        return datetime.fromtimestamp(upload.path.stat().st_mtime, UTC)
    except FileNotFoundError:
        return upload.created_at


def _hand_over(upload: PartialUpload, phase: Phase) -> None:
    received_at = last_byte_at(upload)
    publish_if_ready(phase)
    if phase.is_revealed and timezone.now() - received_at > IDLE_AFTER:
        received_at = timezone.now()  # or a team could choose what to hand in with the final scores in view
    try:
        with whole_file(upload) as file:
            if upload.team_id:
                upload.submission = submit(upload.user, phase, file, received_at=received_at, **upload.details)
            else:
                audit(upload.user, phase.challenge, f"Uploaded the reference of {replace_reference(phase, file)}.")
    except (NotAllowed, OverLimit):
        discard(upload)
        raise
    upload.finished = True
    upload.save()


class _Movable(File):
    def temporary_file_path(self) -> str:
        return self.file.name if self.file else ""


@contextmanager
def _locked(file: IO[bytes]) -> Iterator[None]:
    fcntl.flock(file, fcntl.LOCK_EX)
    try:
        yield
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)
