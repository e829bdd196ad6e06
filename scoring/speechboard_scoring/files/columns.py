"""Tables whose headers are not known in advance, read a block of whole columns at a time.

A million rows are usual in these, and a record for each would take ten times as long as the columns do.
"""

import io
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from typing import NamedTuple

from speechboard_scoring.files import limits
from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.delimited import SNIFF_LENGTH, cells_of_lines, delimited_rows, lenient_cells
from speechboard_scoring.files.file import File
from speechboard_scoring.files.json_records import json_records
from speechboard_scoring.files.record import field_name
from speechboard_scoring.files.records import TABLE_MARKS, is_json
from speechboard_scoring.files.tables import Row, report_too_many_cells, too_wide, width_of
from speechboard_scoring.files.text import refuse_fence, spend_cells, text_blocks
from speechboard_scoring.files.workbooks import is_workbook, workbook_sheets
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable

HEAD_ROWS = 2 * limits.MAX_TITLE_ROWS
WIDE_TITLES = 3  # A title with a comma has two cells too. A header below more such rows is likely to be data.
BLOCK_ROWS = 10_000


Text = tuple[int, str]  # These are whole lines, after the number of the first.


class Block(NamedTuple):
    lines: Sequence[int]
    columns: list[list[str]]  # The cells are trimmed.


@dataclass(frozen=True)
class Table:
    file: File
    line: int | None  # It is that of the header, or else of the first row.
    header: list[str]  # It is as written, and empty if the table has none.
    head: list[list[str]]  # These are the first rows, all of one width.
    decimal_comma: bool
    read: Callable[[Sequence[int]], Iterator[Block]]  # It takes the places of the wanted columns, and works once.

    @cached_property
    def names(self) -> list[str]:
        return list(map(field_name, self.header))

    def first_cells(self, place: int) -> list[str]:
        return [row[place] for row in self.head]


@dataclass(frozen=True)
class Headers:
    """How to tell a header from a title above it, and from the first row of a table that has none."""

    usual_ids: Sequence[str]
    starts_with_data: Callable[[Sequence[list[str]]], bool]

    def name_an_id(self, cells: Sequence[str]) -> bool:
        return len(cells) > 1 and _has_any(cells, self.usual_ids)

    def find(self, rows: Sequence[Row]) -> tuple[int, bool]:
        """Returns the place of the table's first row, and whether that is a header. A title has one cell."""
        wide = [place for place, (_, cells) in enumerate(rows[: limits.MAX_TITLE_ROWS + 1]) if any(cells[1:])]
        # A label may be a word such as "name" too, so an id's name in another cell than the first proves less.
        for place in wide[:WIDE_TITLES]:
            if _has_any(rows[place][1][:1], self.usual_ids):
                return place, True
        if wide and self.starts_with_data([cells for _, cells in rows[wide[0] :]]):
            return 0, False
        return next((place for place in wide[:WIDE_TITLES] if self.name_an_id(rows[place][1])), [*wide, 0][0]), True


def open_tables(file: File, headers: Headers, findings: Findings) -> Iterator[Table]:
    """Yields nothing for a file with no row, and a table for each sheet of a workbook that has ids."""
    if is_workbook(file):
        sheets = [[row for row in rows if any(row[1])] for rows in workbook_sheets(file)]
        with_ids = [rows for rows in sheets if any(headers.name_an_id(cells) for _, cells in rows[:HEAD_ROWS])]
        yield from (_sheet_table(file, rows, headers, findings) for rows in with_ids or sheets[:1] if rows)
        return
    refuse_fence(file)
    taken, filled = [], list[str]()
    for text in (texts := text_blocks(file, limits.LONG_LIST_FACTOR, Unit.ROWS)):
        taken.append(text)
        filled += islice(filter(None, map(str.strip, io.StringIO(text[1]))), HEAD_ROWS - len(filled))
        if len(filled) == HEAD_ROWS:
            break
    if is_json(filled):
        yield from _json_table(file, _lines(chain(taken, texts)), headers, findings)
    elif filled:
        yield from _text_table(file, taken, texts, _separator(filled, headers), headers, findings)


def _has_any(cells: Sequence[str], names: Collection[str]) -> bool:
    return any(field_name(cell.strip().lstrip("#")) in names for cell in cells[: limits.MAX_COLUMNS])


def _lines(texts: Iterable[Text]) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(text) for _, text in texts)


def _separator(lines: Sequence[str], headers: Headers) -> str:
    """A comma comes last, as it may be a decimal one. Spaces separate only what nothing else does."""

    def fit(separator: str) -> tuple[bool, int]:
        rows = [lenient_cells(line[:SNIFF_LENGTH], separator) for line in lines]
        return any(map(headers.name_an_id, rows)), sum(len(cells) > 1 for cells in rows)

    best = max("\t;,", key=fit)
    has_header, split = fit(best)
    return best if has_header or 2 * split >= len(lines) else " "


def _shape(file: File, rows: Sequence[Row], headers: Headers) -> tuple[int, list[str], list[list[str]]]:
    """Returns the place of the header or the first row, the header, and the first rows."""
    place, has_header = headers.find(rows)
    (line, first), below = rows[place], [cells for _, cells in rows[place + 1 : HEAD_ROWS]]
    if (
        has_header
        and below
        and all(row[0] == str(at) and len(row) == len(first) + 1 for at, row in enumerate(below, 1))
    ):
        first = ["", *first]  # R's write.table numbers the rows, and gives that column no cell in the header.
    width = width_of(first) if has_header else max(2, width_of(first))
    if width > limits.MAX_COLUMNS:
        raise too_wide(file, line)
    head = [[*cells, *[""] * width][:width] for _, cells in rows[place + has_header : HEAD_ROWS]]
    return place, first[:width] if has_header else [], head


def _sheet_table(file: File, rows: list[Row], headers: Headers, findings: Findings) -> Table:
    file.budget.spend(Unit.ROWS, len(rows), file.name)
    place, header, head = _shape(file, rows, headers)
    read = partial(_row_blocks, file, rows[place + bool(header) :], header, len(header or head[0]), findings)
    return Table(file, rows[place][0], header, head, True, read)


def _text_table(
    file: File, taken: list[Text], rest: Iterator[Text], separator: str, headers: Headers, findings: Findings
) -> Iterator[Table]:
    spend_cells(file, TABLE_MARKS)
    # These rows are read again below, and their faults are reported then.
    rows = list(
        islice((row for row in delimited_rows(file, _lines(taken), separator, Findings()) if any(row[1])), HEAD_ROWS)
    )
    if not rows:
        list(delimited_rows(file, _lines(taken), separator, findings))
        return
    place, header, head = _shape(file, rows, headers)
    line, width = rows[place][0], len(header or head[0])
    above = line + "".join(header).count("\n") if header else 0
    body = above + 1, "".join(islice(_lines(taken), above, None))

    def read(places: Sequence[int]) -> Iterator[Block]:
        for first, text in (texts := chain([body], rest)):
            if (columns := _plain_columns(text, separator, width, header, places)) is None:
                others = delimited_rows(file, chain(io.StringIO(text), _lines(texts)), separator, findings, first)
                yield from _row_blocks(file, others, header, width, findings, places)
                return
            yield Block(range(first, first + len(columns[0])), columns)

    yield Table(file, line, [cell.lstrip("# ") for cell in header], head, separator != ",", read)


def _plain_columns(
    text: str, separator: str, width: int, header: list[str], places: Sequence[int]
) -> list[list[str]] | None:
    """Returns None unless each line is one whole row with no quote, since only then does a split read it right."""
    if '"' in text or len(text) > limits.MAX_CELL_LENGTH:
        return None
    if (cells := cells_of_lines(text.rstrip("\n"), separator, width)) is None:
        return None
    columns = [cells[place :: width + 1] for place in places]
    if not text.isascii() or any(space in text for space in " \t\v\f\x1c\x1d\x1e\x1f" if space != separator):
        columns = [list(map(str.strip, column)) for column in columns]
    return columns if all(columns[0]) and not (header and header[places[0]] in columns[0]) else None


def _row_blocks(
    file: File, rows: Iterable[Row], header: list[str], width: int, findings: Findings, places: Sequence[int]
) -> Iterator[Block]:
    def whole() -> Iterator[Row]:
        for line, cells in rows:
            if any(cells[width:]):
                report_too_many_cells(file, line, cells, width, findings)
            elif any(cells) and cells[:width] != header:  # Tables that are joined with cat repeat their header.
                yield line, [cells[place] if place < len(cells) else "" for place in places]

    return _in_blocks(whole())


def _in_blocks(rows: Iterator[Row]) -> Iterator[Block]:
    while some := list(islice(rows, BLOCK_ROWS)):
        lines, cells = zip(*some, strict=True)
        yield Block(lines, list(map(list, zip(*cells, strict=True))))


def _json_table(file: File, lines: Iterator[str], headers: Headers, findings: Findings) -> Iterator[Table]:
    records = json_records(file, lines, findings, (headers.usual_ids, ("value",)))
    if not (first := list(islice(records, HEAD_ROWS))):
        return
    if first[0].fields and all(isinstance(cell, dict) for cell in first[0].fields.values()):
        message = Message(
            'The JSON has an object for each column. Write one for each row, as orient="records" does in pandas.'
        )
        raise Unreadable(message, file.name, code="json-by-column")
    names = list(dict.fromkeys(name for record in first for name in record.fields))
    if len(names) > limits.MAX_COLUMNS:
        raise too_wide(file, first[0].line)

    def read(places: Sequence[int]) -> Iterator[Block]:
        wanted = [names[place] for place in places]
        return _in_blocks((record.line, list(map(record.text, wanted))) for record in chain(first, records))

    yield Table(file, first[0].line, names, [list(map(record.text, names)) for record in first], False, read)
