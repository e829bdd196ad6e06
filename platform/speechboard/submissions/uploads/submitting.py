"""Taking an upload: store it, reserve a quota slot, wake a worker. Nothing here reads what is in the file."""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime
from operator import attrgetter

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import User
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase
from speechboard.challenges.orphans import schedule_deletion_unless_referenced
from speechboard.challenges.replies import Given
from speechboard.core.database import release_connection
from speechboard.core.errors import NotAllowed, OverLimit, Refused, TooLarge
from speechboard.core.jobs import Status
from speechboard.core.queues import wake
from speechboard.core.storage import sha256_of, store_under, upload_key
from speechboard.submissions.contest.reveal import LEFT_OUT
from speechboard.submissions.evaluations.turns import next_turn
from speechboard.submissions.models import Evaluation, Submission
from speechboard.submissions.uploads.arrivals import arriving
from speechboard.submissions.uploads.declarations import (
    Declared,
    change_declarations,
    may_redeclare,
    read_declarations,
    record_declarations,
)
from speechboard.submissions.uploads.quota import REFUNDED, limit_free_uploads, limit_refusals, quota_of
from speechboard.teams.models import Team
from speechboard.teams.registration import baseline_team, team_of, terms_to_accept
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.sizes import format_size

logger = logging.getLogger(__name__)

# It also travels in a header, in English, and the command line translates it with the library's catalogue.
REPEATED = Message(
    "This is the same file as your team's last submission, so it counts once. A name, notes or "
    "declarations that came with it replace the earlier ones."
)
TOO_LARGE = format_lazy(
    gettext_lazy("An upload may have {limit} at most. Compress it, or leave out what is not scored."),
    limit=format_size(MAX_UPLOAD_BYTES),
)

_RULES = attrgetter("opens_at", "closes_at", "reveal_at", "goes_on_after_reveal", "daily_quota", "total_quota")


def submit(
    user: User,
    phase: Phase,
    file: File,
    system_name: str = "",
    description: str = "",
    check_only: bool = False,
    received_at: datetime | None = None,
    *,
    declarations: Given | None = None,
    declared: Sequence[Declared] | None = None,
) -> Submission:
    """`declared` stands in for `declarations` that were read when a resumable upload began."""
    received_at = received_at or timezone.now()
    team = admit(user, phase, received_at)
    if file.size > MAX_UPLOAD_BYTES:
        raise TooLarge(TOO_LARGE)
    with arriving(phase, received_at):
        if declared is None:
            declared = read_declarations(team, declarations or {}, check_only=check_only)
        same = team.submissions.filter(phase=phase, received_at=received_at, check_only=check_only).first()
        if same and same.sha256 == sha256_of(file):
            return same  # It was recorded just before an outage, and this is the retry.
        schedule_deletion_unless_referenced(key := upload_key("submissions", file))
        release_connection()
        stored = store_under(key, file)
        submission = Submission(
            team=team,
            phase=phase,
            user=user,
            received_at=received_at,
            file_key=stored.key,
            file_name=stored.name,
            size=stored.size,
            sha256=stored.sha256,
            system_name=system_name,
            description=description,
            check_only=check_only,
        )
        try:
            recorded = _record(submission, declared)
        except Refused:
            default_storage.delete(stored.key)
            raise
    if recorded is not submission:
        default_storage.delete(stored.key)
    logger.info("%s: received from team %s for phase %s, SHA-256 %s", recorded, team.pk, phase.pk, stored.sha256)
    return recorded


def submit_checked(
    user: User, checked: Submission, declarations: Given | None = None, received_at: datetime | None = None
) -> Submission:
    """Submits a file that passed a free check, without sending it again. It is received when that was asked for."""
    now, phase = received_at or timezone.now(), checked.phase
    if checked.evaluation.status != Status.CHECKED or admit(user, phase, now) != checked.team:
        raise NotAllowed(_("Only a file of your own team that has passed a check can be submitted this way."))
    declared = [Declared(each.question_id, each.value, each.file_key) for each in checked.declarations.all()]
    if made := made_from(checked):
        if made.pk < checked.pk and may_redeclare(user, made):  # A second click changes nothing.
            change_declarations(user, made, declared + read_declarations(made.team, declarations or {}, earlier=made))
        return made
    submission = Submission.objects.get(pk=checked.pk)
    submission.pk, submission.user, submission.received_at, submission.check_only = None, user, now, False
    declared += read_declarations(checked.team, declarations or {}, earlier=checked)
    with transaction.atomic():
        checked.team.locked()  # The sweeper takes this lock to remove a spare file.
        if Submission.objects.filter(pk=checked.pk, file_key="").exists():
            raise Refused(_("This file is no longer kept. Upload it again."))
        recorded = _record(submission, declared)
    logger.info("%s: made from the check %s", recorded, checked.pk)
    return recorded


def made_from(checked: Submission) -> Submission | None:
    """Returns the team's submission of the same file that may get a score, if it is later or the last one."""
    sent = checked.team.submissions.filter(phase=checked.phase, check_only=False)
    same = sent.filter(Q(pk__gt=checked.pk) | Q(pk__in=sent.values("pk")[:1]), sha256=checked.sha256)
    return next((each for each in same if each.evaluation.status not in REFUNDED and not each.void), None)


@transaction.atomic
def describe(submission: Submission, details: Mapping[str, str]) -> None:
    """Sets `system_name` or `description`. What is not given stays, as a teammate may just have changed it."""
    invalidate_boards(submission.phase)  # This comes first, as an upload also locks the phase before a submission.
    Submission.objects.filter(pk=submission.pk).update(**details)
    submission.refresh_from_db(fields=["system_name", "description"])


def admit(user: User, phase: Phase, now: datetime) -> Team:
    """Returns the team that `user` uploads for, or raises the reason why they cannot."""
    team = team_of(user, phase.challenge)
    if phase.active_setup_id is None:
        raise NotAllowed(_("This phase opens once the organizers have added its reference."))
    if team is None and phase.challenge.is_organized_by(user):
        return baseline_team(phase.challenge)
    if team is None:
        raise NotAllowed(_("Create or join a team of this challenge first."))
    if not phase.is_ready:
        raise NotAllowed(_("This phase takes uploads once the organizers have replaced its reference."))
    if not team.is_approved:
        refusal = _("Your team cannot submit: it is {status}. {reason}")
        raise NotAllowed(refusal.format(status=team.get_status_display().lower(), reason=team.reason).strip())
    if terms_to_accept(user, phase.challenge):
        raise NotAllowed(_("The challenge's terms have changed. Accept them on your team's page, then upload again."))
    if not team.is_in(phase.task.track):
        refusal = _('Your team is not registered for "{track}". See its tracks on its page.')
        raise NotAllowed(refusal.format(track=phase.task.track.local.title))
    if void := team.voids.filter(task=phase.task, submission=None).first():
        refusal = _("The organizers have voided your team's entry to this task. {reason}")
        raise NotAllowed(refusal.format(reason=void.reason))
    _require_open(team, phase, now)
    return team


def why_no_upload(user: User, phase: Phase, *, check_only: bool = False) -> str:
    """Returns what a new file would be refused for just now, or nothing. A page then offers no form for it."""
    now = timezone.now()
    try:
        quota = quota_of(admit(user, phase, now), phase, now)
    except Refused as refusal:
        return str(refusal)
    return quota.refusal if quota.is_spent and not check_only else ""


def _require_open(team: Team, phase: Phase, now: datetime) -> None:
    deadline = team.deadline(phase)
    if deadline and now > deadline and not phase.is_late(now):
        raise NotAllowed(_("This phase closed on {time}.").format(time=phase.challenge.time_text(deadline)))
    if phase.opens_at and now < phase.opens_at:
        raise NotAllowed(_("This phase opens on {time}.").format(time=phase.challenge.time_text(phase.opens_at)))


def require_quota(user: User, phase: Phase, size: int, now: datetime) -> None:
    """Checks early, and reserves nothing. A file of the last one's size may be a repeat, which needs no quota."""
    team = admit(user, phase, now)
    quota, last = quota_of(team, phase, now), team.submissions.filter(phase=phase, check_only=False).first()
    if quota.is_spent and not (last and last.size == size):
        raise OverLimit(quota.refusal)
    if not (last and last.size == size):
        limit_refusals(team, phase, now, Q(size=size))


def is_extended(team: Team, phase: Phase) -> bool:
    """Returns whether the phase is closed to others, and still open to this team."""
    deadline = team.deadline(phase)
    return phase.state == "closed" and deadline is not None and timezone.now() <= deadline


@transaction.atomic
def _record(submission: Submission, declared: Sequence[Declared]) -> Submission:
    # With the team's row locked, two requests cannot both win its last slot.
    team = submission.team.locked()
    # Every upload and every score of a phase waits for its lock, so the upload is judged before it is taken.
    waiting = Evaluation.objects.filter(due_at__isnull=False, is_rescore=False, submission__phase=submission.phase_id)
    task, turn = submission.phase.task, next_turn(waiting, Q(submission__team=team))
    read = submission.phase = Phase.objects.get(pk=submission.phase_id)
    read.task = task
    repeated = _judge(submission, team)
    # The phase may have been closed meanwhile, and must not be revealed between this look and the record.
    phase = submission.phase = read.locked()
    phase.task = task
    if _RULES(phase) != _RULES(read):
        repeated = _judge(submission, team)
    if repeated:
        details = {"system_name": submission.system_name, "description": submission.description}
        describe(repeated, {name: text for name, text in details.items() if text})
        change_declarations(submission.user, repeated, declared)
        return repeated
    submission.save()
    record_declarations(submission, declared)
    assert phase.active_setup_id
    evaluation = submission.evaluations.create(
        setup_id=phase.active_setup_id, charged=not submission.check_only, turn=turn
    )
    if phase.is_revealed and submission.may_count:
        evaluation.move(Status.FAILED, reason=LEFT_OUT)
    else:
        wake(evaluation.queue)
    return submission


def _judge(submission: Submission, team: Team) -> Submission | None:
    """Refuses the upload, or sets whether it is late or extra. Returns the earlier submission that it repeats."""
    phase = submission.phase
    if not team.is_baseline:
        _require_open(team, phase, submission.received_at)
    submission.is_late = phase.is_late(submission.received_at) and not team.is_baseline
    if repeated := _repeated(submission):
        return repeated
    limit_free_uploads(submission)
    limit_refusals(team, phase, submission.received_at, Q(sha256=submission.sha256))
    if not submission.check_only:
        quota = quota_of(team, phase, submission.received_at)
        if quota.is_spent:
            raise OverLimit(quota.refusal)
        submission.is_extra = quota.usual == 0
    return None


def _repeated(submission: Submission) -> Submission | None:
    """Returns the team's last submission if this is the same file, as after a double click or a client's retry."""
    if submission.check_only or submission.team.is_baseline:
        return None
    last = submission.team.submissions.filter(phase=submission.phase, check_only=False).first()
    is_same = last and (last.sha256, last.is_late) == (submission.sha256, submission.is_late)
    return last if last and is_same and last.evaluation.status not in REFUNDED and not last.void else None
