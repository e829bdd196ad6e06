"""The end of an upgrade: switching the board, and telling the organizers what moved."""

from collections.abc import Sequence

from django.db import transaction
from django.urls import reverse
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from speechboard.challenges.audit import THE_SITE, audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase, Setup
from speechboard.core.jobs import Status
from speechboard.core.languages import as_written
from speechboard.results.organizer.corrections import Move, ScoreChange, losses, moves, score_changes
from speechboard.results.visibility import full_access
from speechboard.submissions.evaluations.rescoring import activate, unready_count
from speechboard.submissions.models import Submission
from speechboard.teams.mail import lazy_text, notify, notify_organizers, paragraphs
from speechboard_scoring.messages import Message, lines, sentences, wording_of

LINES_LOGGED = 20  # So many lines of each kind are logged. The setup's page has them all.

Outcome = Setup.UpgradeOutcome
_REJECTION = gettext_lazy('The scorer of {phase} was corrected, and it rejects your team\'s submission "{label}".')


def finish_upgrade(phase: Phase) -> None:
    """This is safe to call at any time. It acts once the upgrade has nothing left to score."""
    if phase.pending_upgrade is None:
        return
    with transaction.atomic():
        phase.challenge.lock()
        upgrade = phase.locked().pending_upgrade
        if upgrade is None or not upgrade.is_finished or upgrade.upgrade_outcome == Outcome.READY:
            return
        if upgrade.status != Status.CHECKED:
            text = Message("Its setup did not pass the check, so uploads wait until you mend it.")
            _tell(upgrade, Outcome.STUCK, text)
        elif upgrade.is_current and not unready_count(upgrade):
            _finish(upgrade)
        elif upgrade.is_stuck and not upgrade.evaluations.filter(is_rescore=True, status=Status.FAILED).exists():
            # The failures are being retried. Should they fail again, the organizers are told again.
            Setup.objects.filter(pk=upgrade.pk).update(upgrade_outcome="", upgrade_notice="", upgrade_wording="")
            invalidate_boards(phase)


def _finish(upgrade: Setup) -> None:
    phase, lost = upgrade.phase, list(losses(upgrade))
    if any(evaluation.status == Status.FAILED for evaluation in lost):
        # A fault of ours must not take a team off the board.
        text = Message("Some submissions failed under it. The board stays as it is until you retry them.")
        _tell(upgrade, Outcome.STUCK, text)
        return
    assert phase.active_setup
    allowed = full_access(phase)
    changes = score_changes(allowed, phase.active_setup, upgrade)
    moved = [move for move in moves(allowed, upgrade) if move.before and move.places_gained != 0]
    details = [
        *_shortened([_rank_line(move) for move in moved]),
        *_shortened([_loss_line(each.submission) for each in lost]),
        *_shortened([_score_line(change) for change in changes]),
    ]
    count = len({change.submission.pk for change in changes}) + len(lost)
    if count:
        summary = Message("The scores of {count} submission(s) differ under it.", count=count)
    else:
        summary = Message("No score differs under it.")
    if phase.is_revealed:
        text = sentences(summary, Message("The board is revealed, so it stays as it is until you switch."))
        _tell(upgrade, Outcome.READY, text, details, by_mail=bool(count))
        return
    activate(upgrade)
    text = sentences(summary, Message("The board has switched to it."))
    _tell(upgrade, Outcome.SWITCHED, text, details, by_mail=bool(count))
    for submission in (evaluation.submission for evaluation in lost):
        subject = format_lazy(gettext_lazy("{submission} lost its score"), submission=submission)
        rejection = format_lazy(_REJECTION, phase=phase, label=submission.label)
        notify(phase.challenge, [submission.team], subject, rejection, submission.get_absolute_url())


def _tell(upgrade: Setup, outcome: str, text: str, details: Sequence[str] = (), *, by_mail: bool = True) -> None:
    """Each notice is given once. The mail leaves out the details, as no mail holds a score."""
    cause = Message("An update changed the scorer, and setup {version} was made for it.", version=upgrade.version)
    phase, notice = upgrade.phase, sentences(cause, text)
    if notice == upgrade.upgrade_notice:
        return
    told = {"upgrade_notice": notice, "upgrade_wording": wording_of(notice)}
    Setup.objects.filter(pk=upgrade.pk).update(upgrade_outcome=outcome, **told)
    invalidate_boards(phase)
    heading = Message("{first}: {second}", first=as_written(phase), second=notice)
    audit(THE_SITE, phase.challenge, lines([heading, *details]))
    if by_mail:
        subject = format_lazy(gettext_lazy("The scorer of {phase} has changed"), phase=phase.path)
        path = reverse("admin:dashboard", args=[phase.challenge.pk])
        notify_organizers(phase.challenge, subject, paragraphs(lazy_text(str, phase), notice), path)


def _rank_line(move: Move) -> str:
    before, after = (row.rank if row else Message("none") for row in (move.before, move.after))
    return Message("{team}: rank {before} → {after}.", team=move.team, before=before, after=after)


def _loss_line(submission: Submission) -> str:
    return Message("{submission} of {team} is rejected.", submission=submission, team=submission.team)


def _score_line(change: ScoreChange) -> str:
    before, after = change.texts
    names = {"submission": change.submission, "team": change.submission.team, "metric": change.label}
    return Message("{submission} of {team}: {metric} {before} → {after}.", before=before, after=after, **names)


def _shortened(entries: list[str]) -> list[str]:
    rest = len(entries) - LINES_LOGGED
    return entries if rest <= 0 else [*entries[:LINES_LOGGED], Message("And {count:,} more like these.", count=rest)]
