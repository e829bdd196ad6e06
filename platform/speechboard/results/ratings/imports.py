"""Importing a table of ratings, undoing that, and saying that all are in. Each change is first shown as a `Plan`."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase, TrackTask
from speechboard.core.errors import Refused
from speechboard.core.languages import as_written
from speechboard.core.storage import plain_name
from speechboard.display.rows import OF_A_TEAM
from speechboard.results.boards.board import build_board
from speechboard.results.organizer.corrections import Move, moves_between
from speechboard.results.visibility import Access
from speechboard.submissions.contest.reveal import awaits_ratings, entries_digest, publish_if_ready
from speechboard.submissions.models import RatingImport
from speechboard.submissions.ratings.scores import InForce, applied_imports, in_force, packed_clips, rated_scales
from speechboard.submissions.ratings.tables import Ratings, read_ratings, without_listeners
from speechboard_scoring.files.limits import MAX_ERRORS
from speechboard_scoring.messages import Message, joined, translated
from speechboard_scoring.messages.findings import Finding, Findings
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ratings import NOBODY, Scale

PREVIEW_KEPT_FOR = timedelta(days=1)


@dataclass(frozen=True)
class ScaleChange:
    scale: Scale
    is_new: bool
    added: int
    changed: int
    removed: int
    listeners: int
    unrated: list[str]  # These clips of its pack would have no rating.


@dataclass(frozen=True)
class Plan:
    ratings: Ratings  # These are the import's, by scale.
    scales: list[ScaleChange]
    metrics: list[Metric]
    moves: list[Move]
    token: str  # It names all that the organizer was shown.

    @property
    def changes_nothing(self) -> bool:
        return not any(each.added or each.changed or each.removed for each in self.scales)


def read_upload(access: Access, path: Path, name: str) -> tuple[RatingImport | None, list[Finding]]:
    """Returns a preview, which moves no score, or None if an error refuses the table."""
    phase, findings = access.phase, Findings(max_errors=MAX_ERRORS)
    if (pack := phase.rating_packs.first()) is None:
        raise Refused(_("Make a pack first. Ratings name its clips."))
    names = {name for name, clip in packed_clips(phase).items() if clip.is_answered}
    ratings = read_ratings(path, names, phase.task.rating_scales, pack.secret, findings)
    if findings.has_errors:
        return None, list(map(without_listeners, findings.to_list()))
    previews = phase.rating_imports.filter(state=RatingImport.State.PREVIEW)
    previews.filter(created_at__lt=timezone.now() - PREVIEW_KEPT_FOR).delete()
    stored = [finding.to_stored() for finding in findings.to_list()]
    return phase.rating_imports.create(file_name=plain_name(name), ratings=ratings, findings=stored), []


def plan_import(access: Access, preview: RatingImport, scale_of: Mapping[str, Scale]) -> Plan:
    """`scale_of` says which scale each of the table's columns is. The other columns are left out."""
    if len({scale.key for scale in scale_of.values()}) < len(scale_of):
        raise Refused(_("Two columns cannot be the same scale."))
    for column, scale in scale_of.items():
        if wrong := [(clip, value) for clip, _listener, value in preview.ratings[column] if not scale.admits(value)]:
            problem = _("{count} rating(s) are outside the range of {scale}, such as {value} for the clip {clip}.")
            raise Refused(
                problem.format(count=len(wrong), scale=scale.title, value=f"{wrong[0][1]:g}", clip=wrong[0][0])
            )
    ratings = {scale.key: preview.ratings[column] for column, scale in scale_of.items()}
    earlier = [each.ratings for each in applied_imports(access.phase)]
    after = in_force([*earlier, ratings])
    for scale in scale_of.values():
        # A clip's mean would count as one more listener.
        if len({listener == NOBODY for _clip, listener in after[scale.key]}) > 1:
            problem = _(
                "{scale} cannot have ratings both with and without listeners. "
                "Undo the earlier import, or choose a new scale."
            )
            raise Refused(problem.format(scale=scale.title))
    return _plan(access, ratings, list(scale_of.values()), in_force(earlier), after)


def plan_undo(access: Access, applied: RatingImport) -> Plan:
    imports = list(applied_imports(access.phase))
    scales = [scale for scale in access.phase.task.rating_scales if scale.key in applied.ratings]
    after = in_force(each.ratings for each in imports if each != applied)
    return _plan(access, applied.ratings, scales, in_force(each.ratings for each in imports), after)


def _plan(access: Access, ratings: Ratings, touched: Sequence[Scale], before: InForce, after: InForce) -> Plan:
    phase, setup = access.phase, access.phase.active_setup
    assert setup  # A pack was made of its evaluations.
    known = phase.task.rating_scales
    scales = [*known, *(scale for scale in touched if scale not in known)]
    rated = rated_scales(phase, setup, after, scales)
    moves = moves_between(build_board(access, setup), build_board(replace(access, trial_ratings=rated), setup))
    changes = [
        _change(phase, each, each not in known, before.get(each.key, {}), after.get(each.key, {})) for each in touched
    ]
    shown = [
        (
            move.team,
            *((row.rank, [row.score(each.key) for each in touched]) for row in (move.before, move.after) if row),
        )
        for move in moves
    ]
    token = hashlib.sha256(repr((changes, shown, phase.is_revealed)).encode()).hexdigest()[:16]
    return Plan(ratings, changes, [scale.metric for scale in touched], moves, token)


def _change(
    phase: Phase, scale: Scale, is_new: bool, old: Mapping[tuple[str, str], float], new: Mapping[tuple[str, str], float]
) -> ScaleChange:
    return ScaleChange(
        scale,
        is_new,
        added=len(new.keys() - old.keys()),
        changed=sum(old[key] != new[key] for key in old.keys() & new.keys()),
        removed=len(old.keys() - new.keys()),
        listeners=len({listener for _clip, listener in new} - {NOBODY}),
        unrated=_unrated_clips(phase, {clip for clip, _listener in new}),
    )


def _unrated_clips(phase: Phase, rated: set[str]) -> list[str]:
    """Scales may be rated on packs of different sizes, so the smallest that holds the rated items is the measure."""
    clips = packed_clips(phase)
    items = {clips[name].item for name in rated}
    samples = sorted(({clip.item for clip in pack.clips} for pack in phase.rating_packs.all()), key=len)
    wanted = next((sample for sample in samples if sample >= items), set().union(*samples)) if rated else set()
    return [name for name, clip in clips.items() if clip.is_answered and clip.item in wanted and name not in rated]


def apply_import(access: Access, preview: RatingImport, plan: Plan, token: str) -> None:
    if plan.changes_nothing:
        raise Refused(_("Nothing was imported, as this would change no rating."))
    with transaction.atomic():
        task = _locked_task(access.phase, plan, token)
        added = [each.scale for each in plan.scales if each.is_new]
        count = sum(map(len, plan.ratings.values()))
        RatingImport.objects.filter(pk=preview.pk).update(
            state=RatingImport.State.APPLIED,
            applied_at=timezone.now(),
            ratings=plan.ratings,
            count=count,
            added_scales=[scale.key for scale in added],
        )
        TrackTask.objects.filter(pk=task.pk).update(scales=[*task.scales, *(scale.stored() for scale in added)])
        action = Message(
            'Imported {count:,} ratings of {scales} into {phase}, from "{file}".',
            count=count,
            scales=joined(each.scale.title for each in plan.scales),
            phase=as_written(access.phase),
            file=preview.file_name,
        )
        _record(access, action)


def undo_import(access: Access, applied: RatingImport, plan: Plan, token: str) -> None:
    phase = access.phase
    with transaction.atomic():
        task = _locked_task(phase, plan, token)
        RatingImport.objects.filter(pk=applied.pk).update(state=RatingImport.State.UNDONE)
        others = RatingImport.objects.filter(phase__task=task, state=RatingImport.State.APPLIED)
        in_use = {*task.rule.keys, *(key for each in others for key in each.ratings)}
        kept = [each for each in task.scales if each["key"] in in_use or each["key"] not in applied.added_scales]
        TrackTask.objects.filter(pk=task.pk).update(scales=kept)
        Phase.objects.filter(pk=phase.pk, revealed_at=None).update(rated_entries="")
        _record(
            access,
            Message('Undid the import of "{file}" into {phase}.', file=applied.file_name, phase=as_written(phase)),
        )


def set_complete(access: Access, is_complete: bool) -> None:
    """Results that wait for nothing else are then published."""
    phase = access.phase
    with transaction.atomic():
        phase.challenge.lock()
        current = phase.locked()
        if current.is_revealed or not current.waits_for_ratings or awaits_ratings(current) != is_complete:
            return
        if is_complete and (problem := _why_incomplete(access)):
            raise Refused(problem)
        Phase.objects.filter(pk=phase.pk).update(rated_entries=entries_digest(current) if is_complete else "")
        if is_complete:
            _record(access, Message("Said that all ratings of {phase} are in.", phase=as_written(phase)))
        else:
            _record(access, Message("Said that more ratings of {phase} are to come.", phase=as_written(phase)))
    phase.refresh_from_db(fields=["rated_entries"])
    publish_if_ready(phase)


def _why_incomplete(access: Access) -> str:
    """Only a scale that the rule names can cost a team its rank."""
    setup, task = access.phase.active_setup, access.phase.task
    if not (setup and (rated := access.ratings(setup))):
        return _("No ratings are imported yet. To publish without any, let the phase stop waiting for them.")
    scales = [scale for scale in task.rating_scales if scale.key in task.rule.keys]
    if unrated := [scale.title for scale in scales if scale.key not in rated]:
        problem = _("The ranking rule names scales that have no ratings yet: {scales}.")
        return problem.format(scales=translated(joined(unrated)))
    entries = (row for row in build_board(access, setup).rows if row.role in OF_A_TEAM or row.takes_part)
    if lacking := [row.team for row in entries if any(row.score(scale.key) is None for scale in scales)]:
        problem = _("Nobody has rated what counts for these teams, so they would rank last: {teams}.")
        return problem.format(teams=translated(joined(lacking)))
    return ""


def _locked_task(phase: Phase, plan: Plan, token: str) -> TrackTask:
    """Every change to a board renews the phase's revision, and the plan was made under the one that `phase` has."""
    phase.challenge.lock()
    current = phase.locked()
    if token != plan.token or current.revision != phase.revision:
        raise Refused(_("Nothing was changed, as this is no longer what the page showed. Look at it again."))
    return current.task


def _record(access: Access, action: str) -> None:
    audit(access.viewer, access.phase.challenge, action)
    invalidate_boards(access.phase.challenge)  # The task's other phases hold its scales too.
