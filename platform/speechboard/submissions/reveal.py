"""The end of a phase.

1. The reveal's time comes, by the clock or by `reveal_now`. The phase is closed, and teams' choices are fixed.
2. The results wait for every upload that was on time, since any of them may win.
3. `publish_if_ready` makes them public. From then on, only an organizer's decision moves the ranking.
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import THE_SITE, audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase
from speechboard.core.errors import Refused
from speechboard.core.jobs import CHARGED, UNFINISHED, Status
from speechboard.submissions.models import Arrival, Evaluation, Submission
from speechboard.teams.mail import notify
from speechboard.teams.models import Team

LONGEST_STORING = timedelta(minutes=15)  # after which the process that stored a file is taken for dead
LEFT_OUT = "The results were published before it could be scored. The organizers can still have it scored."


def extended_teams(phase: Phase) -> list[Team]:
    """Those whose own deadline is still to come."""
    running = phase.allowances.filter(closes_at__gt=timezone.now(), team__status=Team.Status.APPROVED)
    return [allowance.team for allowance in running.select_related("team")]


@transaction.atomic
def reveal_now(organizer: Viewer, phase: Phase, *, ends_extensions: bool = False) -> None:
    """This also closes a phase that is still open."""
    phase.challenge.lock()
    phase, now = phase.locked(), timezone.now()
    if phase.is_past_reveal:
        return
    if phase.opens_at and now <= phase.opens_at:
        raise Refused("This phase has not opened yet, so it has nothing to reveal.")
    cut_short = extended_teams(phase)
    names = ", ".join(f'"{team}"' for team in cut_short)
    if cut_short and not ends_extensions:
        raise Refused(f"Nothing was revealed, as that would end the extension of {names}. To do so, press it again.")

    phase.reveal_at, phase.closes_at = now, min(phase.closes_at or now, now)
    phase.save(update_fields=["reveal_at", "closes_at"])
    audit(organizer, phase.challenge, f"Revealed the final scores of {phase}.")
    if cut_short:
        audit(organizer, phase.challenge, f"The reveal of {phase} ended the extension of {names}.")
        text = f"The organizers have closed {phase}, and your team's extension has ended with it."
        notify(
            phase.challenge, cut_short, "Your extension has ended", text, reverse("team", args=[phase.challenge.slug])
        )
    invalidate_boards(phase)
    publish_if_ready(phase)


def awaited_uploads(phase: Phase) -> QuerySet[Submission]:
    """Those that were on time and may count, but have no outcome on the board's setup yet."""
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
    of_teams = on_time.filter(team__status=Team.Status.APPROVED, team__is_baseline=False)
    return of_teams.filter(is_unfinished | has_failed | awaits_switch)


def awaited_count(phase: Phase) -> int:
    """With the files that have arrived and are still being stored."""
    # Counted first, as an arrival ends only after its submission has begun.
    arriving = Arrival.objects.filter(phase=phase, tried_at__gt=timezone.now() - LONGEST_STORING)
    return arriving.filter(received_at__lte=phase.reveal_at).count() + awaited_uploads(phase).count()


def publish_if_ready(phase: Phase) -> None:
    """Safe to call at any time. `phase` is brought up to date."""
    if not phase.results_wait or awaited_count(phase):
        return
    with transaction.atomic():
        phase.challenge.lock()
        current = phase.locked()
        if current.results_wait and not awaited_count(current):
            _publish(current)
            audit(THE_SITE, phase.challenge, f"Published the final results of {phase}.")
    phase.refresh_from_db(fields=["revealed_at", "revision", "active_setup"])


def follow_reveal(phase: Phase) -> None:
    """After an upload's job. While the results wait, the board says how many are left."""
    phase = Phase.objects.get(pk=phase.pk)
    if phase.results_wait:
        invalidate_boards(phase)
        publish_if_ready(phase)


@transaction.atomic
def publish_without_waiting(organizer: Viewer, phase: Phase) -> None:
    """What is still waiting fails, so that it cannot move the ranking later unless an organizer retries it."""
    phase.challenge.lock()
    phase = phase.locked()
    if not phase.results_wait:
        raise Refused("The results of this phase are not waiting for anything.")
    left_out = list(awaited_uploads(phase).select_related("team"))
    for_board = Evaluation.objects.filter(Q(is_rescore=False) | Q(setup=phase.active_setup_id))
    for evaluation in for_board.filter(submission__in=left_out, status__in=UNFINISHED).select_for_update():
        evaluation.move(Status.FAILED, reason=LEFT_OUT)
    _publish(phase)
    lines = [f'Left out: {each}, of "{each.team}".' for each in left_out]
    audit(organizer, phase.challenge, "\n".join([f"Published the final results of {phase} without waiting.", *lines]))
    for each in left_out:
        text = f'The results of {phase} were published without your team\'s submission "{each.label}".'
        notify(phase.challenge, [each.team], f"{each} is not in the results", text, each.get_absolute_url())


def _publish(phase: Phase) -> None:
    Phase.objects.filter(pk=phase.pk).update(revealed_at=timezone.now())
    invalidate_boards(phase)
