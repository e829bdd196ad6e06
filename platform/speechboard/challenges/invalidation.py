import uuid

from django.db import transaction

from speechboard.challenges.models import Challenge, Phase


@transaction.atomic
def invalidate_boards(changed: Challenge | Phase) -> None:
    """Every cache of a board is keyed by its phase's revision, so each change that a board shows must call this."""
    if isinstance(changed, Phase):
        phases = Phase.objects.filter(pk=changed.pk)
    else:
        changed.lock()
        phases = Phase.objects.of([changed])
    phases.update(revision=uuid.uuid4())
