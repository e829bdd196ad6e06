"""What an import changes, and which of those changes show more than before or move final results."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from speechboard.challenges.audit import describe_change
from speechboard.challenges.models import Challenge, Feedback
from speechboard.core.errors import Refused

FEEDBACK_ORDER: list[str] = [Feedback.NONE, Feedback.SCORES, Feedback.FULL]


def _is_sooner(old: datetime | None, new: datetime | None) -> bool:
    return new is not None and (old is None or new < old)


# By field, whether going from an old value to a different new one shows more.
_SHOWS_MORE: dict[str, Callable[[Any, Any], bool]] = {
    "is_draft": lambda old, new: not new,
    "anonymous": lambda old, new: not new,
    "teams_only": lambda old, new: not new,
    "items_released": lambda old, new: new,
    # These three decide who gets the pages for teams and the example, which lists the test set's ids.
    "registration": lambda old, new: new != Challenge.Registration.APPROVAL and old != Challenge.Registration.OPEN,
    "email_domains": lambda old, new: bool(old and set(new.split()) - set(old.split())),
    "opens_at": lambda old, new: old is not None and (new is None or new < old),
    "feedback": lambda old, new: FEEDBACK_ORDER.index(new) > FEEDBACK_ORDER.index(old),
    "reveal_at": _is_sooner,
}
_DECIDES_RANKS = ("ranking_metric", "requires_description", "overall", "overall_weight")


@dataclass(frozen=True)
class Change:
    place: str
    text: str
    needs_consent: bool = False

    def __str__(self) -> str:
        return f"{self.place}: {self.text}."

    @classmethod
    def of_field(cls, place: str, name: str, old: object, new: object, has_final_results: bool = False) -> "Change":
        shows_more = name in _SHOWS_MORE and _SHOWS_MORE[name](old, new)
        return cls(place, describe_change(name, old, new), shows_more or (has_final_results and name in _DECIDES_RANKS))


class NeedsConsent(Refused):
    """The import was not made. Giving `consent` to another try makes it, if the same changes need it."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.changes = changes
        listed = "\n".join(str(change) for change in changes if change.needs_consent)
        self.consent = hashlib.sha256(listed.encode()).hexdigest()
        super().__init__(f"Nothing was imported, as the bundle would show more or move final results.\n{listed}")
