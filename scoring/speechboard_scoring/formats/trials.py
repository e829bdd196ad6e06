"""Lists of trials: lines of two recordings, with a label or a score before or after them.

A trial's id is its two recordings with a space between them. A million lines are usual, so a list can be read in
two ways: a block at a time, which gives up at any fault, and line by line, which names each fault.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.file import File
from speechboard_scoring.files.text import lines_of, text_blocks
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.statistics.metrics import Floats

LIMIT_FACTOR = 4  # A list of trials may be this many times as large as another text file.

_LABELS = {"1": 1, "0": 0, "target": 1, "nontarget": 0}
_HEAD_LINES = 50
_BLANK_LINES = re.compile(r"\n\s*\n")


class Value(NamedTuple):
    """A list gives each trial a label or a score. If `parse` raises ValueError, `kind` and `fault` make the finding."""

    parse: Callable[[Sequence[str]], Floats]
    layout: str
    kind: str
    fault: Callable[[str], str]


def _labels(texts: Sequence[str]) -> Floats:
    known = {text: _LABELS.get(text.lower(), np.nan) for text in set(texts)}
    return _finite(np.fromiter(map(known.__getitem__, texts), float, len(texts)))


def _scores(texts: Sequence[str]) -> Floats:
    if "_" in "".join(texts):  # Python would read 1_0 as ten.
        raise ValueError
    return _finite(np.fromiter(map(float, texts), float, len(texts)))


def _finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise ValueError
    return values


LABEL = Value(
    _labels,
    Message("A line is: label enrol test, or enrol test label."),
    "bad-label",
    lambda value: Message("The label {value} is not 1, 0, target or nontarget.", value=value),
)
SCORE = Value(
    _scores,
    Message("A line is: score enrol test, or enrol test score."),
    "bad-score",
    lambda value: Message("The score {value} is not a finite number, as in -1.25.", value=value),
)


def trial_blocks(file: File, value: Value, known: Container[str]) -> Iterator[tuple[list[str], Floats]]:
    """Yields trials and their values. Raises ValueError at a faulty line."""
    place, blocks = _opened(file, value, known)
    first = 0 if place else 1
    for _, block in blocks:
        if not (block := _BLANK_LINES.sub("\n", block.strip())):
            continue
        # No text that is read holds a NUL, so one can mark the end of each line among the fields.
        lines, fields = block.count("\n") + 1, f"{block}\n".replace("\n", " \0 ").split()
        if len(fields) != 4 * lines or fields[3::4].count("\0") != lines:
            raise ValueError
        pairs = zip(fields[first::4], fields[first + 1 :: 4], strict=True)
        yield list(map(" ".join, pairs)), value.parse(fields[place::4])


def trial_lines(
    file: File, value: Value, known: Container[str], findings: Findings
) -> Iterator[tuple[str, float, int]]:
    """Yields each trial, its value and its line."""
    place, blocks = _opened(file, value, known)
    for number, line in lines_of(blocks):
        fields = line.split(maxsplit=3)
        if len(fields) != 3:
            message = Message(
                "The line {line} does not have 3 fields with spaces between them. {layout}",
                line=quote(line.strip()),
                layout=value.layout,
            )
            findings.error("trial-fields", message, file.name, number)
        elif (parsed := _parsed(fields[place], value)) is None:
            fault = value.fault(quote(fields[place]))
            message = Message(
                "{fault} Correct it, or remove the line if it is a header. {layout}", fault=fault, layout=value.layout
            )
            findings.error(value.kind, message, file.name, number)
        else:
            yield _trial(fields, place), parsed, number


def _opened(file: File, value: Value, known: Container[str]) -> tuple[int, Iterator[tuple[int, str]]]:
    """Returns the index of the value in a line, and the file's blocks."""
    blocks = text_blocks(file, LIMIT_FACTOR, Unit.ROWS)
    head = list(islice(blocks, 1))
    rows = [fields for _, line in islice(lines_of(head), _HEAD_LINES) if len(fields := line.split(maxsplit=3)) == 3]
    fits = {place: [row for row in rows if _parsed(row[place], value) is not None] for place in (0, 2)}
    if fits[0] and len(fits[0]) == len(fits[2]):  # The ids are numbers too.
        fits = {
            place: [row for row in own if row[place].isalpha() or _trial(row, place) in known]
            for place, own in fits.items()
        }
    return max(fits, key=lambda place: len(fits[place])), chain(head, blocks)


def _parsed(text: str, value: Value) -> float | None:
    try:
        return float(value.parse([text])[0])
    except ValueError:
        return None


def _trial(fields: Sequence[str], place: int) -> str:
    return " ".join(fields[:2] if place else fields[1:])
