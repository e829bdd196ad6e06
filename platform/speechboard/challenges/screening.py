"""Keeping references out of released data.

Each data file is looked through for the lines of each reference, whichever of the two came first. One that holds
some is held back until an organizer confirms it, and one that holds a whole hidden reference cannot be confirmed.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.file_lines import hashed_lines
from speechboard.challenges.models import Challenge, DataFile, Setup
from speechboard.core.errors import Refused
from speechboard.core.storage import fetch, plain_name
from speechboard_scoring.messages import Message, joined, sentences, translated

FEWEST_LINES = 10  # fewer can agree by chance, as headers do, unless they are half of the reference
NAMES_KEPT = 3


@dataclass(frozen=True)
class Concern:
    id: str  # a confirmation holds for as long as this stays the same
    text: str
    is_final: bool = False


def references_for(data: DataFile) -> list[Setup]:
    """Of its challenge, and of the others that its uploader organizes. With more, it could probe a stranger's."""
    known = [data.challenge_id, *data.compared_with]  # so that what was found outlasts the uploader's rights
    challenges = Challenge.objects.filter(Q(pk__in=known) | Q(organizers=data.uploaded_by_id or 0))
    setups = Setup.objects.filter(phase__task__track__challenge__in=challenges.values("pk"))
    return list(setups.select_related("phase__task__track").defer("findings", "log", "metric_descriptions"))


def unscreened(data: DataFile, references: Sequence[Setup]) -> list[Setup]:
    lacking = {each.reference_sha256: each for each in references if each.reference_sha256 not in (data.matches or {})}
    return list(lacking.values())


def why_held(data: DataFile) -> str:
    """For organizers. Empty if the file may go to its audience."""
    if not data.file_key:
        return (
            _("It is being stored. If that never ends, upload it again.")
            if data.incoming
            else _("It has no content yet. Upload a file of this name.")
        )
    references = references_for(data)
    if found := open_concerns(data, references):
        return translated(sentences(*(concern.text for concern in found)))
    # A new reference does not stop the downloads of what teams have had already, unless it is then found there.
    if data.matches is None or (unscreened(data, references) and not data.was_downloaded):
        return _("It is being looked through for references.")
    return ""


def open_concerns(data: DataFile, references: Sequence[Setup]) -> list[Concern]:
    found = [Concern("unread", _unread_text(data.unread))] if data.unread else []
    concerns = [concern for setup in references if (concern := _concern(data, setup))]
    found += {concern.id: concern for concern in sorted(concerns, key=lambda concern: concern.is_final)}.values()
    # Deleting a phase, as to make it again, must not let its reference out.
    for sha256 in (data.matches or {}).keys() - {setup.reference_sha256 for setup in references}:
        if _is_notable(data, sha256) and not data.was_downloaded:
            found.append(
                Concern(f"gone-{sha256}", Message("It holds lines of a reference whose phase has been deleted."))
            )
    final = [concern for concern in found if concern.is_final]
    return final or [concern for concern in found if concern.id not in data.confirmed]


@transaction.atomic
def confirm(organizer: Viewer, data: DataFile, sha256: str, concern_id: str) -> None:
    """`sha256` is of the content that the organizer was told about."""
    data = DataFile.objects.select_for_update(no_key=True).get(pk=data.pk)
    if data.sha256 == sha256 and concern_id in data.confirmed:
        return
    concern = next((each for each in open_concerns(data, references_for(data)) if each.id == concern_id), None)
    if concern is None or concern.is_final or data.sha256 != sha256:
        raise Refused(_("The file or a reference has changed since this page was opened. Look at it again."))
    DataFile.objects.filter(pk=data.pk).update(confirmed=[*data.confirmed, concern.id])
    action = Message('Confirmed that "{name}" may be released.', name=data.name)
    audit(organizer, data.challenge, sentences(action, concern.text))


def screen(data: DataFile, references: Sequence[Setup]) -> None:
    with TemporaryDirectory(prefix="screen-", dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        lines = {each.reference_sha256: _lines_of(each, Path(folder)) for each in references}
        found: dict[str, set[int]] = {sha256: set() for sha256 in lines}
        places: dict[str, Counter[str]] = {sha256: Counter() for sha256 in lines}
        unread: list[str] = []
        for name, some in hashed_lines(fetch(data.file_key, Path(folder) / "data"), data.name):
            if some is None and len(unread) < NAMES_KEPT:
                unread.append(_printable(name))
            for sha256, wanted in lines.items():
                if some and (shared := (some & wanted) - found[sha256]):
                    found[sha256] |= shared
                    places[sha256][name] += len(shared)
    matches = {
        sha256: {
            "found": len(found[sha256]),
            "lines": len(lines[sha256]),
            "places": [_printable(name) for name, _ in places[sha256].most_common(NAMES_KEPT)],
        }
        for sha256 in lines
    }
    challenges = {*data.compared_with, *(each.phase.task.track.challenge_id for each in references)}
    DataFile.objects.filter(pk=data.pk, sha256=data.sha256).update(
        matches=(data.matches or {}) | matches, compared_with=sorted(challenges), unread=unread
    )


def _lines_of(setup: Setup, folder: Path) -> set[int]:
    path = fetch(setup.reference_key, folder / "reference")
    lines = {line for _, some in hashed_lines(path, setup.reference_name) for line in some or ()}
    path.unlink()
    return lines


def _is_notable(data: DataFile, sha256: str) -> bool:
    match = (data.matches or {}).get(sha256)
    return data.sha256 == sha256 or bool(match and match["found"] >= max(1, min(FEWEST_LINES, match["lines"] / 2)))


def _concern(data: DataFile, setup: Setup) -> Concern | None:
    phase, match = setup.phase, (data.matches or {}).get(setup.reference_sha256, {"found": 0, "lines": 0})
    is_same_file = data.sha256 == setup.reference_sha256
    found, lines = match["found"], match["lines"]
    if not _is_notable(data, setup.reference_sha256):
        return None
    is_whole = is_same_file or found == lines
    where = phase.path if phase.task.track.challenge_id == data.challenge_id else Message("another challenge")
    if setup.is_hidden:
        what = Message("the hidden reference of {phase}", phase=where)
    else:
        what = Message("the reference of {phase}", phase=where)
    if is_same_file:
        text = Message("It is {reference}.", reference=what)
    elif is_whole:
        text = Message("It holds all of {reference}, in {files}.", reference=what, files=joined(match["places"]))
    else:
        text = Message(
            "It holds {found:,} of the {lines:,} lines of {reference}, in {files}.",
            found=found,
            lines=lines,
            reference=what,
            files=joined(match["places"]),
        )
    if not setup.is_hidden:
        return Concern(f"open-{phase.pk}", text)
    is_in_use = setup.is_pending or setup.pk == phase.active_setup_id
    return Concern(f"hidden-{phase.pk}-{found}-{lines}", text, is_final=is_whole and is_in_use)


def _unread_text(names: Sequence[str]) -> str:
    return Message("{names} could not be looked into, so it may hold a reference.", names=joined(names))


def _printable(name: str) -> str:
    return "/".join(plain_name(part) for part in name.split("/") if part != ".")[-200:]
