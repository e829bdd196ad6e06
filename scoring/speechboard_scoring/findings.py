"""What is wrong with a file, in words that name the cause and the fix."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import Literal

Severity = Literal["error", "warning"]

EXAMPLES_SHOWN = 3
QUOTE_LENGTH = 60


@dataclass(frozen=True)
class Finding:
    """An error refuses the file; a warning lets it be scored and says what it will cost."""

    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None

    def describe(self) -> str:
        """With its place, on one line."""
        return ": ".join(part for part in (self.file, self.line and f"line {self.line}", self.message) if part)


class Unreadable(Exception):
    """A fault that ends the reading of a file. It becomes an error finding."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.finding = Finding("error", message, file, line)


@dataclass
class _Repeats:
    first: Finding
    more: int = 0
    examples: list[str] = field(default_factory=list)

    def folded(self) -> Finding:
        if not self.more:
            return self.first
        examples = ", ".join([*self.examples, "…"] if self.more > len(self.examples) else self.examples)
        tail = f"{self.more:,} more like this" + (f": {examples}" if self.examples else "")
        return replace(self.first, message=f"{self.first.message} ({tail})")


class Findings:
    """Collects findings, folding the repeats of one `kind` into the first, so memory stays flat."""

    def __init__(self, withdrawn: Container[str] = ()) -> None:
        self.withdrawn = withdrawn  # ids that the test set once had; a submission may still hold them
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
            self._by_kind[finding.severity, kind] = _Repeats(_printable(finding))
            return
        repeats.more += 1
        if len(repeats.examples) < EXAMPLES_SHOWN and (label := example or _place(finding, repeats.first)):
            repeats.examples.append(_escape(label))

    @property
    def has_errors(self) -> bool:
        return any(severity == "error" for severity, _ in self._by_kind)

    def raise_errors(self, heading: str) -> None:
        """As one `Unreadable`, for a command that cannot go on after any of them."""
        if errors := self.describe("error"):
            raise Unreadable("\n  ".join([heading, *errors]))

    def describe(self, severity: Severity) -> list[str]:
        return [finding.describe() for finding in self.to_list() if finding.severity == severity]

    def to_list(self) -> list[Finding]:
        """Errors first, each severity in the order found."""
        folded = [repeats.folded() for repeats in self._by_kind.values()]
        return sorted(folded, key=lambda finding: finding.severity != "error")


def quote(value: object) -> str:
    """A value from a file, short enough to stand in a message."""
    text = str(value)
    return f'"{text}"' if len(text) <= QUOTE_LENGTH else f'"{text[:QUOTE_LENGTH]}…"'


def _place(finding: Finding, first: Finding) -> str:
    parts = [finding.file if finding.file != first.file else None, f"line {finding.line}" if finding.line else None]
    return " ".join(part for part in parts if part)


def _printable(finding: Finding) -> Finding:
    return replace(finding, message=_escape(finding.message), file=finding.file and _escape(finding.file))


def _escape(text: str) -> str:
    # Control characters would act on a terminal, and databases refuse NUL and lone surrogates.
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
