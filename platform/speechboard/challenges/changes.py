"""Which changes show more than before, shut teams out or move final results. The admin and imports ask first."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db import models
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.challenges.audit import describe_change
from speechboard.challenges.models import Challenge, DataFile, Feedback, Phase, Track, TrackTask
from speechboard.core.errors import Refused
from speechboard_scoring.messages import Message, lines, sentences

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

FEEDBACK_ORDER: list[str] = [Feedback.NONE, Feedback.SCORES, Feedback.FULL]


def gives_more(old: str, new: str) -> bool:
    return FEEDBACK_ORDER.index(new) > FEEDBACK_ORDER.index(old)


def _is_sooner(old: datetime | None, new: datetime | None) -> bool:
    return new is not None and (old is None or new < old)


def _starts_sooner(old: datetime | None, new: datetime | None) -> bool:
    return old is not None and (new is None or new < old)


def _is_cut_short(old: datetime | None, new: datetime | None) -> bool:
    return new is not None and _is_sooner(old or timezone.now(), new)


class _Rule(NamedTuple):
    field: str
    applies: Callable[[Any, Any], bool]  # It gets the old value and a different new one.
    consequence: "StrOrPromise"


# Whoever is admitted gets the pages for teams, their data and the example, which lists the test set's ids.
_ADMITS_MORE = gettext_lazy("More people can register, and so get what is meant for teams.")
_RELEASES_MORE = gettext_lazy("More people can download this file.")
_MOVES_RANKS = gettext_lazy("Results are revealed already, and this can change who wins.")

_SHOWS_MORE = [
    _Rule(
        "is_draft", lambda old, new: not new, gettext_lazy("Everyone can see the challenge, and teams can register.")
    ),
    _Rule("anonymous", lambda old, new: not new, gettext_lazy("Boards show the teams' real names.")),
    _Rule("teams_only", lambda old, new: not new, gettext_lazy("Everyone can read this page.")),
    _Rule("participants_only", lambda old, new: not new, gettext_lazy("Everyone can see this board.")),
    _Rule(
        "is_benchmark",
        lambda old, new: new,
        gettext_lazy("After the reveal, teams go on getting scores of the final test set, as the daily quota allows."),
    ),
    _Rule("is_public", lambda old, new: new, gettext_lazy("Boards show what teams have declared here.")),
    _Rule(
        "registration",
        lambda old, new: new != Challenge.Registration.APPROVAL and old != Challenge.Registration.OPEN,
        _ADMITS_MORE,
    ),
    _Rule("email_domains", lambda old, new: bool(old and set(new.split()) - set(old.split())), _ADMITS_MORE),
    _Rule("registration_closed", lambda old, new: not new, _ADMITS_MORE),
    _Rule("registration_opens_at", _starts_sooner, _ADMITS_MORE),
    _Rule("registration_closes_at", lambda old, new: _is_sooner(new, old), _ADMITS_MORE),
    _Rule("opens_at", _starts_sooner, gettext_lazy("Teams get the test set's ids sooner, and can submit sooner.")),
    _Rule(
        "reveal_at", _is_sooner, gettext_lazy("At that time the phase closes for good, and its scores become public.")
    ),
    _Rule(
        "feedback",
        lambda old, new: new == Feedback.FULL,
        gettext_lazy("Every team sees the reference in its reports, and can copy it."),
    ),
    _Rule("feedback", gives_more, gettext_lazy("Everyone sees scores before the reveal, also of earlier submissions.")),
    _Rule(
        "waits_for_ratings",
        lambda old, new: not new,
        gettext_lazy("The results are revealed without waiting for ratings."),
    ),
    _Rule("items_released", lambda old, new: new, gettext_lazy("Once the phase is revealed, teams see its reference.")),
    _Rule(
        "audience",
        lambda old, new: DataFile.Audience.values.index(new) > DataFile.Audience.values.index(old),
        _RELEASES_MORE,
    ),
    _Rule("track", lambda old, new: old is not None and new is not None, _RELEASES_MORE),
    _Rule("released_at", _starts_sooner, gettext_lazy("This file can be downloaded sooner.")),
]
# An old bundle that is imported again would do these in passing.
_SHUTS_TEAMS_OUT = [
    _Rule("is_draft", lambda old, new: new, gettext_lazy("Teams can no longer see the challenge, or submit to it.")),
    _Rule("closes_at", _is_cut_short, gettext_lazy("Uploads that teams expect to be in time are refused.")),
]
_ERASES = [
    _Rule("erase_at", _is_sooner, gettext_lazy("Teams' personal answers and signed files are erased for good.")),
    _Rule("erase_at", lambda old, new: _is_sooner(new, old), gettext_lazy("Teams were told the earlier date.")),
]
_DECIDE_RANKS = (
    "ranking_metric",
    "ranking",
    "scales",
    "requires_description",
    "description_due_at",
    "overall",
    "overall_weight",
)


@dataclass(frozen=True)
class Change:
    place: str  # It is empty if the text is a whole sentence.
    text: str
    consequence: "StrOrPromise" = ""  # It says why the organizer must agree, and is lazy so that `token` can read it.

    def __str__(self) -> str:
        """Returns a `Message`, because an import stores its changes in the audit log."""
        return Message("{place}: {change}.", place=self.place, change=self.text) if self.place else self.text

    @property
    def needs_consent(self) -> bool:
        return bool(self.consequence)

    @property
    def explained(self) -> str:
        return sentences(str(self), self.consequence)

    @property
    def token(self) -> str:
        """An organizer agrees to this very change by sending its token, which is the same in every language."""
        with translation.override(None):
            return hashlib.sha256(self.explained.encode()).hexdigest()[:16]

    @classmethod
    def of_field(cls, place: str, name: str, old: object, new: object, row: models.Model | None = None) -> "Change":
        rules = [*_SHOWS_MORE, *_SHUTS_TEAMS_OUT, *_ERASES]
        consequences = [rule.consequence for rule in rules if rule.field == name and rule.applies(old, new)]
        if name in _DECIDE_RANKS and any(phase.is_past_reveal for phase in _phases_ranked_by(row)):
            consequences.append(_MOVES_RANKS)
        return cls(place, describe_change(name, old, new), next(iter(consequences), ""))

    @classmethod
    def of_new_phase(cls, place: str, phase: Phase) -> list["Change"]:
        """A new phase with a weight reopens an overall ranking that may be final."""
        change = cls.of_field(place, "overall_weight", 0, phase.overall_weight, phase)
        return [change] if phase.overall_weight and change.needs_consent else []

    @classmethod
    def of_ranks(cls, place: str, name: str, old: object, new: object) -> "Change":
        """Describes a decision about a team that stands in revealed results."""
        return cls(place, describe_change(name, old, new), _MOVES_RANKS)


class LeftOut(Change):
    """Something of another platform's bundle that was not carried over, or not as it was."""


def _phases_ranked_by(row: models.Model | None) -> Sequence[Phase]:
    if isinstance(row, Phase):  # Its weight also moves an overall ranking that includes other phases.
        return [row, *Phase.objects.of([row.challenge]).exclude(overall_weight=0)]
    if isinstance(row, TrackTask):
        return list(row.phases.all())
    if isinstance(row, Track):
        return list(Phase.objects.filter(task__track=row))
    return list(Phase.objects.of([row])) if isinstance(row, Challenge) else []


def unanswered(changes: Sequence[Change], consent: str) -> list[Change]:
    return [change for change in changes if change.needs_consent and change.token not in consent.split()]


def consent_to(changes: Sequence[Change]) -> str:
    return " ".join(change.token for change in changes if change.needs_consent)


class NeedsConsent(Refused):
    """The import was not made. Giving `consent` to another try makes it, unless other changes need it by then."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.changes, self.consent = changes, consent_to(changes)
        heading = _("Nothing was imported, as the bundle would show more, shut teams out or move final results.")
        super().__init__(lines([heading, *(change.explained for change in changes if change.needs_consent)]))
