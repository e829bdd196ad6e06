"""Corrections: scoring a phase again under a new setup, and switching to it."""

from contextlib import suppress

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.approvals import awaiting_approval
from speechboard.challenges.audit import audit
from speechboard.challenges.exposure import is_unasked_copy
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase, Setup
from speechboard.core.database import database_now
from speechboard.core.errors import Refused
from speechboard.core.jobs import FAULTY, UNFINISHED, Status, Superseded
from speechboard.core.languages import as_written
from speechboard.core.queues import wake
from speechboard.submissions.models import Evaluation, Submission
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Finding

COPY_WAITS = Message(
    "Another phase has the same answers, and one of the two would show what the other hides. "
    "So this setup does not become active by itself."
)


@transaction.atomic
def adopt(setup: Setup) -> None:
    """Activates a setup that has just passed its check, or rescores under it if there are ranks to preview."""
    phase = setup.phase.locked()
    setup.refresh_from_db(fields=["is_pending", "findings"])
    if not setup.is_pending:
        return
    mended = phase.setups.filter(version__lt=setup.version, status__in=FAULTY, upgrade_of=None)
    if setup.upgrade_of_id:
        _resume_uploads(phase)
    else:
        mended.update(is_pending=False)
    # Baselines that were scored on a template's reference are not worth a preview.
    ranked = _scored(phase) if phase.has_real_reference else _scored(phase).filter(submission__team__is_baseline=False)
    if setup.upgrade_of_id or ranked.exists():
        rescore(setup)
    elif is_unasked_copy(setup):
        warning = Finding("warning", COPY_WAITS, code="shared-reference")
        Setup.objects.filter(pk=setup.pk).update(findings=[warning.to_stored(), *setup.findings])
        rescore(setup)
    else:
        activate(setup)  # There are no ranks to move yet, so there is nothing to preview.


def lacking(setup: Setup) -> QuerySet[Submission]:
    """Rejected files are left out: they cost no quota, so scoring them now would be a free submission."""
    return Submission.objects.filter(pk__in=_scored(setup.phase).values("submission")).exclude(evaluations__setup=setup)


def rescore(setup: Setup, submission: Submission | None = None) -> None:
    if setup.is_outdated or setup.is_discarded:
        return
    wanted = lacking(setup).filter(pk=submission.pk) if submission else lacking(setup)
    rows = [Evaluation(submission_id=pk, setup=setup, is_rescore=True) for pk in wanted.values_list("pk", flat=True)]
    if Evaluation.objects.bulk_create(rows, ignore_conflicts=True):
        wake("check")  # The sweeper wakes workers for the rest.


@transaction.atomic
def catch_up(phase: Phase, submission: Submission | None = None, scored_under: Setup | None = None) -> None:
    """What is scored under one setup is also needed under the active one, and under those that may follow it."""
    phase = phase.locked()
    for setup in phase.setups.filter(Q(pk=phase.active_setup_id) | Q(is_pending=True), status=Status.CHECKED):
        if setup != scored_under:
            rescore(setup, submission)


def unready_count(setup: Setup) -> int:
    return lacking(setup).count() + setup.evaluations.filter(is_rescore=True, status__in=UNFINISHED).count()


@transaction.atomic
def switch(organizer: Viewer, setup: Setup) -> None:
    setup.phase.challenge.lock()
    phase = setup.phase.locked()
    if setup.pk == phase.active_setup_id:
        return
    setup.refresh_from_db()
    if setup.status != Status.CHECKED or setup.is_discarded or not setup.is_current:
        raise Refused(_("This setup is not valid, was discarded, or was made with another version of the scorer."))
    if count := unready_count(setup):
        problem = _("{count} submission(s) are not yet scored under this setup. Switch when they are.")
        raise Refused(problem.format(count=count))
    activate(setup)
    action = Message("Switched {phase} to setup {version}.", phase=as_written(phase), version=setup.version)
    audit(organizer, phase.challenge, action)


def activate(setup: Setup) -> None:
    """The caller locks the phase. One row changes, so a board never mixes the old setup and the new one."""
    phase = setup.phase
    passed_over = Q(pk=setup.pk) | Q(upgrade_of__isnull=False)
    if setup.upgrade_of_id is None:  # An upgrade decides nothing about the organizers' own corrections.
        passed_over |= Q(version__lt=setup.version)
    phase.setups.filter(passed_over).update(is_pending=False)
    for unapproved in awaiting_approval().filter(phase=phase, is_pending=False):
        with suppress(Superseded):  # It has just been approved.
            unapproved.move(Status.CANCELLED)
    Phase.objects.filter(pk=phase.pk).update(active_setup=setup)
    invalidate_boards(phase)
    _resume_uploads(phase)


def _scored(phase: Phase) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(setup__phase=phase, status=Status.SCORED)


def _resume_uploads(phase: Phase) -> None:
    """Deferred uploads may be able to run now. The worker that takes one moves it to the right setup."""
    now = database_now()
    deferred = Evaluation.objects.filter(setup__phase=phase, is_rescore=False, lease=None, due_at__gt=now)
    queues = set(deferred.values_list("queue", flat=True))
    deferred.update(due_at=now)
    for queue in queues:
        wake(queue)
