"""The pack of a listening test: the counted submissions' clips for a sample of items, under names that tell nothing."""

import hashlib
import secrets
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from django.db import transaction
from django.utils.translation import gettext as _

from speechboard.challenges.audit import audit
from speechboard.challenges.models import Phase
from speechboard.core.errors import Refused
from speechboard.core.jobs import Status
from speechboard.core.languages import as_written
from speechboard.display.rows import BASELINE, COUNTED
from speechboard.results.boards.counting import roles
from speechboard.results.visibility import Access
from speechboard.submissions.contest.reveal import awaited_count, extended_teams
from speechboard.submissions.evaluations import details
from speechboard.submissions.models import Evaluation, PackedClip, RatingPack
from speechboard.submissions.ratings.names import clip_name, item_name
from speechboard_scoring.audio.encoding import levelled_wav
from speechboard_scoring.messages import Message
from speechboard_scoring.printing.spreadsheet import csv_file
from speechboard_scoring.task import plain_cells

MAX_ITEMS, MAX_CLIPS = 5000, 50_000


def why_no_pack(phase: Phase) -> str:
    """Returns the reason while it is not certain which submissions count."""
    if phase.state != "closed" or extended_teams(phase):
        return _("A pack can be made once the phase's deadline and every extension have passed.")
    if count := awaited_count(phase):
        problem = _(
            "{count} upload(s) that came in time are not scored yet. Wait for them, or retry or void any that failed."
        )
        return problem.format(count=count)
    return "" if to_be_rated(phase) else _("No submission counts in this phase, so there is nothing to rate.")


def to_be_rated(phase: Phase) -> list[Evaluation]:
    wanted = [pk for pk, role in roles(phase, phase.active_setup).items() if role in (COUNTED, BASELINE)]
    return list(Evaluation.objects.filter(pk__in=wanted).select_related("setup", "submission__team"))


def make_pack(access: Access, item_count: int, seed: str, has_references: bool) -> RatingPack:
    """The same seed gives the same items, and a larger sample holds a smaller one. A clip keeps its name."""
    phase = access.phase
    if refusal := why_no_pack(phase):
        raise Refused(refusal)
    scorer, evaluations = phase.task.scorer, to_be_rated(phase)
    items = [row["item"] for _place, row in _rows(access, evaluations[0])]
    sample = set(sorted(items, key=lambda item: hashlib.sha256(f"{seed}/{item}".encode()).digest())[:item_count])
    if len(sample) * len(evaluations) > MAX_CLIPS:
        raise Refused(_("A pack holds at most {limit} clips. Choose fewer items.").format(limit=f"{MAX_CLIPS:,}"))
    answered = [
        (each.submission_id, row["item"], scorer.stimulus(row).is_answered)
        for each in evaluations
        for _place, row in _rows(access, each, sample)
    ]
    with transaction.atomic():
        phase.challenge.lock()
        earlier = list(phase.rating_packs.all())
        secret = earlier[0].secret if earlier else secrets.token_hex(32)
        # The order of the names is the shuffle.
        entries = sorted([clip_name(secret, *clip[:2]), *clip] for clip in answered)
        if same := [each for each in earlier if (each.entries, each.has_references) == (entries, has_references)]:
            return same[0]
        pack = phase.rating_packs.create(seed=seed, has_references=has_references, secret=secret, entries=entries)
        action = Message(
            "Made pack {number} of {phase}, with {items:,} items of {systems:,} systems.",
            number=pack.pk,
            phase=as_written(phase),
            items=len(sample),
            systems=len(evaluations),
        )
        audit(access.viewer, phase.challenge, action)
    return pack


def write_pack(access: Access, pack: RatingPack, target: IO[bytes]) -> None:
    """Members are in the order of their names and have no dates, as either could tell the systems apart."""
    scorer, listed = access.phase.task.scorer, []
    sources = _sources(access, pack)
    references: dict[str, details.Detail] = {}
    with zipfile.ZipFile(target, "w") as archive:
        for clip in (clip for clip in pack.clips if clip.is_answered and clip.name in sources):
            evaluation, place, row = sources[clip.name]
            stimulus, item = scorer.stimulus(row), item_name(pack.secret, clip.item)
            line: dict[str, Any] = {"clip": clip.name, "item": item}
            if not scorer.details_are_audio:
                line["text"] = stimulus.text
            elif audio := access.detail(evaluation, place, "answer"):
                line["file"] = f"clips/{clip.name}.wav"
                archive.writestr(_member(line["file"]), levelled_wav(audio.read()))
            if pack.has_references and scorer.details_are_audio:
                reference = references.get(item) or access.detail(evaluation, place, "reference")
                references |= {item: reference} if reference else {}
                line["reference"] = reference and f"references/{item}.wav"
            listed.append(line | dict(stimulus.context if pack.has_references else {}))
        for item, reference in sorted(references.items()):
            archive.writestr(_member(f"references/{item}.wav"), levelled_wav(reference.read()))
        header = list(dict.fromkeys(name for line in listed for name in line))
        archive.writestr(
            _member("clips.csv"), csv_file([header, *([line.get(name) for name in header] for line in listed)])
        )


def pack_key(access: Access, pack: RatingPack) -> bytes:
    """Says whose each clip is, for an organizer who designs a balanced test. Listeners must not get it."""
    sent = access.phase.submissions.select_related("team").in_bulk(pack.submissions)

    def line(clip: PackedClip) -> list[object]:
        submission = sent[clip.submission]
        return [clip.name, clip.item, submission.team.name, submission.system_name, submission.pk]

    clips = (clip for clip in pack.clips if clip.is_answered and clip.submission in sent)
    return csv_file([["clip", "item", "team", "system", "submission"], *map(line, clips)])


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o644 << 16
    return member


def _sources(access: Access, pack: RatingPack) -> dict[str, tuple[Evaluation, int, dict[str, Any]]]:
    """Returns, by name, where each clip is under the active setup."""
    items = {clip.item for clip in pack.clips}
    scored = Evaluation.objects.filter(setup=access.phase.active_setup, status=Status.SCORED).select_related("setup")
    return {
        clip_name(pack.secret, each.submission_id, row["item"]): (each, place, row)
        for each in scored.filter(submission__in=pack.submissions)
        for place, row in _rows(access, each, items)
    }


def _rows(access: Access, evaluation: Evaluation, items: set[str] | None = None) -> Iterator[tuple[int, Any]]:
    """Yields the rows that decide the ranking, each with its place in the whole test set."""
    table = access.statistics(evaluation)
    if table is None:
        raise Refused(_("This task keeps no items, so there is nothing to rate."))
    table = table if items is None else table[table["item"].isin(items)]
    return zip(table.index.tolist(), plain_cells(table).to_dict("records"), strict=True)
