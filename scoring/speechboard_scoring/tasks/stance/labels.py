"""Who is labelled in a dimension, and at which pole."""

from dataclasses import dataclass, field

from speechboard_scoring.files import Record
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.tasks.stance.dimensions import fold
from speechboard_scoring.tasks.stance.options import StanceOptions

SIDES = ("a", "b")
PARTNER = {"a": "b", "b": "a"}
LABEL_COLUMNS = {f"label_{side}": (f"category_{side}", f"role_{side}") for side in SIDES}

_MAX_NAME_LENGTH = 80
_ROLE, _CATEGORY = Message("role"), Message("category")


@dataclass(frozen=True)
class Label:
    """Two rows of one conversation agree if their poles do."""

    is_positive: bool
    category: str = field(compare=False)
    role: str = field(compare=False)  # It is empty where the table gives none.


class Labeller:
    """Labels the speakers of one dimension. One who may have been meant to count, and does not, draws a warning."""

    def __init__(self, name: str, options: StanceOptions, findings: Findings) -> None:
        self._name, self._findings = name, findings
        self._dimension = dimension = options.all_dimensions[name]
        self._categories = _poles(dimension.positive, dimension.negative)
        self._roles = _poles(dimension.positive_roles, dimension.negative_roles)
        self._needs_role = options.speakers == "roles" and bool(self._roles)
        self._meant: dict[tuple[str, str], str | None] = {}

    def labels(self, record: Record) -> dict[str, Label]:
        return {side: label for side in SIDES if (label := self._label(record, side))}

    def _label(self, record: Record, side: str) -> Label | None:
        category, role = (record.text(f"{column}_{side}")[:_MAX_NAME_LENGTH] for column in ("category", "role"))
        role, role_pole = self._roles.get(fold(role), (role, None))
        if f"category_{side}" not in record.fields:
            if role_pole is None:
                self._report_slip(record, _ROLE, role, self._roles)
                return None
            return Label(role_pole, self._dimension.category_of(role, role_pole), role)

        category, pole = self._categories.get(fold(category), (category, None))

        def warn(kind: str, outcome: str) -> None:
            about = Message(
                "Speaker {side} has the category {category} and the role {role}.",
                side=side,
                category=quote(category),
                role=quote(role),
            )
            self._warn(record, kind, sentences(about, outcome))

        if pole is None:
            if role_pole is None:
                self._report_slip(record, _CATEGORY, category, self._categories)
            else:
                warn(
                    "role-alone",
                    Message("Only the role is of {dimension}, so it is not labelled.", dimension=self._name),
                )
            return None
        if role_pole is None and self._needs_role and all(f"role_{each}" in record.fields for each in SIDES):
            fix = Message("To label by category alone, set the option speakers to categories.")
            warn(
                "category-alone",
                Message("{dimension} has no such role, so it is not labelled. {fix}", dimension=self._name, fix=fix),
            )
            return None
        if role_pole not in (None, pole):
            warn("opposite-poles", Message("They are at opposite poles, and the category decides."))
        return Label(pole, category, role)

    def _report_slip(self, record: Record, column: str, text: str, known: dict[str, tuple[str, bool]]) -> None:
        if (column, text) not in self._meant:
            self._meant[column, text] = next((name for key, (name, _) in known.items() if _is_slip(text, key)), None)
        if meant := self._meant[column, text]:
            message = Message(
                "The {column} {text} labels nobody in {dimension}; did you mean {meant}?",
                column=column,
                text=quote(text),
                dimension=self._name,
                meant=quote(meant),
            )
            self._warn(record, "near-miss", message)

    def _warn(self, record: Record, kind: str, message: str) -> None:
        self._findings.warning(kind, message, record.file, record.line)


def _poles(positive: tuple[str, ...], negative: tuple[str, ...]) -> dict[str, tuple[str, bool]]:
    """Returns by folded name: its spelling, and whether it is at the positive pole."""
    return {fold(name): (name, name in positive) for name in positive + negative}


def _is_slip(text: str, known: str) -> bool:
    """Tells whether the text is one letter off, or has more words or marks around it."""
    from rapidfuzz.distance import OSA

    words = "".join(each if each.isalnum() or each == "-" else " " for each in fold(text)).split()
    return known in words or (len(known) > 3 and OSA.distance(fold(text), known) <= 1)
