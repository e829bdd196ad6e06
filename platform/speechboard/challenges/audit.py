from speechboard.accounts.models import Viewer
from speechboard.challenges.models import AuditEntry, Challenge

THE_SITE = "Speechboard"  # the actor of what happens by itself


def audit(actor: Viewer | str | None, challenge: Challenge, action: str) -> None:
    """Note what was changed or downloaded."""
    AuditEntry.objects.create(challenge=challenge, actor=str(actor or "the command line"), action=action)
