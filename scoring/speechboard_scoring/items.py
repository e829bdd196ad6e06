"""The rules that every task applies to a submission's items: unknown, missing, repeated, or none at all."""

from collections.abc import Collection, Iterable
from typing import Generic, TypeVar
from weakref import WeakSet

from speechboard_scoring.findings import EXAMPLES_SHOWN, Findings, quote

AnswerT = TypeVar("AnswerT")

_LONGEST_ID_MATCHED = 200
_LEAST_LIKENESS = 75

# Findings show only their first unknown id in full, so only that one is worth a search.
_searched: WeakSet[Findings] = WeakSet()


def report_unknown(
    item: str, known_ids: Collection[str], noun: str, findings: Findings, file: str | None, line: int | None
) -> None:
    """An error for an item that the reference lacks, unless it once had it. `noun` is singular, such as "session"."""
    if item in findings.withdrawn:
        message = f"The {noun} {quote(item)} was taken out of the test set, so it is ignored."
        findings.warning("withdrawn-item", message, file, line, quote(item))
        return
    nearest = None if findings in _searched else _nearest(item, known_ids)
    _searched.add(findings)
    fix = f"; did you mean {quote(nearest)}?" if nearest else ". Correct its id, or remove it."
    findings.error("unknown-item", f"The {noun} {quote(item)} is not in the reference{fix}", file, line, quote(item))


def report_missing(
    missing_ids: Iterable[str],
    noun: str,
    cost: str,
    findings: Findings,
    file: str | None = None,
    line: int | None = None,
) -> None:
    """One warning for all missing items, if there are any. `cost` is a whole sentence on what they earn.

    `file` and `line` say where the first of them should have been.
    """
    missing = list(missing_ids)
    if not missing:
        return
    examples = ", ".join(map(quote, missing[:EXAMPLES_SHOWN])) + (", …" if len(missing) > EXAMPLES_SHOWN else ".")
    count = f"1 {noun} is" if len(missing) == 1 else f"{len(missing):,} {noun}s are"
    findings.warning(f"missing-{noun}", f"{count} missing: {examples} {cost}", file, line)


def report_empty(noun: str, findings: Findings) -> None:
    """An error for a file with no item, unless another error already says why none was read."""
    if not findings.has_errors:
        findings.error("empty", f"No {noun} was found. Check that this is the right file and that it was saved.")


class Items(Generic[AnswerT]):
    """Collects answers by id under those rules. A reference has no `known_ids`, and may hold any id."""

    def __init__(self, noun: str, findings: Findings, known_ids: Iterable[str] | None = None) -> None:
        self._noun, self._findings = noun, findings
        self._known = None if known_ids is None else dict.fromkeys(known_ids)
        self.answers: dict[str, AnswerT] = {}
        self._places: dict[str, tuple[str, int | None]] = {}

    def add(self, item: str, answer: AnswerT, file: str, line: int | None) -> bool:
        """Whether the answer was kept: its item is known, and has not come before."""
        if not item:
            self._findings.error("no-id", f"The {self._noun} has no id. Add it, or remove the row.", file, line)
        elif self._known is not None and item not in self._known:
            report_unknown(item, self._known, self._noun, self._findings, file, line)
        elif item not in self.answers:
            self.answers[item], self._places[item] = answer, (file, line)
            return True
        elif self.answers[item] != answer:
            first_file, first_line = self._places[item]
            place = f" on line {first_line}" if first_line else ""
            if first_file != file:
                place += f" in {first_file}"
            message = f"The {self._noun} {quote(item)} is also{place or ' elsewhere'}, and the two differ. Keep one."
            self._findings.error(f"repeated-{self._noun}", message, file, line, quote(item))
        return False

    def finish(self, cost: str = "") -> dict[str, AnswerT]:
        """The answers, after reporting that there are none, or which are missing and what that costs."""
        if not self.answers:
            report_empty(self._noun, self._findings)
        elif self._known is not None:
            missing = (item for item in self._known if item not in self.answers)
            report_missing(missing, self._noun, cost, self._findings)
        return self.answers


def _nearest(item: str, known_ids: Collection[str]) -> str | None:
    from rapidfuzz import fuzz, process  # only a faulty file needs it

    if len(item) > _LONGEST_ID_MATCHED:
        return None
    # The usual slips: a file name in place of the id, another letter case, or leading zeros lost in a spreadsheet.
    name = item.replace("\\", "/").rpartition("/")[2]
    slips = {_loose(item), _loose(name), _loose(name.rpartition(".")[0] or name)}
    for known in known_ids:
        if _loose(known) in slips:
            return known
    match = process.extractOne(item, list(known_ids), scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS)
    return match[0] if match else None


def _loose(item: str) -> str:
    return item.casefold().lstrip("0")
