"""Keeping references out of released data: whether a file is held back, and an organizer's decision on that.

`challenges.searching` finds what a file holds of each reference, whichever of the two came first. Whether that
reference is hidden is asked anew each time, so a phase that turns hidden takes its file back at once.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.models import DataFile, Setup
from speechboard.challenges.searching import Comparison, comparison_with, comparisons, references_for
from speechboard.core.errors import Refused
from speechboard.core.jobs import Status
from speechboard_scoring.messages import Message, counted, joined, sentences, translated


@dataclass(frozen=True)
class Concern:
    id: str  # A confirmation holds for as long as this stays the same.
    text: str
    is_final: bool = False


def why_held(data: DataFile) -> str:
    """Returns the reason for organizers, which is empty if the file may go to its audience."""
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
    is_waiting = any(setup.is_hidden and comparison_with(data, setup) is None for setup in references)
    if data.coverage is None or (is_waiting and not data.was_downloaded):
        return _("It is being looked through for references.")
    return ""


def open_concerns(data: DataFile, references: Sequence[Setup]) -> list[Concern]:
    found = [concern for setup in references if (concern := _concern(data, setup))]
    if data.coverage and data.coverage["unread"]:
        unread = [data.coverage["unread"], [name for name, _reason in data.coverage["examples"]]]
        digest = hashlib.sha256(json.dumps(unread).encode()).hexdigest()[:16]
        found.append(Concern(f"unread-{digest}", not_compared_text(data)))
    # Deleting a phase, as to make it again, must not let its reference out.
    present = {setup.reference_sha256 for setup in references}
    if not (data.was_downloaded and data.confirmed):
        found += [
            Concern(f"gone-{each.sha256}", Message("It holds answers of a reference whose phase has been deleted."))
            for each in comparisons(data)
            if each.sha256 not in present and each.was_hidden and (each.match.is_notable or each.sha256 == data.sha256)
        ]
    undecided = [each for each in found if each.is_final] or [each for each in found if each.id not in data.confirmed]
    return list({concern.id: concern for concern in undecided}.values())


@transaction.atomic
def confirm(organizer: Viewer, data: DataFile, sha256: str, concern_id: str) -> None:
    """`sha256` is the hash of the content that the organizer was told about."""
    data = DataFile.objects.select_for_update(no_key=True).get(pk=data.pk)
    if data.sha256 == sha256 and concern_id in data.confirmed:
        return
    concern = next((each for each in open_concerns(data, references_for(data)) if each.id == concern_id), None)
    if concern is None or concern.is_final or data.sha256 != sha256:
        raise Refused(_("The file or a reference has changed since this page was opened. Look at it again."))
    DataFile.objects.filter(pk=data.pk).update(confirmed=[*data.confirmed, concern.id])
    action = Message('Confirmed that "{name}" may be released.', name=data.name)
    audit(organizer, data.challenge, sentences(action, concern.text))


def not_compared_text(data: DataFile) -> str:
    reasons = {
        "format": Message("not text in UTF-8 or UTF-16, or in an unknown format"),
        "damaged": Message("damaged or encrypted"),
        "limit": Message("too large, or nested too deeply"),
    }
    count, examples = data.coverage["unread"], data.coverage["examples"]
    named = [Message("{name} ({reason})", name=name, reason=reasons[reason]) for name, reason in examples]
    return counted(
        "{count} file could not be compared, so it may hold a reference: {files}.",
        "{count} files could not be compared, so they may hold a reference: {files}.",
        count,
        files=joined([*named, "…" * (count > len(named))]),
    )


def is_in_use(setup: Setup) -> bool:
    return setup.pk == setup.phase.active_setup_id or (setup.is_pending and not setup.is_faulty)


def is_of_own_challenge(data: DataFile, setup: Setup) -> bool:
    return setup.phase.task.track.challenge_id == data.challenge_id


def _concern(data: DataFile, setup: Setup) -> Concern | None:
    is_own, phase = is_of_own_challenge(data, setup), setup.phase
    if is_own and not setup.is_hidden and data.audience != DataFile.Audience.EVERYONE:
        return None  # Teams see this reference anyway, and visitors do not get the file.
    where = phase.path if is_own else Message("another challenge")
    if setup.is_hidden:
        what = Message("the hidden reference of {phase}", phase=where)
    else:
        what = Message("the reference of {phase}", phase=where)
    comparison = comparison_with(data, setup)
    if data.sha256 == setup.reference_sha256:
        text, extent = Message("It is {reference}.", reference=what), "same"
        is_whole = not phase.task.scorer.reference_is_given
    elif comparison and comparison.match.is_notable:
        match = comparison.match
        text, extent, is_whole = _found_text(comparison, what), f"{match.found}-{match.total}", match.is_whole
    elif comparison and not comparison.is_parsed and setup.is_hidden and is_in_use(setup):
        if setup.program_key:
            # No program's reference can be read, so asking here would stop downloads in every other challenge.
            if data.was_downloaded or not is_own:
                return None
        elif setup.status != Status.CHECKED:
            return None  # Its check will refuse it.
        text = Message("It could not be compared with {reference}, whose answers cannot be read.", reference=what)
        return Concern(f"unparsed-{setup.reference_sha256}", text)
    else:
        return None
    if not setup.is_hidden:
        return Concern(f"open-{phase.pk}", text)
    return Concern(f"hidden-{phase.pk}-{extent}", text, is_final=is_whole and is_in_use(setup))


def _found_text(comparison: Comparison, reference: str) -> Message:
    match = comparison.match
    files = joined(match.places)
    if match.is_whole:
        return Message("It holds all of {reference}, in {files}.", reference=reference, files=files)
    values = {"found": match.found, "total": match.total, "reference": reference, "files": files}
    if match.is_times_alone:
        return Message("It holds the times of {found:,} of the {total:,} turns of {reference}, in {files}.", **values)
    return Message("It holds {found:,} of the {total:,} answers of {reference}, in {files}.", **values)
