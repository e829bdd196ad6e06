"""Searching a data file for the answers of references, and what is stored of that."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.db.models import Q

from speechboard.challenges.models import Challenge, DataFile, Setup
from speechboard.core.storage import fetch, plain_name
from speechboard_scoring.options import UsageError
from speechboard_scoring.screening.references import Reading, line_answers, parsed_answers
from speechboard_scoring.screening.search import Match, search


@dataclass(frozen=True)
class Comparison:
    """Compares a data file with one reference, as one task reads that under one set of options."""

    sha256: str  # This is the reference's hash.
    match: Match
    is_parsed: bool  # If not, the task could not read the reference, and its lines were searched for.
    was_hidden: bool  # The reference has been hidden at some time since the search. This outlasts the phase.

    @staticmethod
    def from_stored(stored: dict[str, Any]) -> "Comparison":
        return Comparison(stored["sha256"], Match(**stored["match"]), stored["is_parsed"], stored["was_hidden"])


def references_for(data: DataFile) -> list[Setup]:
    """Returns the setups of its challenge and of its uploader's. Any more would let a file probe a stranger's."""
    known = [data.challenge_id, *data.compared_with]  # What was found must outlast the uploader's rights.
    challenges = Challenge.objects.filter(Q(pk__in=known) | Q(organizers=data.uploaded_by_id or 0))
    setups = Setup.objects.filter(phase__task__track__challenge__in=challenges.values("pk"))
    return list(setups.select_related("phase__task__track").defer("findings", "log", "metric_descriptions"))


def comparisons(data: DataFile) -> list[Comparison]:
    return [Comparison.from_stored(stored) for stored in (data.matches or {}).values()]


def comparison_with(data: DataFile, setup: Setup) -> Comparison | None:
    """Until the search under a setup's new options has ended, the closest one under other options stands for it."""
    if data.coverage is None:
        return None
    if stored := (data.matches or {}).get(_key(setup)):
        return Comparison.from_stored(stored)
    earlier = [each for each in comparisons(data) if each.sha256 == setup.reference_sha256 and each.is_parsed]
    return max(earlier, key=lambda each: each.match.found, default=None)


def unsearched(data: DataFile, references: Sequence[Setup]) -> list[Setup]:
    return [setup for setup in references if _key(setup) not in (data.matches or {})]


def search_file(data: DataFile, references: Sequence[Setup]) -> None:
    setups = {_key(setup): setup for setup in references}
    with TemporaryDirectory(prefix="screen-", dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        scratch = Path(folder)
        answers = {key: _answers(setup, scratch) for key, setup in setups.items()}
        readings = {key: own for key, (own, _) in answers.items()}
        found, coverage = search(fetch(data.file_key, scratch / "data"), data.name, readings, scratch)
    # Release 0.2.0 stored its findings under the reference's hash. Those of deleted references are kept.
    renewed = {setup.reference_sha256 for setup in references}
    matches = {key: stored for key, stored in (data.matches or {}).items() if key not in renewed}
    hidden = {_key(setup) for setup in references if setup.is_hidden}
    for key, match in found.items():
        printable = replace(match, places=[_printable(name) for name in match.places])
        matches[key] = asdict(Comparison(setups[key].reference_sha256, printable, answers[key][1], key in hidden))
    coverage.examples = [(_printable(name), reason) for name, reason in coverage.examples]
    challenges = {*data.compared_with, *(each.phase.task.track.challenge_id for each in references)}
    DataFile.objects.filter(pk=data.pk, sha256=data.sha256).update(
        matches=matches, compared_with=sorted(challenges), coverage=asdict(coverage)
    )


def note_hidden(data: DataFile, references: Sequence[Setup]) -> None:
    """Marks the references whose phases have turned hidden since the search."""
    matches = data.matches or {}
    hidden = {_key(setup) for setup in references if setup.is_hidden}
    if turned := {
        key: each | {"was_hidden": True} for key, each in matches.items() if key in hidden and not each["was_hidden"]
    }:
        DataFile.objects.filter(pk=data.pk, sha256=data.sha256).update(matches=matches | turned)


def _key(setup: Setup) -> str:
    """The task and its options decide which answers a file gives."""
    parts = [setup.reference_sha256, setup.reference_name, setup.phase.task.kind, setup.options]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _answers(setup: Setup, scratch: Path) -> tuple[list[Reading], bool]:
    """Returns the readings of the reference, and whether the task could parse it."""
    path = fetch(setup.reference_key, scratch / "reference" / plain_name(setup.reference_name))
    task = setup.phase.task
    try:
        # Only its program knows the format of such a reference.
        readings = [] if task.takes_program else parsed_answers(task.scorer, setup.parse_options(), path, scratch)
    except UsageError:
        readings = []
    answers = (readings, True) if readings else ([line_answers(path, scratch)], False)
    path.unlink()
    return answers


def _printable(name: str) -> str:
    return "/".join(plain_name(part) for part in name.split("/") if part != ".")[-200:]
