"""JSON Lines and JSON documents. An object is placed by its line, or in a list by its number."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import Any

from speechboard_scoring.files import limits
from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.file import File
from speechboard_scoring.files.record import Record, as_text, field_name
from speechboard_scoring.files.text import raw_lines, refuse_fence, spend_cells
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, ItemNumber, Unreadable, quote
from speechboard_scoring.messages.phrases import own_words

JSON_MARKS = b",[{"  # One of these comes before each value.

Pair = tuple[Sequence[str], Sequence[str]]  # These are the names of an id, and those of its value.

# A list that a loop prints often ends in a comma. A match ends a line, so it is never inside a string.
_TRAILING_COMMA = re.compile(r",(?=\s*+[\]}][ \t]*$)", re.MULTILINE)
_NOT_SPACE = re.compile(r"\S")
_TOO_DEEP = Message("it is nested over {limit} levels deep", limit=limits.MAX_JSON_DEPTH)
# These are the json module's own words, listed to be translated. Any others are shown in English.
_PARSER_REASONS = (
    Message("expecting value"),
    Message("expecting ',' delimiter"),
    Message("expecting ':' delimiter"),
    Message("expecting property name enclosed in double quotes"),
    Message("illegal trailing comma before end of array"),
    Message("illegal trailing comma before end of object"),
    Message("invalid control character"),
    Message("invalid \\escape"),
    Message("invalid \\uXXXX escape"),
)


def _without_clashes(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for key, value in pairs:
            if fields[key] is not value and fields[key] != value:
                raise ValueError(Message("the key {key} has two values", key=quote(key)))
    return fields


_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_without_clashes)


def parse_json(text: str) -> Any:
    """Returns one JSON value, with numbers as their literal text. Raises ValueError, whose words are for the user."""
    try:
        value, end = _decode(text, len(text) - len(text.lstrip()))
    except json.JSONDecodeError as error:
        raise ValueError(_reason(error)) from None
    if _NOT_SPACE.search(text, end):
        raise ValueError(Message("more text follows the value, from column {column}", column=end + 1))
    return value


def read_json_records(file: File, findings: Findings) -> Iterator[Record]:
    """Yields the objects of JSON Lines, or of a JSON list."""
    refuse_fence(file)
    return json_records(file, raw_lines(file), findings)


def json_records(file: File, lines: Iterator[str], findings: Findings, pair: Pair | None = None) -> Iterator[Record]:
    """With a `pair`, the file may also be one object from id to value."""
    head, filled = peek(lines, 2)
    if not filled:
        return
    spend_cells(file, JSON_MARKS)
    lines = chain(head, lines)
    first, second = filled[0], filled[1] if len(filled) > 1 else ""
    spans_lines = first.startswith("{") and not first.endswith("}") and not second.startswith("{")
    if first.startswith("[") or spans_lines or (pair and not second):
        values = _document_values(file, "".join(lines), pair)
    else:
        values = _line_values(file, lines, findings)
    for line, value in values:
        if not isinstance(value, dict):
            message = Message(
                "Expected a JSON object in braces, but found {value}. Write an object an item.",
                value=quote(as_text(value)),
            )
            findings.error("not-an-object", message, file.name, line)
            continue
        try:
            fields = _without_clashes([(field_name(key), field) for key, field in value.items()])
        except ValueError as error:
            findings.error("bad-json", _invalid(str(error)), file.name, line)
            continue
        yield Record(file.name, line, fields)


def peek(lines: Iterator[str], wanted: int) -> tuple[list[str], list[str]]:
    """Takes lines until `wanted` of them are not blank. Returns all that it took, and the filled ones trimmed."""
    taken, filled = [], []
    for line in lines:
        taken.append(line)
        if trimmed := line.strip():
            filled.append(trimmed)
            if len(filled) == wanted:
                break
    return taken, filled


def _line_values(file: File, lines: Iterator[str], findings: Findings) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            file.budget.spend(Unit.ROWS, 1, file.name, number)
            try:
                yield number, parse_json(line.rstrip())
            except ValueError as error:
                findings.error("bad-json", _invalid(str(error)), file.name, number)


def _document_values(file: File, text: str, pair: Pair | None) -> Iterator[tuple[int, Any]]:
    numbers = map(ItemNumber, count(1))
    for line, value in _documents(file, text):
        is_mapping = pair and isinstance(value, dict) and {*pair[0], *pair[1]}.isdisjoint(map(field_name, value))
        file.budget.spend(Unit.ROWS, len(value) if is_mapping or isinstance(value, list) else 1, file.name)
        if isinstance(value, list):
            yield from zip(numbers, value, strict=False)
        elif pair and is_mapping:
            yield from zip(numbers, _mapped_items(file, value, pair), strict=False)
        else:
            yield line, value


def _documents(file: File, text: str) -> Iterator[tuple[int, Any]]:
    """Yields each outermost value with its line. Files that are joined with cat have several."""
    if sum(map(text.count, JSON_MARKS.decode())) > limits.MAX_JSON_VALUES:
        too_many = Message("it has over {limit:,} entries", limit=limits.MAX_JSON_VALUES)
        raise Unreadable(_invalid(too_many), file.name, code="bad-json")
    text, line, start, end = _TRAILING_COMMA.sub(" ", text), 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = _decode(text, start)
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or not _NOT_SPACE.search(text, error.pos)
            reason = Message("the file is cut short") if is_cut else _reason(error)
            raise Unreadable(_invalid(reason), file.name, error.lineno, code="bad-json") from None
        except ValueError as error:
            raise Unreadable(_invalid(str(error)), file.name, line, code="bad-json") from None
        yield line, value


def _mapped_items(file: File, values_by_id: dict[str, Any], pair: Pair) -> Iterator[dict[str, Any]]:
    id_names, value_names = pair
    for key, value in values_by_id.items():
        if isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value):
            message = Message("The items are wrapped in an object, under {key}. Save that list alone.", key=quote(key))
            raise Unreadable(message, file.name, code="wrapped-items")
        yield {**(value if isinstance(value, dict) else {value_names[0]: value}), id_names[0]: key}


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if text.count("[", start, end) + text.count("{", start, end) > limits.MAX_JSON_DEPTH:
        _check_depth(value)
    return value, end


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.MAX_JSON_DEPTH):
        children = chain.from_iterable(node.values() if isinstance(node, dict) else node for node in level)
        level = [child for child in children if type(child) in (dict, list)]
        if not level:
            return
    raise ValueError(_TOO_DEEP)


def _reason(error: json.JSONDecodeError) -> str:
    if error.msg.startswith("Unterminated") or error.doc[error.pos : error.pos + 1] == "\n":
        return Message("the line ends inside a text, so it is cut short, or its line break is not written as \\n")
    reason = own_words(error.msg[0].lower() + error.msg[1:].removesuffix(" at"), _PARSER_REASONS)
    return Message("{reason} at column {column}", reason=reason, column=error.colno)


def _invalid(reason: str) -> str:
    return Message(
        "The JSON cannot be read: {reason}. Correct it, or write the file again with a JSON library.", reason=reason
    )
