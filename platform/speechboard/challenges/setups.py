"""Giving a phase its reference and options."""

import secrets
from collections.abc import Sequence

from django.core.files import File
from django.db import transaction

from speechboard.challenges.models import Phase, Setup
from speechboard.core.errors import Refused
from speechboard.core.queues import wake
from speechboard.core.storage import store


def add_setup(
    phase: Phase,
    reference: File | None,
    options: dict[str, object],
    private_share: float | None = None,
    private_groups: Sequence[str] = (),
    split_seed: str = "",
) -> Setup:
    """Store a new version for a worker to check. Without `reference`, that of the base setup is used again."""
    previous = phase.base_setup
    if reference is not None:
        stored = store("references", reference)
        key, name, sha256 = stored.key, stored.name, stored.sha256
    elif previous:
        key, name, sha256 = previous.reference_key, previous.reference_name, previous.reference_sha256
    else:
        raise Refused("The first setup of a phase needs a reference.")
    return _create(
        phase,
        reference_key=key,
        reference_name=name,
        reference_sha256=sha256,
        options=options,
        private_share=private_share,
        private_groups=sorted(private_groups),
        # With a new seed, groups whose scores teams have seen would move into the private subset.
        split_seed=split_seed or (previous.split_seed if previous else secrets.token_hex(16)),
    )


def replace_reference(phase: Phase, reference: File) -> Setup:
    """A new setup that differs from the base setup in its reference alone."""
    base = phase.base_setup
    if base is None:
        return add_setup(phase, reference, {})
    return add_setup(phase, reference, base.stated_options, base.private_share, base.listed_groups)


@transaction.atomic
def renew_setup(setup: Setup) -> Setup:
    """The same setup for the installed scorer. That of the active setup is its upgrade, and replaces earlier ones."""
    phase = setup.phase.locked()
    is_active = setup.pk == phase.active_setup_id
    (setup.upgrades if is_active else Setup.objects.filter(pk=setup.pk)).update(is_pending=False)
    return _create(
        phase,
        reference_key=setup.reference_key,
        reference_name=setup.reference_name,
        reference_sha256=setup.reference_sha256,
        options=setup.stated_options,
        private_share=setup.private_share,
        private_groups=setup.listed_groups,
        split_seed=setup.split_seed,
        task_version=phase.task.scorer.version,
        upgrade_of=setup if is_active else None,
    )


@transaction.atomic
def _create(phase: Phase, **fields: object) -> Setup:
    latest = phase.locked().setups.first()
    setup = phase.setups.create(version=latest.version + 1 if latest else 1, **fields)
    wake(setup.queue)
    return setup
