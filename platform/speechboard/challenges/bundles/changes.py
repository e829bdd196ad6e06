"""What an import changes, and which of those changes show more than before or move final results."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from speechboard.challenges.audit import describe_change
from speechboard.challenges.models import Challenge, DataFile, Feedback
from speechboard.core.errors import Refused
from speechboard_scoring.messages import Message, lines

FEEDBACK_ORDER: list[str] = [Feedback.NONE, Feedback.SCORES, Feedback.FULL]


def _is_sooner(old: datetime | None, new: datetime | None) -> bool:
    return new is not None and (old is None or new < old)


def _starts_sooner(old: datetime | None, new: datetime | None) -> bool:
    return old is not None and (new is None or new < old)


# By field, whether going from an old value to a different new one shows more.
_SHOWS_MORE: dict[str, Callable[[Any, Any], bool]] = {
    "is_draft": lambda old, new: not new,
    "anonymous": lambda old, new: not new,
    "teams_only": lambda old, new: not new,
    "items_released": lambda old, new: new,
    # These three decide who gets the pages for teams and the example, which lists the test set's ids.
    "registration": lambda old, new: new != Challenge.Registration.APPROVAL and old != Challenge.Registration.OPEN,
    "email_domains": lambda old, new: bool(old and set(new.split()) - set(old.split())),
    "opens_at": _starts_sooner,
    "feedback": lambda old, new: FEEDBACK_ORDER.index(new) > FEEDBACK_ORDER.index(old),
    "reveal_at": _is_sooner,
    "registration_closed": lambda old, new: not new,
    "registration_opens_at": _starts_sooner,
    "registration_closes_at": lambda old, new: _is_sooner(new, old),
    "is_public": lambda old, new: new,
    "audience": lambda old, new: DataFile.Audience.values.index(new) > DataFile.Audience.values.index(old),
    "track": lambda old, new: old is not None and new is not None,
    "released_at": _starts_sooner,
}
_DECIDES_RANKS = ("ranking_metric", "requires_description", "overall", "overall_weight")


@dataclass(frozen=True)
class Change:
    place: str  # empty if the text is a whole sentence
    text: str
    needs_consent: bool = False

    def __str__(self) -> str:
        """A `Message`, so it is the same text whoever imports, and the consent to it holds in any language."""
        return Message("{place}: {change}.", place=self.place, change=self.text) if self.place else self.text

    @classmethod
    def of_field(cls, place: str, name: str, old: object, new: object, has_final_results: bool = False) -> "Change":
        shows_more = name in _SHOWS_MORE and _SHOWS_MORE[name](old, new)
        return cls(place, describe_change(name, old, new), shows_more or (has_final_results and name in _DECIDES_RANKS))


class NeedsConsent(Refused):
    """The import was not made. Giving `consent` to another try makes it, if the same changes need it."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.changes = changes
        listed = lines(change for change in changes if change.needs_consent)
        self.consent = hashlib.sha256(listed.encode()).hexdigest()
        heading = Message("Nothing was imported, as the bundle would show more or move final results.")
        super().__init__(lines([heading, listed]))
