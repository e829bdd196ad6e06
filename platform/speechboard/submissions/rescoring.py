"""Corrections: scoring a phase again under a new setup, switching to it, and retrying what failed."""

from django.db import transaction
from django.db.models import QuerySet

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.models import Phase, Setup
from speechboard.core.errors import Refused
from speechboard.core.jobs import UNFINISHED, Status, Superseded
from speechboard.core.queues import wake
from speechboard.submissions.models import Evaluation, Submission


@transaction.atomic
def adopt(setup: Setup) -> None:
    """For a setup that has just passed its check."""
    phase = _locked(setup.phase_id)
    Phase.objects.filter(pk=phase.pk).touch()
    if phase.submissions.filter(check_only=False).exists():
        rescore(setup)
    elif phase.active_setup is None or phase.active_setup.version < setup.version:
        # There are no ranks to move yet, so there is nothing to preview.
        Phase.objects.filter(pk=phase.pk).update(active_setup=setup)


def lacking(setup: Setup) -> QuerySet[Submission]:
    """Rejected files are left out: they cost no quota, so scoring them now would be a free submission."""
    accepted = Evaluation.objects.filter(submission__phase=setup.phase_id, status=Status.SCORED)
    return Submission.objects.filter(pk__in=accepted.values("submission")).exclude(evaluations__setup=setup)


def rescore(setup: Setup, submission: Submission | None = None) -> None:
    wanted = lacking(setup).filter(pk=submission.pk) if submission else lacking(setup)
    rows = [Evaluation(submission_id=pk, setup=setup, is_rescore=True) for pk in wanted.values_list("pk", flat=True)]
    if Evaluation.objects.bulk_create(rows, ignore_conflicts=True):
        wake("check")  # the sweeper wakes workers for the rest


@transaction.atomic
def catch_up(submission: Submission) -> None:
    """A newly scored submission also needs the active setup, if that changed under it, and the newest one."""
    phase = _locked(submission.phase_id)
    Phase.objects.filter(pk=phase.pk).touch()
    for setup in {phase.active_setup, phase.setups.filter(status=Status.CHECKED).first()}:
        if setup:
            rescore(setup, submission)


def unready_count(setup: Setup) -> int:
    return lacking(setup).count() + setup.evaluations.filter(is_rescore=True, status__in=UNFINISHED).count()


@transaction.atomic
def switch(organizer: Viewer, setup: Setup) -> None:
    """One row changes, so a board is of the old setup or of the new one, and never of both."""
    setup.phase.challenge.lock()
    phase = _locked(setup.phase_id)
    if setup.status != Status.CHECKED or setup.is_outdated:
        raise Refused("This setup is not valid, or was made with another version of the scorer.")
    if count := unready_count(setup):
        raise Refused(f"{count} submission(s) are not yet scored under this setup. Switch when they are.")
    Phase.objects.filter(pk=phase.pk).update(active_setup=setup)
    audit(organizer, phase.challenge, f"Switched {phase} to setup {setup.version}.")


def retry(organizer: Viewer, evaluation: Evaluation) -> None:
    """The slot came back when it failed, and is not taken again."""
    submission, setup = evaluation.submission, evaluation.setup
    active = submission.phase.active_setup
    if active and not evaluation.is_rescore and not submission.evaluations.filter(setup=active).exists():
        setup = active  # the one that it failed under may have been replaced for that very reason
    if setup.is_outdated:
        raise Refused("The scorer has changed. Save the phase to make a new setup, switch to it, and then retry.")
    try:
        evaluation.move(
            Status.RECEIVED, setup=setup, queue="check", attempts=0, charged=False, waiting_since=None, reason=""
        )
    except Superseded:
        raise Refused("It is no longer failed.") from None
    audit(organizer, submission.phase.challenge, f"Retried submission {submission.pk}.")


def _locked(phase_id: int) -> Phase:
    return Phase.objects.select_for_update(no_key=True, of=["self"]).get(pk=phase_id)
