"""Words for stored values. The values themselves are the same in every language."""

from collections.abc import Iterable, Mapping

from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from speechboard_scoring.messages import Message, joined

_LABELS: Mapping[str, Mapping[str, object]] = {
    "state": {
        "upcoming": pgettext_lazy("of a phase", "Upcoming"),
        "open": pgettext_lazy("of a phase", "Open"),
        "closed": pgettext_lazy("of a phase", "Closed"),
    },
    "subset": {
        "public": pgettext_lazy("subset", "public subset"),
        "private": pgettext_lazy("subset", "private subset"),
    },
    "role": {
        "primary": pgettext_lazy("of a submission", "primary"),
        "contrastive": pgettext_lazy("of a submission", "contrastive"),
        "baseline": pgettext_lazy("of a submission", "baseline"),
        "late": pgettext_lazy("of a submission", "late"),
        "unqualified": pgettext_lazy("of a submission", "misses a threshold"),
    },
    "severity": {"error": pgettext_lazy("of a finding", "Error"), "warning": pgettext_lazy("of a finding", "Warning")},
    "side": {"first": pgettext_lazy("of two systems", "First"), "second": pgettext_lazy("of two systems", "Second")},
    "error": {
        "substitution": pgettext_lazy("kind of error", "substitution"),
        "deletion": pgettext_lazy("kind of error", "deletion"),
        "insertion": pgettext_lazy("kind of error", "insertion"),
    },
}


def label(value: str, kind: str) -> str:
    """Returns the value's label in the reader's language. A value that has none stands for itself."""
    return str(_LABELS[kind].get(value, value))


def titled(title: object, text: object) -> str:
    return _("{title}: {text}").format(title=title, text=text)


def clauses(parts: Iterable[object]) -> Message:
    """Joins with semicolons, since each part may hold a comma."""
    return joined(parts, Message("{first}; {second}"))


def rank_span(ranks: tuple[int, int]) -> str:
    return str(ranks[0]) if ranks[0] == ranks[1] else f"{ranks[0]}–{ranks[1]}"
