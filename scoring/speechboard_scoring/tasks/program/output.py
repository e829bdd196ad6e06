"""Reading what a program wrote. Each fault here is the program's, so the messages are for its author."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation
from itertools import islice

from speechboard_scoring.files import File, Record, as_text, parse_json, read_json_records, read_lines
from speechboard_scoring.files.text import raw_lines
from speechboard_scoring.formats.items import Items
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable, quote, some_of
from speechboard_scoring.tasks.program.options import GROUP, ITEM, MAX_COLUMNS, Column, is_key

SCORES = ("scores.json", "scores.txt")
ITEMS, FINDINGS, DETAILED_RESULTS = "items.jsonl", "findings.jsonl", "detailed_results.html"

MAX_FINDINGS = 100
MAX_MESSAGE_LENGTH = 1000
MAX_ID_LENGTH = 500
MAX_SHOWN_FIELDS, MAX_SHOWN_LENGTH = 12, 200

Totals = dict[str, Decimal | None]  # A number keeps its digits, which say how far the program has rounded it.
Row = dict[str, str | float | None]

_COMPUTATIONS = {"avg": lambda values: sum(values) / len(values), "sum": sum, "min": min, "max": max}


def written_scores(file: File) -> dict[str, object]:
    """Returns the values as they were written. Raises `Unreadable`."""
    if file.suffix == ".txt":
        return _lines_of_scores(file)
    text = "".join(raw_lines(file))
    try:
        values = parse_json(text) if text.strip() else {}
    except ValueError as error:
        message = Message("The program wrote JSON that cannot be read: {reason}.", reason=error)
        raise Unreadable(message, file.name, code="bad-scores") from None
    if not isinstance(values, dict):
        message = Message("The program must write one object of numbers, as in {example}.", example='{"wer": 0.25}')
        raise Unreadable(message, file.name, code="bad-scores")
    return values


def _lines_of_scores(file: File) -> dict[str, object]:
    values: dict[str, object] = {}
    for number, line in read_lines(file, Findings()):
        if line.lstrip().startswith("#"):
            continue
        key, _, value = (part.strip() for part in line.rpartition(":"))
        if not key:
            message = Message("The program wrote {text}, which is not a line of key: value.", text=quote(line))
            raise Unreadable(message, file.name, number, code="bad-scores")
        if values.get(key, value) != value:
            message = Message("The program wrote two values for {key}.", key=quote(key))
            raise Unreadable(message, file.name, number, code="bad-scores")
        values[key] = value
    return {key: None if value == "null" else value for key, value in values.items()}


def undeclared_columns(file: File) -> list[Column]:
    """Returns a column for each value, for a command that was told of no metrics."""
    keys = list(written_scores(file))
    if len(keys) > MAX_COLUMNS or not all(map(is_key, keys)):
        message = Message("The program wrote too many keys, or an unusual one. List the wanted ones under metrics.")
        raise Unreadable(message, file.name, code="bad-scores")
    return [Column(key=key, better="neither") for key in keys]


def read_totals(file: File, columns: Sequence[Column], findings: Findings) -> Totals:
    """Keys that no column names are ignored."""
    written, totals = written_scores(file), Totals()
    for key in dict.fromkeys(key for column in columns for key in column.of or [column.key]):
        totals[key] = _decimal(written.get(key))
        if key not in written:
            message = Message(
                "The program wrote no {key}, which is one of its metrics. It wrote {keys}",
                key=quote(key),
                keys=some_of(list(written)),
            )
            findings.error("missing-metric", message, file.name, example=quote(key))
        elif totals[key] is None and written[key] is not None:
            findings.error("not-a-number", _not_a_number(key, written[key]), file.name, example=quote(key))
    for column in columns:
        if column.computation:
            parts = [totals[key] for key in column.of]
            totals[column.key] = None if None in parts else _COMPUTATIONS[column.computation](parts)  # type: ignore[operator]
    return totals


def read_items(file: File, fields: Sequence[str], findings: Findings) -> dict[str, Row]:
    """Returns a row for each item. `fields` must be numbers, and a few others are kept as text for the report."""
    rows = Items[Row](Message("item"), findings)
    shown: dict[str, None] = {}
    for record in read_json_records(file, findings):
        item = record.text(ITEM)
        group = record.text(GROUP) or item
        if not item or not (item + group).isprintable() or max(len(item), len(group)) > MAX_ID_LENGTH:
            message = Message('The program must give each row an "item": a short id on one line.')
            findings.error("bad-item", message, file.name, record.line)
            continue
        if len(shown) < MAX_SHOWN_FIELDS:
            others = (name for name in record.fields if name.isidentifier() and name not in (ITEM, GROUP, *fields))
            shown |= dict.fromkeys(islice(others, MAX_SHOWN_FIELDS))
        row: Row = {ITEM: item, GROUP: group, **{name: _number(record, name, findings) for name in fields}}
        row |= {name: record.text(name)[:MAX_SHOWN_LENGTH] for name in shown if name in record.fields}
        rows.add(item, row, file.name, record.line)
    if not rows.answers and not findings.has_errors:
        findings.error("no-items", Message("The program wrote no row."), file.name)
    return rows.answers


def _number(record: Record, name: str, findings: Findings) -> float | None:
    """A row without a number would drop out of its metric, which a team could bring about for its worst items."""
    value = record.get(name)
    number = _decimal(value)
    if name not in record.fields:
        message = Message("The program wrote a row without {name}, which a metric needs.", name=quote(name))
        findings.error("missing-field", message, record.file, record.line)
    elif number is None:
        findings.error("not-a-number", _not_a_number(name, value), record.file, record.line)
    return None if number is None else float(number)


def _decimal(value: object) -> Decimal | None:
    if isinstance(value, bool):
        return Decimal(value)
    try:
        number = Decimal(value) if isinstance(value, str) and "_" not in value else Decimal("NaN")
        return number if number.is_finite() and math.isfinite(number) else None
    except InvalidOperation:
        return None


def _not_a_number(key: str, value: object) -> str:
    return Message(
        "The program wrote {value} for {key}, which is not a finite number.",
        value=quote("null" if value is None else as_text(value)),
        key=quote(key),
    )


def read_findings(file: File) -> list[Finding]:
    """Returns the first ones, with the errors before the warnings. Raises `Unreadable`."""
    faults, kept = Findings(max_errors=1), {"error": list[Finding](), "warning": list[Finding]()}
    for finding in _findings_in(file, faults):
        if len(kept[finding.severity]) < MAX_FINDINGS:
            kept[finding.severity].append(finding)
    faults.raise_errors(Message("The program wrote findings that cannot be read."))
    return [*kept["error"], *kept["warning"]][:MAX_FINDINGS]


def _findings_in(file: File, faults: Findings) -> Iterator[Finding]:
    for record in read_json_records(file, faults):
        severity, message, line = record.text("severity").lower(), record.text("message"), record.text("line")
        is_line = line.isascii() and line.isdecimal() and len(line) < 10
        if severity not in ("error", "warning") or not message or (line and not is_line):
            fault = Message('Each needs a "severity" of error or warning and a "message". A "line" is a whole number.')
            raise Unreadable(fault, file.name, record.line, code="bad-finding")
        name = one_line(record.text("file")[:MAX_SHOWN_LENGTH]) or None
        text = one_line(message[:MAX_MESSAGE_LENGTH])
        yield Finding("error" if severity == "error" else "warning", text, name, int(line or 0) or None, "program-says")


def one_line(text: str) -> str:
    """Control characters would act on a terminal."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())
