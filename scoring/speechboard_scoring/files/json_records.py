"""JSON Lines and JSON documents, with the line on which each object starts."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from speechboard_scoring.files import limits
from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.file import File
from speechboard_scoring.files.record import Record, as_text, field_name
from speechboard_scoring.files.text import raw_lines, spend_cells
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote
from speechboard_scoring.messages.phrases import own_words

JSON_MARKS = b",[{"  # one comes before each value

_SPACE = re.compile(r"\s*")
_TOO_DEEP = Message("it is nested over {limit} levels deep", limit=limits.MAX_JSON_DEPTH)
# Those of the json module. Any other is shown as it comes.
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
    Message("unterminated string starting"),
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
    """One JSON value, with numbers as their literal text. Raises ValueError, whose words are for the user."""
    try:
        value, end = _decode(text, _skip_space(text, 0))
    except json.JSONDecodeError as error:
        raise ValueError(_reason(error)) from None
    if _skip_space(text, end) < len(text):
        raise ValueError(Message("more text follows the value, from column {column}", column=end + 1))
    return value


def read_json_records(file: File, findings: Findings) -> Iterator[Record]:
    """The objects of JSON Lines, or of a JSON list."""
    return json_records(file, raw_lines(file, findings), findings)


def json_records(
    file: File, lines: Iterator[str], findings: Findings, pair: tuple[Sequence[str], Sequence[str]] | None = None
) -> Iterator[Record]:
    """`pair` holds the names of an id and a value, and admits one object from id to value."""
    head, filled = peek(lines, 2)
    if not filled:
        return
    spend_cells(file, JSON_MARKS)
    lines = chain(head, lines)
    first, second = filled[0], filled[1] if len(filled) > 1 else ""
    spans_lines = first.startswith("{") and not first.endswith("}") and not second.startswith("{")
    if first.startswith("[") or spans_lines or (pair and not second):
        values = _Document(file, "".join(lines)).values(pair)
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


def peek(lines: Iterator[str], count: int) -> tuple[list[str], list[str]]:
    """Take lines until `count` are not blank. Gives all that were taken, and those ones trimmed."""
    taken, filled = [], []
    for line in lines:
        taken.append(line)
        if trimmed := line.strip():
            filled.append(trimmed)
            if len(filled) == count:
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


class _Document:
    """Walks the outermost list or object by hand, since the json module keeps no positions."""

    def __init__(self, file: File, text: str) -> None:
        self._file, self._text = file, text
        self._position = self._counted = 0
        self._lines = 1

    def values(self, pair: tuple[Sequence[str], Sequence[str]] | None) -> Iterator[tuple[int, Any]]:
        while self._next_char():
            self._spend_row()
            if self._next_char() == "[":
                for _ in self._entries("]"):
                    yield self._line(), self._value()
            elif pair and self._next_char() == "{":
                yield from self._object_or_pairs(*pair)
            else:
                yield self._line(), self._value()

    def _object_or_pairs(self, id_names: Sequence[str], value_names: Sequence[str]) -> Iterator[tuple[int, Any]]:
        start, members = self._line(), []
        for _ in self._entries("}"):
            if self._next_char() != '"':
                raise self._fault(Message("expecting a key in double quotes"))
            line, key = self._line(), self._value()
            self._expect(":")
            members.append((line, key, self._value()))
        if any(field_name(key) in id_names or field_name(key) in value_names for _, key, _ in members):
            try:
                yield start, _without_clashes([(key, value) for _, key, value in members])
            except ValueError as error:
                raise Unreadable(_invalid(str(error)), self._file.name, start, code="bad-json") from None
            return
        for line, key, value in members:
            if isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value):
                message = Message(
                    "The items are wrapped in an object, under {key}. Save that list alone.", key=quote(key)
                )
                raise Unreadable(message, self._file.name, line, code="wrapped-items")
            yield line, {**(value if isinstance(value, dict) else {value_names[0]: value}), id_names[0]: key}

    def _entries(self, closer: str) -> Iterator[None]:
        """Stops before each entry, for the caller to read it."""
        self._position += 1
        count = 0
        while self._next_char() != closer:
            if (count := count + 1) > limits.MAX_LINES:
                raise self._fault(Message("it has over {limit:,} entries", limit=limits.MAX_LINES))
            self._spend_row()
            yield
            if self._next_char() != closer:
                self._expect(",")
        self._position += 1

    def _spend_row(self) -> None:
        self._file.budget.spend(Unit.ROWS, 1, self._file.name)

    def _value(self) -> Any:
        self._next_char()
        try:
            value, self._position = _decode(self._text, self._position)
        except json.JSONDecodeError as error:
            raise Unreadable(_invalid(_reason(error)), self._file.name, error.lineno, code="bad-json") from None
        except ValueError as error:
            raise self._fault(str(error)) from None
        return value

    def _expect(self, char: str) -> None:
        if self._next_char() != char:
            raise self._fault(
                Message("expecting '{mark}'", mark=char) if self._next_char() else Message("the file is cut short")
            )
        self._position += 1

    def _next_char(self) -> str:
        self._position = _skip_space(self._text, self._position)
        return self._text[self._position : self._position + 1]

    def _line(self) -> int:
        self._lines += self._text.count("\n", self._counted, self._position)
        self._counted = self._position
        return self._lines

    def _fault(self, reason: str) -> Unreadable:
        return Unreadable(_invalid(reason), self._file.name, self._line(), code="bad-json")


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


def _skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _reason(error: json.JSONDecodeError) -> str:
    reason = own_words(error.msg[0].lower() + error.msg[1:].removesuffix(" at"), _PARSER_REASONS)
    return Message("{reason} at column {column}", reason=reason, column=error.colno)


def _invalid(reason: str) -> str:
    return Message(
        "The JSON cannot be read: {reason}. Correct it, or write the file again with a JSON library.", reason=reason
    )
