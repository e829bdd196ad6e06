"""Giving a phase its reference and options."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from django.core.files import File
from django.db import transaction
from django.utils.translation import gettext as _

from speechboard.accounts.models import User, Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.exposure import Exposure, exposing_changes, usual_seed
from speechboard.challenges.models import Phase, Setup
from speechboard.core.errors import NotAllowed, Refused
from speechboard.core.jobs import TRANSITIONS, Status
from speechboard.core.languages import as_written
from speechboard.core.queues import wake
from speechboard.core.storage import delete_after_commit, sha256_of, store
from speechboard_scoring.messages import Message, sentences, translated


def add_setup(
    phase: Phase,
    reference: File | None,
    options: dict[str, object],
    private_share: float | None = None,
    private_groups: Sequence[str] = (),
    split_seed: str = "",
    program: File | None = None,
    example: File | None = None,
) -> Setup:
    """Stores a new version for a worker to check. For a file that is not given, that of the base setup is used."""
    previous = phase.base_setup
    if not (previous or reference is not None):
        raise Refused(_("The first setup of a phase needs a reference."))
    if phase.task.takes_program and not (previous or program is not None):
        raise Refused(_("The first setup of this phase needs a scoring program."))
    files, stored_keys = _files_of(previous) if previous else {}, []
    for role, file in zip(phase.task.uploads, (reference, program, example), strict=False):
        if file is not None:
            stored = store(f"{role}s", file)
            files |= {f"{role}_key": stored.key, f"{role}_name": stored.name, f"{role}_sha256": stored.sha256}
            stored_keys.append(stored.key)
    sha256, hashes = files["reference_sha256"], (files.get("program_sha256", ""), files.get("example_sha256", ""))
    with transaction.atomic():
        latest = phase.locked().setups.first()
        is_under_way = latest and latest.is_pending and not latest.is_faulty
        wanted = sha256, options, private_share, private_groups, split_seed, hashes
        if latest and is_under_way and latest.matches(*wanted):
            for key in stored_keys:
                delete_after_commit(key)
            return latest  # This was a second click.
        return _create(
            phase,
            options=options,
            private_share=private_share,
            private_groups=sorted(private_groups),
            split_seed=split_seed or usual_seed(phase, sha256) or secrets.token_hex(16),
            **files,
        )


def _files_of(setup: Setup) -> dict[str, str]:
    names = [f"{role}_{part}" for role in setup.phase.task.uploads for part in ("key", "name", "sha256")]
    return {name: getattr(setup, name) for name in names}


def replace_reference(phase: Phase, reference: File, user: User | None = None) -> Setup:
    """Adds a setup that differs from the base setup in its reference alone. Nobody can be asked for consent here."""
    before = Exposure.of(phase)
    changes = exposing_changes(user, [before], [replace(before, sha256=sha256_of(reference))])
    if questions := [change.explained for change in changes if change.needs_consent]:
        advice = _("To use this reference all the same, upload it on the phase's page in the admin.")
        raise NotAllowed(translated(sentences(*questions, advice)))
    base = phase.base_setup
    if base is None:
        return add_setup(phase, reference, {})
    return add_setup(phase, reference, base.stated_options, base.private_share, base.listed_groups)


@transaction.atomic
def renew_setup(setup: Setup) -> Setup:
    """Copies a setup for the installed scorer. A copy of the active setup is its upgrade, and replaces earlier ones."""
    phase = setup.phase.locked()
    is_active = setup.pk == phase.active_setup_id
    (setup.upgrades if is_active else Setup.objects.filter(pk=setup.pk)).update(is_pending=False)
    if not is_active:
        return _copy(setup)
    return _copy(setup, upgrade_of=setup, pins=setup.pins, seconds_an_item=setup.seconds_an_item)


def _copy(setup: Setup, **fields: object) -> Setup:
    return _create(
        setup.phase,
        options=setup.stated_options,
        private_share=setup.private_share,
        private_groups=setup.listed_groups,
        split_seed=setup.split_seed,
        task_version=setup.phase.task.scorer.version,
        **_files_of(setup),
        **fields,
    )


@transaction.atomic
def check_again(organizer: Viewer, setup: Setup) -> None:
    """Repeats the check after a fault was mended elsewhere, as in the task or on a model server."""
    setup = setup.phase.locked().setups.get(pk=setup.pk)
    if not (setup.can_be_discarded and setup.is_faulty):
        raise Refused(_("Setup {version} is not waiting to be mended.").format(version=setup.version))
    version = renew_setup(setup).version
    action = Message("Had {setup} checked again, as setup {version}.", setup=as_written(setup), version=version)
    audit(organizer, setup.phase.challenge, action)


@transaction.atomic
def try_models_again(organizer: Viewer, setup: Setup) -> None:
    """Repeats the active setup with the weights, the precision and the pace that the model workers have now."""
    phase = setup.phase.locked()
    if setup.pk != phase.active_setup_id or phase.waiting_correction:
        raise Refused(_("Another setup has been made since setup {version}.").format(version=setup.version))
    version = _copy(setup).version
    action = Message(
        "Had the models of {setup} tried again, as setup {version}.", setup=as_written(setup), version=version
    )
    audit(organizer, phase.challenge, action)


@transaction.atomic
def discard_setup(organizer: Viewer | None, setup: Setup) -> None:
    """The setup stays on the phase's page as a record, and scores nothing more."""
    setup = setup.phase.locked().setups.select_for_update().get(pk=setup.pk)
    if setup.is_discarded:
        return
    if not setup.can_be_discarded:
        problem = _("Setup {version} is in use or has been passed over, so it cannot be discarded.")
        raise Refused(problem.format(version=setup.version))
    setup.write(is_discarded=True, is_pending=False)
    if Status.CANCELLED in TRANSITIONS.get(setup.status, ()):
        setup.move(Status.CANCELLED)
    setup.evaluations.filter(is_rescore=True).exclude(status=Status.SCORED).delete()
    audit(organizer, setup.phase.challenge, Message("Discarded {setup}.", setup=as_written(setup)))


@transaction.atomic
def _create(phase: Phase, **fields: object) -> Setup:
    latest = phase.locked().setups.first()
    setup = phase.setups.create(version=latest.version + 1 if latest else 1, **fields)
    wake(setup.queue)
    return setup
