from django.db import transaction
from django.utils import timezone

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase


@transaction.atomic
def reveal_now(organizer: Viewer, phase: Phase) -> None:
    """This also closes a phase that is still open."""
    if not phase.is_revealed:
        phase.challenge.lock()
        now = timezone.now()
        opens_at = phase.opens_at if phase.opens_at and phase.opens_at < now else None
        Phase.objects.filter(pk=phase.pk).update(
            reveal_at=now, opens_at=opens_at, closes_at=min(phase.closes_at or now, now)
        )
        invalidate_boards(phase)
        audit(organizer, phase.challenge, f"Revealed the final scores of {phase}.")
