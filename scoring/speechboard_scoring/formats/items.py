"""The rules that every task applies to a submission's items: unknown, missing, repeated, or none at all."""

import unicodedata
from collections.abc import Collection, Iterable
from typing import Generic, TypeVar
from weakref import WeakSet

from speechboard_scoring.messages import Message, counted
from speechboard_scoring.messages.findings import Finding, Findings, ItemNumber, Severity, place_of, quote
from speechboard_scoring.messages.phrases import first_examples

AnswerT = TypeVar("AnswerT")

_MAX_MATCHED_LENGTH = 200
_MIN_SIMILARITY = 75

# Findings show only their first unknown id in full, so only that one is worth a search.
_searched: WeakSet[Findings] = WeakSet()


def report_unknown(
    item: str, known_ids: Collection[str], noun: str, findings: Findings, file: str | None, line: int | None
) -> None:
    """An item that the reference lacks is an error, unless it once had it. `noun` is singular, such as "session"."""
    quoted = quote(item)
    if item in findings.withdrawn:
        message = Message("The {noun} {item} was taken out of the test set, so it is ignored.", noun=noun, item=quoted)
        findings.warning("withdrawn-item", message, file, line, quoted)
        return
    nearest = None if findings in _searched else _nearest(item, known_ids)
    _searched.add(findings)
    if nearest:
        message = Message(
            "The {noun} {item} is not in the reference; did you mean {nearest}?",
            noun=noun,
            item=quoted,
            nearest=quote(nearest),
        )
    else:
        message = Message(
            "The {noun} {item} is not in the reference. Correct its id, or remove it.", noun=noun, item=quoted
        )
    findings.error("unknown-item", message, file, line, quoted)


def report_missing(
    missing_ids: Iterable[str],
    noun: str,
    cost: str,
    findings: Findings,
    file: str | None = None,
    line: int | None = None,
    severity: Severity = "warning",
) -> None:
    """Warns once of all missing items, if there are any. `cost` is a whole sentence on what they earn.

    `file` and `line` say where the first of them should have been.
    """
    missing = list(missing_ids)
    if not missing:
        return
    message = counted(
        "{count} {noun} is missing: {examples} {cost}",
        "{count} {noun}s are missing: {examples} {cost}",
        len(missing),
        noun=noun,
        examples=first_examples(missing),
        cost=cost,
    )
    findings.add(f"missing {noun}", Finding(severity, message, file, line, "missing-item"))


def report_empty(noun: str, findings: Findings) -> None:
    """A file with no item is an error, unless another error already says why none was read."""
    if not findings.has_errors:
        message = Message("No {noun} was found. Check that this is the right file and that it was saved.", noun=noun)
        findings.error("no-items", message)


class Items(Generic[AnswerT]):
    """Collects answers by id under those rules. A reference has no `known_ids`, and may hold any id."""

    def __init__(self, noun: str, findings: Findings, known_ids: Iterable[str] | None = None) -> None:
        self._noun, self._findings = noun, findings
        self._known = None if known_ids is None else dict.fromkeys(known_ids)
        self.answers: dict[str, AnswerT] = {}
        self._places: dict[str, tuple[str, int | None]] = {}

    def __contains__(self, item: object) -> bool:
        """Returns whether the reference has this id."""
        return self._known is None or item in self._known

    def add(self, item: str, answer: AnswerT, file: str, line: int | None) -> bool:
        """Returns whether the answer was kept, which it is if its item is known and has not come before."""
        if not item:
            message = Message("The {noun} has no id. Add it, or remove the row.", noun=self._noun)
            self._findings.error("no-id", message, file, line)
        elif self._known is not None and item not in self._known:
            report_unknown(item, self._known, self._noun, self._findings, file, line)
        elif item not in self.answers:
            self.answers[item], self._places[item] = answer, (file, line)
            return True
        elif self.answers[item] != answer:
            finding = Finding("error", self._repeated(item, file), file, line, "repeated-item")
            self._findings.add(f"repeated {self._noun}", finding, quote(item))
        return False

    def _repeated(self, item: str, later_file: str) -> str:
        file, line = self._places[item]
        values = {"noun": self._noun, "item": quote(item)}
        if line and file == later_file and not isinstance(line, ItemNumber):
            return Message(
                "The {noun} {item} is also on line {line}, and the two differ. Keep one.", line=line, **values
            )
        place = place_of(file, line)
        return Message("The {noun} {item} is also in {file}, and the two differ. Keep one.", file=place, **values)

    def finish(self, cost: str = "") -> dict[str, AnswerT]:
        """Returns the answers, after reporting that there are none, or which are missing and what that costs."""
        if not self.answers:
            report_empty(self._noun, self._findings)
        elif self._known is not None:
            missing = (item for item in self._known if item not in self.answers)
            report_missing(missing, self._noun, cost, self._findings)
        return self.answers


class Spellings:
    """Warns where `Acoustic` beside `acoustic` would split a slice in two."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._seen: set[tuple[str, str]] = set()
        self._first: dict[tuple[str, str], str] = {}

    def check(self, column: str, value: str, file: str, line: int) -> None:
        if (column, value) in self._seen:
            return
        self._seen.add((column, value))
        plain = "".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".")
        first = self._first.setdefault((column, plain), value)
        if first != value:
            message = Message(
                "The {column} {value} counts apart from {first}. Spell them alike to join them.",
                column=column,
                value=quote(value),
                first=quote(first),
            )
            self._findings.add(f"spelling {column}", Finding("warning", message, file, line, "two-spellings"))


def _nearest(item: str, known_ids: Collection[str]) -> str | None:
    from rapidfuzz import fuzz, process  # Only a faulty file needs it.

    if len(item) > _MAX_MATCHED_LENGTH:
        return None
    # The usual slips are a file name for an id or the reverse, another letter case, and zeros lost in a spreadsheet.
    name = item.replace("\\", "/").rpartition("/")[2]
    slips = {_loose(item), _loose(name), _loose(name.rpartition(".")[0] or name)}
    for known in known_ids:
        if _loose(known) in slips or known.rpartition(".")[0] == item:
            return known
    match = process.extractOne(item, list(known_ids), scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY)
    return match[0] if match else None


def _loose(item: str) -> str:
    return item.casefold().lstrip("0")
