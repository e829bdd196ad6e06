"""The limits of an upload, from the size of its test set. docs/files.md states the figures and their basis."""

from collections.abc import Sequence
from dataclasses import dataclass

from speechboard_scoring.files import limits
from speechboard_scoring.files.budget import Limits, Unit

MARGIN = 3  # An upload may be this many times the size of the test set.

_MIN_CHARACTERS, _MIN_WORDS, _MIN_TURNS = 1_000_000, 500_000, 50_000
_LOOP_CHARACTERS = 200  # Each item gets this many more, as if every tenth looped for 2,000.


@dataclass(frozen=True)
class Size:
    """How much a reference holds, for a task whose items may be of any length.

    Findings show limits that follow from it, so it is coarse: it tells no more than the length of the audio does.
    The defaults are for inputs that were stored without a size, and allow for about 200 hours.
    """

    characters: int = 10_000_000
    words: int = 1_000_000
    turns: int = 200_000


def size_of(texts: Sequence[str] = (), turns: int = 0) -> Size:
    joined = " ".join(texts)
    return Size(
        _rounded_up(len(joined), _MIN_CHARACTERS),
        _rounded_up(joined.count(" ") + 1, _MIN_WORDS),
        _rounded_up(turns, _MIN_TURNS),
    )


def _rounded_up(amount: int, minimum: int) -> int:
    """
    >>> [_rounded_up(amount, 50) for amount in (0, 50, 51, 101, 200, 201)]
    [50, 50, 100, 200, 200, 500]
    """
    amount = max(amount, minimum)
    power: int = 10 ** (len(str(amount)) - 1)
    return next(step * power for step in (1, 2, 5, 10) if step * power >= amount)


def reading_limits(items: int, text_bytes: int, rows: int = 0) -> Limits:
    """`text_bytes` and `rows` are what the task needs beyond what every upload is allowed."""
    text_bytes += 64 * limits.MIB
    return {
        Unit.FILES: 5000 + 4 * items,
        Unit.BYTES: text_bytes,
        Unit.LINES: text_bytes // 32,
        Unit.CELLS: text_bytes // 16,
        Unit.ROWS: 200_000 + 2 * items + rows,
        **_workbook_limits(items),
    }


def text_limits(items: int, size: Size) -> Limits:
    """Returns the limits of an upload that has a text for each item."""
    characters = MARGIN * size.characters + _LOOP_CHARACTERS * items
    return {**reading_limits(items, 2000 * items + 4 * characters), Unit.CHARACTERS: characters}


def default_limits(items: int) -> Limits:
    """A task's files may be of any kind, so by default the whole upload has the limits of one file."""
    return {Unit.BYTES: limits.MAX_TEXT_BYTES, Unit.LINES: limits.MAX_LINES, **_workbook_limits(items)}


def _workbook_limits(items: int) -> Limits:
    return {Unit.WORKBOOKS: 100, Unit.ELEMENTS: 200_000 + 40 * items}
