import math
from datetime import datetime

import yaml
from django.utils import timezone, translation
from django.utils.text import Truncator
from rapidfuzz.distance import Prefix

from speechboard.accounts.models import User, Viewer
from speechboard.challenges.models import AuditEntry, Challenge
from speechboard.challenges.models.challenge import THE_COMMAND_LINE
from speechboard.core.zones import zone_label
from speechboard_scoring.messages import ENGLISH, Message, translated, wording_of

THE_SITE = "Speechboard"  # This is the actor of whatever happens by itself.
SHOWN_LENGTH = 80


def audit(actor: Viewer | str | None, challenge: Challenge, action: str) -> None:
    """Records what was changed or downloaded. Each organizer reads a `Message` in their own language."""
    AuditEntry.objects.create(
        challenge=challenge,
        actor=translated(actor or THE_COMMAND_LINE, ENGLISH),
        user_id=actor.pk if isinstance(actor, User) else None,
        action=translated(action, ENGLISH),
        wording=wording_of(action),
    )


def describe_change(name: str, old: object, new: object) -> Message:
    if isinstance(old, str) and isinstance(new, str):
        old, new = _from_first_difference(" ".join(old.split()), " ".join(new.split()))
    with translation.override(None):  # Titles and the ellipsis would follow the writer's language.
        return Message("{name} from {old} to {new}", name=name, old=_shown(old), new=_shown(new))


def _from_first_difference(old: str, new: str) -> tuple[str, str]:
    """Two long texts would otherwise be cut to the same beginning."""
    start = Prefix.similarity(old, new) - 20
    is_cut = start > 0 and max(len(old), len(new)) > SHOWN_LENGTH
    return (f"…{old[start:]}", f"…{new[start:]}") if is_cut else (old, new)


def _shown(value: object) -> str:
    if value is None or value in ("", [], {}):
        return Message("empty")
    if isinstance(value, datetime):
        local = timezone.localtime(value)
        return f"{local:%Y-%m-%d %H:%M:%S} {zone_label(local)}"
    if isinstance(value, dict) or (isinstance(value, list) and isinstance(value[0], dict)):
        # A ranking rule may differ in its last word, and both the log and an organizer's consent must tell.
        text = yaml.safe_dump(value, default_flow_style=True, allow_unicode=True, sort_keys=True, width=math.inf)
        return Truncator(text.strip()).chars(2000)
    if isinstance(value, list):
        return Truncator(", ".join(map(str, value))).chars(2000)
    return Truncator(" ".join(str(value).split())).chars(SHOWN_LENGTH)
