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
    """Store a new version for a worker to check. Without `reference`, the last one is used again."""
    previous = phase.setups.first()
    if reference is not None:
        stored = store("references", reference)
        key, name, sha256 = stored.key, stored.name, stored.sha256
    elif previous:
        key, name, sha256 = previous.reference_key, previous.reference_name, previous.reference_sha256
    else:
        raise Refused("The first setup of a phase needs a reference.")
    with transaction.atomic():
        Phase.objects.select_for_update(of=["self"]).get(pk=phase.pk)
        latest = phase.setups.first()
        setup = phase.setups.create(
            version=latest.version + 1 if latest else 1,
            reference_key=key,
            reference_name=name,
            reference_sha256=sha256,
            options=options,
            private_share=private_share,
            private_groups=sorted(private_groups),
            # With a new seed, groups whose scores teams have seen would move into the private subset.
            split_seed=split_seed or (latest.split_seed if latest else secrets.token_hex(16)),
        )
        wake(setup.queue)
    return setup


def replace_reference(phase: Phase, reference: File) -> Setup:
    """A new setup that differs from the last one in its reference alone."""
    last = phase.setups.first() or Setup()
    return add_setup(
        phase, reference, last.options, last.private_share, () if last.private_share else last.private_groups
    )
