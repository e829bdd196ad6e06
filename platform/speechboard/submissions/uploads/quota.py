"""How many submissions a team has left. Pages, the API and the upload itself all ask here."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from django.db.models import Count, Q
from django.utils.translation import gettext as _

from speechboard.challenges.models import Phase
from speechboard.core.errors import OverLimit
from speechboard.core.jobs import UNFINISHED, Status
from speechboard.core.zones import day_around, time_text
from speechboard.submissions.models import Evaluation, Submission
from speechboard.teams.models import Team

REFUNDED = (Status.REJECTED, Status.FAILED, Status.CANCELLED)
FREE_UPLOADS_AN_HOUR = 30
REFUSALS_A_DAY = 10


@dataclass(frozen=True)
class Quota:
    """A count is None where there is no limit."""

    left_today: int | None
    left_in_total: int | None
    extra: int  # An organizer has granted these.
    resets_at: datetime | None  # This is None unless a new day brings the team more.
    zone: tzinfo = UTC

    @property
    def usual(self) -> int | None:
        return min((left for left in (self.left_today, self.left_in_total) if left is not None), default=None)

    @property
    def remaining(self) -> int | None:
        return None if self.usual is None else self.usual + self.extra

    @property
    def is_spent(self) -> bool:
        return self.remaining is not None and self.remaining <= 0

    @property
    def refusal(self) -> str:
        if self.left_in_total == 0:
            return _("Your team has used all its submissions for this phase. Checking a file is still free.")
        if self.resets_at is None:
            return _("Your team has used today's submissions, and gets no more before its deadline.")
        return _("Your team has used today's submissions. You get more on {time}.").format(
            time=time_text(self.resets_at, self.zone)
        )


def quota_of(team: Team, phase: Phase, now: datetime) -> Quota:
    zone = phase.challenge.zone
    midnight, next_midnight = day_around(now, zone)
    if team.is_baseline:
        return Quota(None, None, 0, None)
    usual = Q(submission__is_extra=False)
    today = usual & Q(submission__received_at__gte=midnight, submission__received_at__lt=next_midnight)
    slots = Evaluation.objects.filter(submission__team=team, submission__phase=phase, charged=True)
    used = slots.exclude(status__in=REFUNDED).aggregate(
        total=Count("id", filter=usual & Q(submission__is_late=False)),
        today=Count("id", filter=today),
        extra=Count("id", filter=~usual),
    )
    # The total protects the contest. Late submissions come after it, and only the daily quota holds for them.
    total = None if phase.is_late(now) else phase.total_quota
    left_today, left_in_total = _left(phase.daily_quota, used["today"]), _left(total, used["total"])
    if left_today is not None and left_in_total is not None:
        left_today = min(left_today, left_in_total)
    deadline = None if phase.is_late(now) else team.deadline(phase)
    gets_more = phase.daily_quota and left_in_total != 0 and (deadline is None or next_midnight <= deadline)
    extra = max(0, _granted(team, phase) - used["extra"])
    return Quota(left_today, left_in_total, extra, next_midnight if gets_more else None, zone)


def limit_free_uploads(submission: Submission) -> None:
    """Checks and refunded uploads are counted apart, so that checking often never blocks a real submission."""
    recent = Submission.objects.filter(
        team=submission.team, phase=submission.phase, received_at__gt=submission.received_at - timedelta(hours=1)
    )
    if submission.check_only:
        free = recent.filter(check_only=True)
        refusal = _("Your team has made {limit} checks in an hour. Try again on {time}.")
    else:
        given_back = Q(evaluations__charged=True, evaluations__status__in=[Status.REJECTED, Status.CANCELLED])
        free = recent.filter(given_back)
        refusal = _("Your team has made {limit} rejected or cancelled uploads in an hour. Try again on {time}.")
    times = list(free.order_by("-received_at").values_list("received_at", flat=True)[:FREE_UPLOADS_AN_HOUR])
    if len(times) == FREE_UPLOADS_AN_HOUR and not submission.team.is_baseline:
        again = submission.challenge.time_text(times[-1] + timedelta(hours=1, minutes=1))
        raise OverLimit(refusal.format(limit=FREE_UPLOADS_AN_HOUR, time=again))


def refusals_left(team: Team, phase: Phase, now: datetime) -> int | None:
    """Returns how many more files a program may refuse today, or None where there is no limit.

    A refusal costs no quota, and may depend on the hidden reference. A file that still waits could become one.
    """
    setup = phase.active_setup
    if team.is_baseline or not (setup and setup.program_key and phase.hides_reference(setup)):
        return None
    midnight, next_midnight = day_around(now, phase.challenge.zone)
    today = team.submissions.filter(phase=phase, received_at__gte=midnight, received_at__lt=next_midnight)
    counted = Evaluation.objects.filter(Q(was_refused=True) | Q(status__in=UNFINISHED), setup=setup, is_rescore=False)
    return _left(REFUSALS_A_DAY + _granted(team, phase), counted.filter(submission__in=today).count())


def limit_refusals(team: Team, phase: Phase, now: datetime, same_file: Q) -> None:
    """A file that the program has taken before, as in a check, can tell nothing new."""
    if not phase.task.takes_program or refusals_left(team, phase, now) != 0:
        return
    taken = Evaluation.objects.filter(setup=phase.active_setup, status__in=[Status.CHECKED, Status.SCORED])
    if not team.submissions.filter(same_file, evaluations__in=taken).exists():
        refusal = _(
            "The scoring program has refused, or has yet to try, as many of your team's files as one day allows. "
            "You get more on {time}. Before that, the organizers can give you an extra submission."
        )
        raise OverLimit(refusal.format(time=phase.challenge.time_text(day_around(now, phase.challenge.zone)[1])))


def _granted(team: Team, phase: Phase) -> int:
    return team.allowances.filter(phase=phase).values_list("extra_submissions", flat=True).first() or 0


def _left(limit: int | None, used: int) -> int | None:
    return None if limit is None else max(0, limit - used)
