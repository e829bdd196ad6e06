"""Keeping a phase scoring after a release has corrected its scorer.

The old scorer is gone, so its setup can score nothing more:

1. `begin_upgrade` makes the active setup again for the new scorer. Uploads wait while a worker checks it.
2. New uploads are then scored under that upgrade, and earlier ones are scored again. The board stays as it was.
3. `results.organizer.upgrades` switches the board once all are done, and tells the organizers.
"""

from django.db import transaction
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase, Setup
from speechboard.challenges.setups import renew_setup
from speechboard.core.errors import Refused
from speechboard.core.jobs import FAULTY, Status
from speechboard.core.languages import as_written
from speechboard.submissions.models import Evaluation
from speechboard_scoring.messages import Message

RECHECK_SECONDS = 30
WAITING = Message("The scorer is being updated. This file keeps its quota slot, and is scored as soon as that is done.")
STUCK = Message(
    "An update of the scorer has failed, and the organizers have been told. "
    "This file keeps its quota slot, and is scored as soon as they have mended that."
)


@transaction.atomic
def begin_upgrade(phase: Phase) -> None:
    """Does nothing unless the active setup is outdated, and has no upgrade for the installed scorer."""
    phase = phase.locked()
    if phase.active_setup is None or not phase.active_setup.is_outdated:
        return
    if upgrade := phase.pending_upgrade:
        is_for_an_earlier_version = (upgrade.task_version or 0) < phase.task.scorer.version
        if not (is_for_an_earlier_version or upgrade.is_outdated):
            return
    renew_setup(phase.active_setup)
    invalidate_boards(phase)


@transaction.atomic
def renew(organizer: Viewer, setup: Setup) -> Setup:
    """Organizers use this to go back to an outdated setup, or to retry an upgrade. A second click adds nothing."""
    phase = setup.phase.locked()
    if not setup.is_outdated:
        raise Refused(_("This setup needs no other scorer."))
    under_way = phase.setups.filter(is_pending=True, reference_key=setup.reference_key, version__gt=setup.version)
    for other in under_way.exclude(status__in=FAULTY):
        has_its_rules = other.has_rules(setup.stated_options, setup.private_share, setup.listed_groups)
        if has_its_rules and other.program_hashes == setup.program_hashes and not other.is_outdated:
            raise Refused(_("Setup {version} is this setup for the present scorer.").format(version=other.version))
    renewed = renew_setup(setup)
    audit(
        organizer,
        phase.challenge,
        Message(
            "Made {setup} again for the present scorer, as setup {version}.",
            setup=as_written(setup),
            version=renewed.version,
        ),
    )
    return renewed


def prepare_to_run(evaluation: Evaluation) -> bool:
    """Returns whether a claimed evaluation can run now. If not, it was deferred, moved to another setup, or dropped."""
    setup = evaluation.setup
    if setup.is_current and (evaluation.is_rescore or setup.pk == setup.phase.active_setup_id):
        return True
    if not evaluation.is_rescore:
        return _follow_phase(evaluation)
    if setup.is_outdated:
        Evaluation.objects.filter(pk=evaluation.pk, lease=evaluation.lease).delete()
    else:
        _defer(evaluation)
    return False


@transaction.atomic
def _follow_phase(evaluation: Evaluation) -> bool:
    """The phase is locked, so that a setup cannot become ready just before the upload is deferred for it."""
    begin_upgrade(evaluation.setup.phase)
    setup = _setup_for_uploads(evaluation.setup.phase.locked())
    if setup == evaluation.setup:
        return True
    if setup is None:
        _defer(evaluation)
    else:
        evaluation.move(Status.RECEIVED, setup=setup, queue="check", attempts=0, waiting_since=None, reason="")
    return False


def _setup_for_uploads(phase: Phase) -> Setup | None:
    for setup in (phase.active_setup, phase.pending_upgrade):
        if setup and setup.status == Status.CHECKED and setup.is_current:
            return setup
    return None


def _defer(evaluation: Evaluation) -> None:
    """The upload waits as long as it takes. Failing would give the slot back, and lose an upload that was on time."""
    upgrade = evaluation.setup.phase.pending_upgrade
    evaluation.hand_back(delay=RECHECK_SECONDS, reason=STUCK if upgrade and upgrade.is_faulty else WAITING)
