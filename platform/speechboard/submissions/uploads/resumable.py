"""Uploads that arrive in pieces. The part on disk is the record of how much has come."""

import fcntl
import logging
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from typing import IO, Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from speechboard.accounts.models import User
from speechboard.accounts.throttle import throttle
from speechboard.challenges.audit import audit
from speechboard.challenges.data_files import MAX_DATA_BYTES, receive
from speechboard.challenges.models import Challenge, Phase
from speechboard.challenges.replies import Given
from speechboard.challenges.setups import replace_reference
from speechboard.core.errors import Conflict, NotAllowed, OverLimit, Refused, TooLarge
from speechboard.core.languages import as_written
from speechboard.core.storage import movable, require_space
from speechboard.submissions.models import Arrival, PartialUpload
from speechboard.submissions.uploads.declarations import read_declarations
from speechboard.submissions.uploads.submitting import TOO_LARGE, admit, submit
from speechboard.teams.models import Team
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.sizes import format_size

logger = logging.getLogger(__name__)

KEPT_FOR = timedelta(hours=24)
IDLE_AFTER = timedelta(minutes=5)
LEFT_AFTER = timedelta(seconds=3)
MAX_UNFINISHED = 5
CANCELS_AN_HOUR = 120


def begin(
    user: User,
    phase: Phase | None,
    length: int,
    name: str,
    is_reference: bool,
    details: Mapping[str, Any],
    declarations: Given | None = None,
    now: datetime | None = None,
    upload_id: uuid.UUID | None = None,
) -> PartialUpload:
    """What would be refused at the end is refused here too, before gigabytes are sent."""
    if length > MAX_UPLOAD_BYTES:
        raise TooLarge(TOO_LARGE)
    require_space(length)
    team = None
    if is_reference and not (phase.challenge.is_organized_by(user) if phase else user.is_organizer):
        raise NotAllowed(_("Only an organizer can upload a reference."))
    if not is_reference:
        if phase is None:
            raise Refused(_('Name the phase in Upload-Metadata, under the key "phase".'))
        team = admit(user, phase, now or timezone.now())
        declared = read_declarations(team, declarations or {}, check_only=details.get("check_only", False))
        details = {**details, "declared": declared}
    return _create(user, team, upload_id, phase=phase, length=length, name=name, details=details)


def begin_data(
    user: User, challenge: Challenge, length: int, name: str, upload_id: uuid.UUID | None = None
) -> PartialUpload:
    if not challenge.is_organized_by(user):
        raise NotAllowed(_("Only an organizer can upload data."))
    if length > MAX_DATA_BYTES:
        raise TooLarge(_("A data file may have {limit} at most. Split it.").format(limit=format_size(MAX_DATA_BYTES)))
    require_space(length)
    return _create(user, None, upload_id, challenge=challenge, length=length, name=name, details={})


def _create(user: User, team: Team | None, upload_id: uuid.UUID | None, **fields: Any) -> PartialUpload:
    with transaction.atomic():
        (Team if team else User).objects.select_for_update(no_key=True).get(pk=(team or user).pk)
        # The set-up page sends the references of all its phases before it is saved.
        if sum(not _awaits_form(each) for each in unfinished_uploads(user, team)) >= MAX_UNFINISHED:
            raise OverLimit(
                _(
                    "You have {limit} unfinished uploads. Finish one by sending the same file again, or discard them "
                    "on the upload page. Each is also dropped a day after its last byte."
                ).format(limit=MAX_UNFINISHED)
            )
        values = {"user": user, "team": team, **fields}
        upload, is_new = PartialUpload.objects.get_or_create(pk=upload_id or uuid.uuid4(), defaults=values)
        if not is_new:
            raise Refused(_("An upload with this id was cancelled, or exists already."))
    upload.path.parent.mkdir(exist_ok=True)
    upload.path.touch()
    return upload


def unfinished_uploads(user: User, team: Team | None) -> QuerySet[PartialUpload]:
    return PartialUpload.objects.filter(Q(team=team) if team else Q(user=user), finished=False)


def discardable_uploads(user: User, team: Team | None) -> list[PartialUpload]:
    """Returns the user's own, and those of teammates that are no longer running."""
    idle = timezone.now() - IDLE_AFTER
    return [each for each in unfinished_uploads(user, team) if each.user_id == user.pk or each.last_byte_at < idle]


def append(
    upload: PartialUpload,
    offset: int,
    size: int,
    chunks: Iterable[bytes],
    came_at: Callable[[], datetime | None] = timezone.now,
) -> None:
    """Each piece is locked by itself, so a request whose connection died silently does not block the resumed one.

    Bytes may have waited on the way here. `came_at` tells when the last of them came, once it has.
    """
    if offset + size > upload.length:
        raise TooLarge(_("More bytes were sent than Upload-Length announced."))
    require_space(size)
    with upload.path.open("r+b", buffering=0) as part:
        for chunk in chunks:
            with _locked(part):
                if part.seek(0, os.SEEK_END) != offset:
                    raise Conflict(_("Another request has continued this upload. Ask for its offset again."))
                while chunk:  # A disk that is nearly full takes only some of it.
                    written = part.write(chunk)
                    offset, chunk = offset + written, chunk[written:]
                if moment := came_at():
                    os.utime(part.fileno(), (moment.timestamp(),) * 2)


def finish_if_whole(upload: PartialUpload) -> None:
    """This is safe to repeat, so a later request completes what a killed process left after the last byte."""
    if upload.finished or upload.offset < upload.length or not (upload.phase or upload.challenge):
        return
    try:
        with upload.path.open("rb") as part, _locked(part):
            upload.refresh_from_db()
            if not upload.finished:
                _hand_over(upload)
    except FileNotFoundError:
        upload.refresh_from_db()
    upload.path.unlink(missing_ok=True)


def finish_left_uploads() -> None:
    """Submits what an outage or a killed process left whole, in case its sender never asks again."""
    for upload in PartialUpload.objects.filter(finished=False, team__isnull=False):
        if upload.is_whole and timezone.now() - upload.last_byte_at > LEFT_AFTER:
            try:
                finish_if_whole(upload)
            except (Refused, PartialUpload.DoesNotExist) as refusal:
                logger.info("An upload of team %s was refused: %s", upload.team_id, refusal)
                PartialUpload.objects.filter(pk=upload.pk).delete()
                upload.path.unlink(missing_ok=True)


def waiting_reference(identifier: str) -> PartialUpload | None:
    """Returns a reference that was sent without a phase, for the admin's form. Only its sender knows its id."""
    with suppress(ValueError, PartialUpload.DoesNotExist):
        upload = PartialUpload.objects.get(pk=uuid.UUID(identifier))
        return upload if _awaits_form(upload) else None
    return None


def _awaits_form(upload: PartialUpload) -> bool:
    return not (upload.phase_id or upload.challenge_id or upload.finished) and upload.is_whole


def own_upload(user: User, upload_id: uuid.UUID) -> PartialUpload | None:
    """Leaves out the rows of `cancel`, which only keep an id from being used."""
    uploads = PartialUpload.objects.exclude(finished=True, phase=None, challenge=None)
    return uploads.filter(pk=upload_id, user=user).first()


def cancel(user: User, upload_id: uuid.UUID) -> PartialUpload | None:
    """Returns the upload if it is too late, which is once its last byte has arrived."""
    if upload := own_upload(user, upload_id):
        return None if _discard_unless_due(upload) else upload
    # The request that begins it may still be on its way, with the whole file.
    throttle(f"cancel/{user.pk}", CANCELS_AN_HOUR, 60, _("Too many cancelled uploads."))
    closed = {"user": user, "length": 0, "details": {}, "finished": True}
    is_new = PartialUpload.objects.get_or_create(pk=upload_id, defaults=closed)[1]
    return cancel(user, upload_id) if not is_new and own_upload(user, upload_id) else None


def _discard_unless_due(upload: PartialUpload) -> bool:
    """Under the part's lock, no byte is added and no submission is made between the look and the removal."""
    with ExitStack() as stack:
        with suppress(FileNotFoundError):
            stack.enter_context(_locked(stack.enter_context(upload.path.open("rb"))))
        upload.refresh_from_db()
        if upload.is_whole and not _awaits_form(upload):
            return False
        discard(upload)
    return True


def discard(upload: PartialUpload) -> None:
    upload.path.unlink(missing_ok=True)
    upload.delete()


def drop_abandoned_uploads() -> None:
    cutoff = timezone.now() - KEPT_FOR
    for upload in PartialUpload.objects.filter(created_at__lt=cutoff):
        if upload.last_byte_at < cutoff:
            discard(upload)
    Arrival.objects.filter(tried_at__lt=cutoff).delete()


def _hand_over(upload: PartialUpload) -> None:
    if upload.phase:
        _hand_to_phase(upload, upload.phase)
    elif upload.challenge:
        receive(upload.user, upload.challenge, upload.name, upload.path)
    upload.finished = True
    upload.save()


def _hand_to_phase(upload: PartialUpload, phase: Phase) -> None:
    received_at = upload.last_byte_at
    if phase.is_revealed and timezone.now() - received_at > IDLE_AFTER:
        received_at = timezone.now()  # Otherwise a team could choose its file with the final scores in view.
    try:
        with movable(upload.path, upload.name) as file:
            if upload.team_id:
                details = {"declared": []} | upload.details
                upload.submission = submit(upload.user, phase, file, received_at=received_at, **details)
            else:
                setup = as_written(replace_reference(phase, file, upload.user))
                audit(upload.user, phase.challenge, Message("Uploaded the reference of {setup}.", setup=setup))
    except (NotAllowed, OverLimit):
        discard(upload)
        raise


@contextmanager
def _locked(file: IO[bytes]) -> Iterator[None]:
    fcntl.flock(file, fcntl.LOCK_EX)
    try:
        yield
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)
