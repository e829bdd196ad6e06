"""The end of a phase.

1. The reveal's time comes, by the clock or by `reveal_now`. The phase is closed, and teams' choices are fixed.
2. The results wait for every upload that was on time, since any of them may win, and for any correction.
   A phase can also wait for its ratings.
3. `publish_if_ready` makes them public.
4. It makes them final as soon as no required system description can still come in time, which is usually at once.
   From then on, only an organizer's decision moves the ranking.
"""

import hashlib
from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import THE_SITE, audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase
from speechboard.core.errors import Refused
from speechboard.core.jobs import CHARGED, UNFINISHED, Status
from speechboard.core.languages import as_written
from speechboard.submissions.models import Evaluation, Submission, Void
from speechboard.submissions.uploads.arrivals import arriving_count
from speechboard.teams.descriptions import described_teams
from speechboard.teams.mail import notify
from speechboard.teams.models import Team
from speechboard_scoring.messages import Message, joined, lines, translated

# A file whose last byte came just in time may still lie unread in a socket, where nothing can count it.
GRACE = timedelta(seconds=3)
LEFT_OUT = Message("The results were published before it could be scored. The organizers can still have it scored.")


def extended_teams(phase: Phase) -> list[Team]:
    """Returns the teams whose own deadline is still to come."""
    running = phase.allowances.filter(closes_at__gt=timezone.now(), team__status=Team.Status.APPROVED)
    return [allowance.team for allowance in running.select_related("team")]


def scored_teams(phase: Phase) -> QuerySet[Team]:
    """Returns the teams that have a submission that can count."""
    scored = phase.submissions.filter(is_late=False, evaluations__status=Status.SCORED)
    senders = scored.exclude(pk__in=Void.submissions_in(phase)).values("team")
    return Team.objects.filter(pk__in=senders, status=Team.Status.APPROVED, is_baseline=False)


def undescribed_teams(phase: Phase) -> list[Team]:
    """Returns the teams that have no rank for lack of a system description."""
    if not phase.challenge.requires_description:
        return []
    return list(scored_teams(phase).exclude(pk__in=described_teams(phase)))


def awaits_descriptions(phase: Phase) -> bool:
    due_at = phase.task.description_due_at
    return due_at is not None and timezone.now() <= due_at and bool(undescribed_teams(phase))


def awaits_correction(phase: Phase) -> bool:
    """Organizers may correct the setup, and a release may correct the scorer. Either may change who wins."""
    return bool(phase.waiting_correction or (phase.active_setup and phase.active_setup.is_outdated))


def awaits_ratings(phase: Phase) -> bool:
    """After a void or a further upload, a submission that nobody has rated may count, so the wait begins again."""
    if phase.is_revealed or not phase.waits_for_ratings:
        return False
    return not phase.rated_entries or phase.rated_entries != entries_digest(phase)


def entries_digest(phase: Phase) -> str:
    """Names the submissions that can count, with their teams' choices."""
    scored = phase.submissions.filter(evaluations__setup=phase.active_setup_id, evaluations__status=Status.SCORED)
    entries = scored.filter(is_late=False, team__status=Team.Status.APPROVED).exclude(pk__in=Void.submissions_in(phase))
    if not phase.task.rule.baselines:
        entries = entries.filter(team__is_baseline=False)
    return hashlib.sha256(repr(list(entries.order_by("pk").values_list("pk", "choice"))).encode()).hexdigest()


def _refuse_while_a_correction_waits(phase: Phase) -> None:
    if correction := phase.waiting_correction:
        problem = _("Nothing was revealed, as setup {version} of {phase} waits. Switch to it or discard it first.")
        raise Refused(problem.format(version=correction.version, phase=phase))


@transaction.atomic
def reveal_now(organizer: Viewer, phase: Phase, *, ending: Collection[int] = ()) -> None:
    """This also closes a phase that is still open. `ending` has the teams whose extension the organizer knows of."""
    phase.challenge.lock()
    phase, now = phase.locked(), timezone.now()
    if phase.is_past_reveal:
        return
    if phase.opens_at and now <= phase.opens_at:
        raise Refused(_("This phase has not opened yet, so it has nothing to reveal."))
    _refuse_while_a_correction_waits(phase)
    cut_short = extended_teams(phase)
    names = joined(Message('"{text}"', text=team) for team in cut_short)
    if any(team.pk not in ending for team in cut_short):
        problem = _("Nothing was revealed, as that would end the extension of {teams}. To do so, press it again.")
        raise Refused(problem.format(teams=translated(names)))

    phase.reveal_at, phase.closes_at = now, min(phase.closes_at or now, now)
    phase.save(update_fields=["reveal_at", "closes_at"])
    if is_ready := _has_nothing_to_wait_for(phase):
        action = Message("Revealed the final scores of {phase}.", phase=as_written(phase))
    else:
        action = Message("Began the reveal of {phase}. Its results still wait.", phase=as_written(phase))
    audit(organizer, phase.challenge, action)
    if cut_short:
        action = Message("The reveal of {phase} ended the extension of {teams}.", phase=as_written(phase), teams=names)
        audit(organizer, phase.challenge, action)
        text = gettext_lazy("The organizers have closed {phase}, and your team's extension has ended with it.")
        notify(phase.challenge, cut_short, gettext_lazy("Your extension has ended"), format_lazy(text, phase=phase))
    invalidate_boards(phase)
    if is_ready:  # No grace is needed, as nobody was racing for this moment.
        _publish(phase)
        _log_publication(phase)


def awaited_uploads(phase: Phase) -> QuerySet[Submission]:
    """Returns the uploads that were on time and may count, but have no outcome under the board's setup yet."""
    runs = Evaluation.objects.filter(submission=OuterRef("pk"))
    for_board = runs.filter(Q(is_rescore=False) | Q(setup=phase.active_setup_id))
    on_time = phase.submissions.filter(check_only=False, is_late=False)
    # A team that has sent another valid file since the failure knew of it, and had the slot back.
    sent_since = on_time.filter(
        team=OuterRef("submission__team"), received_at__gt=OuterRef("finished_at"), evaluations__status__in=CHARGED
    )
    is_unfinished = Exists(for_board.filter(status__in=UNFINISHED))
    has_failed = Exists(for_board.filter(Q(is_rescore=True) | ~Exists(sent_since), status=Status.FAILED))
    awaits_switch = Exists(runs.filter(status=Status.SCORED)) & ~Exists(runs.filter(setup=phase.active_setup_id))
    may_decide = Q(team__is_baseline=False)
    if phase.task.rule.baselines:
        may_decide |= Q(received_at__lte=phase.reveal_at or timezone.now())
    of_teams = on_time.filter(may_decide, team__status=Team.Status.APPROVED)
    return of_teams.exclude(pk__in=Void.submissions_in(phase)).filter(is_unfinished | has_failed | awaits_switch)


def awaited_count(phase: Phase) -> int:
    """The count includes files that have arrived and are still being stored."""
    # Arrivals are counted first, as one ends only after its submission exists.
    return arriving_count(phase, phase.reveal_at or timezone.now()) + awaited_uploads(phase).count()


def publish_if_ready(phase: Phase) -> None:
    """This is safe to call at any time on a web machine, and it also refreshes `phase`.

    A worker never calls it, since its machine may not see the uploads that a web process still holds.
    """
    if not (_can_be_published(phase) or _can_be_final(phase)):
        return
    with transaction.atomic():
        phase.challenge.lock()
        current = phase.locked()
        if _can_be_published(current):
            _publish(current)
            _log_publication(current)
        elif _can_be_final(current):
            _make_final(current)
            _log_publication(current)
            if current.reveal_announced:
                announce_results(current)
    phase.refresh_from_db(fields=["revealed_at", "final_at", "revision", "active_setup"])


def _can_be_published(phase: Phase) -> bool:
    is_due = phase.reveal_at is not None and phase.reveal_at + GRACE <= timezone.now()
    return is_due and not phase.is_revealed and _has_nothing_to_wait_for(phase)


def _has_nothing_to_wait_for(phase: Phase) -> bool:
    return not (awaits_ratings(phase) or awaits_correction(phase) or awaited_count(phase))


def _can_be_final(phase: Phase) -> bool:
    return phase.is_revealed and not phase.is_final and not awaits_descriptions(phase)


def _log_publication(phase: Phase) -> None:
    if phase.is_final:
        action = Message("Published the final results of {phase}.", phase=as_written(phase))
    else:
        action = Message("Published the provisional results of {phase}.", phase=as_written(phase))
    audit(THE_SITE, phase.challenge, action)


def announce_results(phase: Phase) -> None:
    if phase.is_final:
        subject = gettext_lazy("The final results are out")
        text = gettext_lazy("The final results of {phase} are out.")
    else:
        subject = gettext_lazy("Provisional results are out")
        text = gettext_lazy(
            "The scores of {phase} are out. The ranks are provisional until the system descriptions are in or due."
        )
    teams = Team.objects.filter(submissions__phase=phase, status=Team.Status.APPROVED)
    notify(phase.challenge, teams, subject, format_lazy(text, phase=phase), phase.get_absolute_url())


@transaction.atomic
def publish_without_waiting(organizer: Viewer, phase: Phase) -> None:
    """What is still waiting fails, so that it cannot move the ranking later unless an organizer retries it."""
    phase.challenge.lock()
    phase = phase.locked()
    if not phase.results_wait:
        raise Refused(_("The results of this phase are not waiting for anything."))
    _refuse_while_a_correction_waits(phase)
    if awaits_ratings(phase):
        raise Refused(_("The results wait for ratings. Say that all are in, or let the phase stop waiting for them."))
    left_out = list(awaited_uploads(phase).select_related("team"))
    for_board = Evaluation.objects.filter(Q(is_rescore=False) | Q(setup=phase.active_setup_id))
    for evaluation in for_board.filter(submission__in=left_out, status__in=UNFINISHED).select_for_update():
        evaluation.move(Status.FAILED, reason=LEFT_OUT)
    _publish(phase)
    listed = [Message('Left out: {submission}, of "{team}".', submission=each, team=each.team) for each in left_out]
    if phase.is_final:
        action = Message("Published the final results of {phase} without waiting.", phase=as_written(phase))
    else:
        action = Message("Published the provisional results of {phase} without waiting.", phase=as_written(phase))
    audit(organizer, phase.challenge, lines([action, *listed]))
    text = gettext_lazy('The results of {phase} were published without your team\'s submission "{label}".')
    for each in left_out:
        subject = format_lazy(gettext_lazy("{submission} is not in the results"), submission=each)
        body = format_lazy(text, phase=phase, label=each.label)
        notify(phase.challenge, [each.team], subject, body, each.get_absolute_url())


def _publish(phase: Phase) -> None:
    phase.revealed_at = timezone.now()
    phase.save(update_fields=["revealed_at"])
    invalidate_boards(phase)
    if _can_be_final(phase):
        _make_final(phase)


def _make_final(phase: Phase) -> None:
    phase.final_at = timezone.now()
    phase.save(update_fields=["final_at"])
    invalidate_boards(phase)
