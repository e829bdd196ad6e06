"""The end of an upgrade: switching the board, and telling the organizers what moved."""

from collections.abc import Sequence

from django.db import transaction
from django.urls import reverse

from speechboard.challenges.audit import THE_SITE, audit
from speechboard.challenges.models import Phase, Setup
from speechboard.core.jobs import Status
from speechboard.results.organizer.corrections import Move, ScoreChange, losses, moves, score_changes
from speechboard.results.visibility import full_access
from speechboard.submissions.rescoring import activate, unready_count
from speechboard.teams.mail import notify, notify_organizers

LINES_LOGGED = 20  # of each kind; the setup's page has them all

Outcome = Setup.UpgradeOutcome


def finish_upgrade(phase: Phase) -> None:
    """Safe to call at any time. It acts once the upgrade has nothing left to score."""
    if phase.pending_upgrade is None:
        return
    with transaction.atomic():
        phase.challenge.lock()
        upgrade = phase.locked().pending_upgrade
        if upgrade is None or not upgrade.is_finished or upgrade.upgrade_outcome == Outcome.READY:
            return
        if upgrade.status != Status.CHECKED:
            _tell(upgrade, Outcome.STUCK, "Its setup did not pass the check, so uploads wait until you mend it.")
        elif upgrade.is_current and not unready_count(upgrade):
            _finish(upgrade)


def _finish(upgrade: Setup) -> None:
    phase, lost = upgrade.phase, list(losses(upgrade))
    if any(evaluation.status == Status.FAILED for evaluation in lost):
        # A fault of ours must not take a team off the board.
        _tell(
            upgrade, Outcome.STUCK, "Some submissions failed under it. The board stays as it is until you retry them."
        )
        return
    assert phase.active_setup
    allowed = full_access(phase)
    changes = score_changes(allowed, phase.active_setup, upgrade)
    moved = [move for move in moves(allowed, upgrade) if move.before and move.places_gained != 0]
    details = [
        *_shortened([_rank_line(move) for move in moved]),
        *_shortened([f"{each.submission} of {each.submission.team} is rejected." for each in lost]),
        *_shortened([_score_line(change) for change in changes]),
    ]
    count = len({change.submission.pk for change in changes}) + len(lost)
    summary = f"The scores of {count} submission(s) differ under it." if count else "No score differs under it."
    if phase.is_revealed:
        text = f"{summary} The board is revealed, so it stays as it is until you switch."
        _tell(upgrade, Outcome.READY, text, details, by_mail=bool(count))
        return
    activate(upgrade)
    _tell(upgrade, Outcome.SWITCHED, f"{summary} The board has switched to it.", details, by_mail=bool(count))
    for evaluation in lost:
        submission = evaluation.submission
        text = f'The scorer of {phase} was corrected, and it rejects your team\'s submission "{submission.label}".'
        notify(phase.challenge, [submission.team], f"{submission} lost its score", text, submission.get_absolute_url())


def _tell(upgrade: Setup, outcome: str, text: str, details: Sequence[str] = (), *, by_mail: bool = True) -> None:
    """Once. The mail leaves out the details, as no mail holds a score."""
    phase, notice = upgrade.phase, f"An update changed the scorer, and setup {upgrade.version} was made for it. {text}"
    if notice == upgrade.upgrade_notice:
        return
    Setup.objects.filter(pk=upgrade.pk).update(upgrade_outcome=outcome, upgrade_notice=notice)
    audit(THE_SITE, phase.challenge, "\n".join([f"{phase}: {notice}", *details]))
    if by_mail:
        path = reverse("admin:dashboard", args=[phase.challenge.pk])
        notify_organizers(phase.challenge, f"The scorer of {phase.path} has changed", f"{phase}\n\n{notice}", path)


def _rank_line(move: Move) -> str:
    before, after = (row.rank if row else "none" for row in (move.before, move.after))
    return f"{move.team}: rank {before} → {after}."


def _score_line(change: ScoreChange) -> str:
    before, after = change.texts
    return f"{change.submission} of {change.submission.team}: {change.label} {before} → {after}."


def _shortened(lines: list[str]) -> list[str]:
    rest = len(lines) - LINES_LOGGED
    return lines if rest <= 0 else [*lines[:LINES_LOGGED], f"And {rest:,} more like these."]
