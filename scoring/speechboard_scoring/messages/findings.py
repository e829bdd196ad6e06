"""What is wrong with a file, in words that name the cause and the fix."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from speechboard_scoring.messages import (
    ENGLISH,
    Message,
    from_wording,
    joined,
    listed,
    translated,
    with_values_changed,
    wording_of,
)

Severity = Literal["error", "warning"]

EXAMPLES_SHOWN = 3
QUOTE_LENGTH = 60


class ItemNumber(int):
    """Stands in for the line of an item in a JSON list, since the json module keeps no positions."""


@dataclass(frozen=True)
class Finding:
    """An error refuses the file; a warning lets it be scored and says what it will cost."""

    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None
    code: str | None = field(default=None, compare=False)  # It names the kind of fault, in any language.

    def describe(self) -> str:
        """Returns the finding with its place, on one line."""
        parts = [self.file or "", _line(self.line), self.message]
        return joined(parts, Message("{first}: {second}"))

    def for_reader(self) -> dict[str, Any]:
        """Returns JSON data in the reader's language."""
        place = {"file": self.file, "line": self.line}
        return {"severity": self.severity, "message": translated(self.message), **place, "code": self.code}

    def to_stored(self) -> dict[str, Any]:
        """Returns JSON data, from which any language can be made."""
        return self.for_reader() | {"message": translated(self.message, ENGLISH), "wording": wording_of(self.message)}

    @staticmethod
    def from_stored(stored: Mapping[str, Any]) -> "Finding":
        """Release 0.1.0 stored neither a code nor a wording."""
        message = from_wording(stored.get("wording") or stored["message"])
        return Finding(stored["severity"], message, stored.get("file"), stored.get("line"), stored.get("code"))


class Unreadable(Exception):
    """A fault that ends the reading of a file. It becomes an error finding."""

    def __init__(
        self, message: str, file: str | None = None, line: int | None = None, *, code: str = "unreadable"
    ) -> None:
        super().__init__(message)
        self.finding = Finding("error", message, file, line, code)


@dataclass
class _Repeats:
    shown: list[tuple[Finding, str | None]]  # The first few are kept, each with its example.
    count: int = 1

    def add(self, finding: Finding, example: str | None) -> None:
        """Readers that go by session may find a later line first."""
        self.count += 1
        place = len(self.shown)
        while place and _is_above(finding, self.shown[place - 1][0]):
            place -= 1
        if place <= EXAMPLES_SHOWN:
            self.shown.insert(place, (finding, example))
            del self.shown[EXAMPLES_SHOWN + 1 :]

    def folded(self) -> Finding:
        (found, _), *others = self.shown
        first = _printable(found)
        if not others:
            return first
        values = {"message": first.message, "count": self.count - 1}
        labels = filter(None, (example or _place(finding, found) for finding, example in others))
        if not (shown := [with_values_changed(label, _escape) for label in labels]):
            return replace(first, message=Message("{message} ({count:,} more like this)", **values))
        examples = joined([*shown, "…"] if self.count - 1 > len(shown) else shown)
        message = Message("{message} ({count:,} more like this: {examples})", examples=examples, **values)
        return replace(first, message=message)


def _is_above(finding: Finding, other: Finding) -> bool:
    return finding.file == other.file and 0 < (finding.line or 0) < (other.line or 0)


class Findings:
    """Collects findings, folding the repeats of one `kind` into the first, so memory stays flat."""

    def __init__(self, withdrawn: Container[str] = (), max_errors: int | None = None) -> None:
        """Reading ends, with `Unreadable`, once `max_errors` errors have repeated an earlier one."""
        self._max_errors, self._repeated_errors = max_errors, 0
        self.withdrawn = withdrawn  # The test set once had these ids, and a submission may still hold them.
        self._by_kind: dict[tuple[Severity, str], _Repeats] = {}

    def error(
        self, kind: str, message: str, file: str | None = None, line: int | None = None, example: str | None = None
    ) -> None:
        """`example` stands for this finding if it is folded; by default its place does."""
        self.add(kind, Finding("error", message, file, line), example)

    def warning(
        self, kind: str, message: str, file: str | None = None, line: int | None = None, example: str | None = None
    ) -> None:
        self.add(kind, Finding("warning", message, file, line), example)

    def add(self, kind: str, finding: Finding, example: str | None = None) -> None:
        repeats = self._by_kind.get((finding.severity, kind))
        if repeats is None:
            self._by_kind[finding.severity, kind] = _Repeats([(finding, example)])
            return
        repeats.add(finding, example)
        self._repeated_errors += finding.severity == "error"
        if self._repeated_errors == self._max_errors:
            message = Message(
                "Reading stopped after over {limit:,} errors. Correct these first.", limit=self._max_errors
            )
            raise Unreadable(message, code="too-many-errors")

    @property
    def has_errors(self) -> bool:
        return any(severity == "error" for severity, _ in self._by_kind)

    def raise_errors(self, heading: str) -> None:
        """Raises the errors as one `Unreadable`, for a command that cannot go on after any of them."""
        if errors := self.describe("error"):
            raise Unreadable(listed(heading, errors))

    def describe(self, severity: Severity) -> list[str]:
        return [finding.describe() for finding in self.to_list() if finding.severity == severity]

    def to_list(self) -> list[Finding]:
        """Returns them file by file, in the order of their lines. Those with no line follow, errors first."""
        folded = [(kind, repeats.folded()) for (_, kind), repeats in self._by_kind.items()]
        coded = [replace(finding, code=finding.code or kind) for kind, finding in folded]
        return list(map(_with_item_in_message, sorted(coded, key=_order)))


def _order(finding: Finding) -> tuple[bool, str, bool, int, bool]:
    return not finding.file, finding.file or "", not finding.line, finding.line or 0, finding.severity != "error"


def quote(value: object) -> str:
    """Quotes a value from a file, cut short enough to stand in a message."""
    text = str(value)
    return Message('"{text}"', text=text if len(text) <= QUOTE_LENGTH else f"{text[:QUOTE_LENGTH]}…")


def some_of(values: Sequence[object]) -> str:
    """Quotes the first few values, counts the rest, and ends their sentence."""
    first, more = joined(map(quote, values[:EXAMPLES_SHOWN])), len(values) - EXAMPLES_SHOWN
    return Message("{first} and {more:,} more.", first=first, more=more) if more > 0 else Message("{all}.", all=first)


def _line(number: int | None) -> str:
    if isinstance(number, ItemNumber):
        return Message("JSON item {number}", number=number)
    return Message("line {number}", number=number) if number else ""


def _with_item_in_message(finding: Finding) -> Finding:
    """Readers take `line` for a line of the file."""
    if not isinstance(finding.line, ItemNumber):
        return finding
    return replace(finding, message=replace(finding, file=None).describe(), line=None)


def place_of(file: str | None, line: int | None) -> str:
    if file and isinstance(line, ItemNumber):
        return Message("{file} item {number}", file=file, number=line)
    if file and line:
        return Message("{file} line {number}", file=file, number=line)
    return file or _line(line)


def _place(finding: Finding, first: Finding) -> str:
    return place_of(finding.file if finding.file != first.file else None, finding.line)


def _printable(finding: Finding) -> Finding:
    message = with_values_changed(finding.message, _escape)
    return replace(finding, message=message, file=finding.file and _escape(finding.file))


def _escape(text: str) -> str:
    # Control characters would act on a terminal, and databases refuse NUL and lone surrogates.
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
