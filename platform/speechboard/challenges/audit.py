from datetime import datetime

from django.utils.text import Truncator

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import AuditEntry, Challenge

THE_SITE = "Speechboard"  # the actor of what happens by itself


def audit(actor: Viewer | str | None, challenge: Challenge, action: str) -> None:
    """Note what was changed or downloaded."""
    AuditEntry.objects.create(challenge=challenge, actor=str(actor or "the command line"), action=action)


def describe_change(name: str, old: object, new: object) -> str:
    return f"{name} from {_shown(old)} to {_shown(new)}"


def _shown(value: object) -> str:
    if value is None or value in ("", [], {}):
        return "empty"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S} UTC"
    return Truncator(" ".join(str(value).split())).chars(80)
