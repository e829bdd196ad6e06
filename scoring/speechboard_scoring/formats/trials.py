"""Lists of trials: lines of two recordings, with a label or a score before or after them, or a table.

A trial's id is its two recordings with a space between them. A million lines are usual, so a list can be read in
two ways: a block at a time, which gives up at any fault, and line by line, which names each fault.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from speechboard_scoring.files import limits
from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.delimited import cells_of_lines
from speechboard_scoring.files.file import File
from speechboard_scoring.files.record import Columns, field_name
from speechboard_scoring.files.records import read_records
from speechboard_scoring.files.tables import columns_found
from speechboard_scoring.files.text import lines_of, refuse_fence, text_blocks
from speechboard_scoring.files.workbooks import is_workbook
from speechboard_scoring.formats.value_cells import Numbers
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.statistics.metrics import Floats

_LABELS = {"1": 1, "0": 0, "target": 1, "nontarget": 0}
_ENDINGS = ("", "_id", "_file", "_path", "_wav")
_JSON_START = re.compile(rb"\s*(\[\s*)?\{")
_TENSOR = re.compile(r"tensor\([^()]{0,100}\)")
_ENROL_HEADERS = (
    *(name + end for end in _ENDINGS for name in ("enrol", "enroll", "enrolment", "enrollment")),
    *("modelid", "model_id", "ref_file", "utt1", "file1", "path1", "wav1", "audio1"),
)
_TEST_HEADERS = (
    *("test" + end for end in _ENDINGS),
    *("segmentid", "segment_id", "evaluation_file_id", "com_file", "utt2", "file2", "path2", "wav2", "audio2"),
)
_HEAD_LINES = 50
_MAX_HEAD_LENGTH = 5000
_BLANK_LINES = re.compile(r"\n\s*\n")


class Value(NamedTuple):
    """A list gives each trial a label or a score. If `parse` raises ValueError, `kind` and `fault` make the finding."""

    parse: Callable[[Sequence[str]], Floats]
    headers: tuple[str, ...]
    layout: str
    kind: str
    fault: Callable[[str], str]


def _labels(texts: Sequence[str]) -> Floats:
    known = {text: _LABELS.get(text.lower(), np.nan) for text in set(texts)}
    return _finite(np.fromiter(map(known.__getitem__, texts), float, len(texts)))


def _scores(texts: Sequence[str]) -> Floats:
    return _finite(Numbers().parse(texts, decimal_comma=False))


def _finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise ValueError
    return values


LABEL = Value(
    _labels,
    ("label", "target", "targettype", "target_type", "key"),
    Message("A line is: label enrol test, or enrol test label."),
    "bad-label",
    lambda value: Message("The label {value} is not 1, 0, target or nontarget.", value=value),
)
SCORE = Value(
    _scores,
    ("score", "llr", "similarity", "cosine_score"),
    Message("A line is: score enrol test, or enrol test score."),
    "bad-score",
    lambda value: Message("The score {value} is not a finite number, as in -1.25.", value=value),
)


class _Layout(NamedTuple):
    """How many fields a line has, and which of them are the recordings and the value."""

    width: int
    enrol: int
    test: int
    value: int
    separator: str = " "
    has_header: bool = False

    def trial(self, fields: Sequence[str]) -> str:
        return f"{fields[self.enrol]} {fields[self.test]}"


_LAYOUTS = (_Layout(3, 1, 2, 0), _Layout(3, 0, 1, 2))
# Each has the field with the label beside it. They are WeSpeaker's, SpeechBrain's, and a key's with a score added.
_WITH_LABEL = ((_Layout(4, 0, 1, 2), 3), (_Layout(4, 0, 1, 3), 2), (_Layout(4, 1, 2, 3), 0), (_Layout(4, 1, 2, 0), 3))


def trial_blocks(file: File, value: Value, known: Container[str]) -> Iterator[tuple[list[str], Floats]]:
    """Yields trials and their values. Raises ValueError at a faulty line, or at a table that is not quite plain."""
    layout = _layout(file, value, known)
    if layout is None:
        raise ValueError
    step = layout.width + 1
    for first, block in text_blocks(file, limits.LONG_LIST_FACTOR, Unit.ROWS):
        if layout.has_header and first == 1:
            block = block.lstrip().partition("\n")[2]
        if not (block := block.strip()):
            continue
        if (fields := _fields(block, layout) or _fields(_BLANK_LINES.sub("\n", block), layout)) is None:
            raise ValueError
        pairs = zip(fields[layout.enrol :: step], fields[layout.test :: step], strict=True)
        yield list(map(" ".join, pairs)), value.parse(fields[layout.value :: step])


def _fields(block: str, layout: _Layout) -> list[str] | None:
    if layout.separator != " ":
        if (
            '"' in block
            or " " in block
            or block.count(layout.separator) != (block.count("\n") + 1) * (layout.width - 1)
        ):
            return None
        block = block.replace(layout.separator, " ")
    return cells_of_lines(block, None, layout.width)


def trial_lines(
    file: File, value: Value, known: Container[str], findings: Findings
) -> Iterator[tuple[str, float, int]]:
    """Yields each trial, its value and its line."""
    layout = _layout(file, value, known)
    if layout and layout.separator == " ":
        rows, advice = _lines(file, value, layout, findings), value.layout
    else:
        rows, advice = _rows(file, value, findings), Message("Correct it.")
    for trial, text, number in rows:
        if (parsed := _parsed(text, value)) is not None:
            yield trial, parsed, number
        else:
            findings.error(value.kind, sentences(value.fault(quote(text)), advice), file.name, number)


def _lines(file: File, value: Value, layout: _Layout, findings: Findings) -> Iterator[tuple[str, str, int]]:
    for number, line in islice(
        lines_of(text_blocks(file, limits.LONG_LIST_FACTOR, Unit.ROWS)), int(layout.has_header), None
    ):
        fields = line.split(maxsplit=layout.width)
        if len(fields) == layout.width:
            yield layout.trial(fields), fields[layout.value], number
        elif tensor := _TENSOR.search(line):  # Its device or its type makes more fields of it.
            yield "", tensor[0], number
        else:
            message = Message(
                "The line {line} does not have {count} fields with spaces between them. {layout}",
                line=quote(line.strip()),
                count=layout.width,
                layout=value.layout,
            )
            findings.error("trial-fields", message, file.name, number)


def _rows(file: File, value: Value, findings: Findings) -> Iterator[tuple[str, str, int]]:
    for record in read_records(file, _columns(value), findings):
        trial, text = f"{record.text('enrol')} {record.text('test')}", record.text(value.headers[0])
        if len(trial.split()) == 2:
            yield trial, text.replace(",", ".") if record.decimal_comma else text, record.line
        else:
            message = Message("The trial {trial} needs two ids, with no space in either.", trial=quote(trial))
            findings.error("trial-fields", message, file.name, record.line)


def _columns(value: Value) -> Columns:
    return {"enrol": _ENROL_HEADERS, "test": _TEST_HEADERS, value.headers[0]: value.headers}


def _layout(file: File, value: Value, known: Container[str]) -> _Layout | None:
    """Returns None for a table or JSON that only `read_records` can read."""
    if is_workbook(file) or _JSON_START.match(file.ascii_head()):
        return None
    refuse_fence(file)
    head = islice(lines_of(islice(text_blocks(file, limits.LONG_LIST_FACTOR, Unit.ROWS), 1)), _HEAD_LINES)
    lines = [line.strip()[:_MAX_HEAD_LENGTH] for _, line in head]
    for separator in "\t,; " if lines else "":
        names = [field_name(name) for name in lines[0].lstrip("# ").split(separator.strip(" ") or None)]
        places = [next((names.index(name) for name in own if name in names), -1) for own in _columns(value).values()]
        if min(places) >= 0 and len(set(names)) == len(names):
            return _Layout(len(names), places[0], places[1], places[2], separator, has_header=True)
    rows = [line.split() for line in lines]
    has_header = any(columns_found(re.split(r'[\t,;"]', line), _columns(value)) == 3 for line in lines)
    if has_header or (rows and not any(len(row) > 2 for row in rows) and re.search("[,;]", lines[0])):
        return None
    if value is SCORE and rows and all(len(row) > 4 and row[3] in ("target", "nontarget") for row in rows):
        return _Layout(len(rows[0]), 0, 1, 2)  # WeSpeaker's normalized scores have statistics after the label.
    if value is SCORE and 2 * len(wide := [row for row in rows if len(row) == 4]) > len(rows):
        labels = [place for place in range(4) if all(row[place].lower() in _LABELS for row in wide)]
        # Of two fields with 0 and 1 alone, either may be the score.
        labels = [place for place in labels if len(labels) == 1 or wide[0][place].isalpha()]
        if fitting := [layout for layout, label in _WITH_LABEL if label in labels]:
            return _likeliest(fitting, wide, value, known)
    return _likeliest(_LAYOUTS, [row for row in rows if len(row) == 3], value, known)


def _likeliest(layouts: Sequence[_Layout], rows: Sequence[list[str]], value: Value, known: Container[str]) -> _Layout:
    """The ids may be numbers too, or no value may be readable. Then known trials decide, or a label's few values."""
    readable = {layout: sum(_parsed(row[layout.value], value) is not None for row in rows) for layout in layouts}
    best = [layout for layout in layouts if readable[layout] == max(readable.values())]

    def signs(layout: _Layout) -> tuple[int, int, int]:
        values = [row[layout.value] for row in rows]
        is_label = value is LABEL and not readable[layout]
        found = sum(layout.trial(row) in known for row in rows)
        return found, sum(map(str.isalpha, values)), -len(set(values)) if is_label else 0

    return max(best, key=signs) if len(best) > 1 else best[0]


def _parsed(text: str, value: Value) -> float | None:
    try:
        return float(value.parse([text])[0])
    except ValueError:
        return None
