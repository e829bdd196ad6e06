"""Records from a table, a workbook or JSON, told apart by their content."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from speechboard_scoring.files import limits
from speechboard_scoring.files.delimited import delimited_rows, find_separator
from speechboard_scoring.files.file import File
from speechboard_scoring.files.json_records import JSON_MARKS, json_records, peek
from speechboard_scoring.files.record import Columns, Record, field_name
from speechboard_scoring.files.tables import columns_found, table_records
from speechboard_scoring.files.text import raw_lines, refuse_fence, spend_cells
from speechboard_scoring.files.workbooks import is_workbook, workbook_sheets
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Finding, Findings
from speechboard_scoring.messages.phrases import any_quoted

RECORD_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson")

# A table's title may also open with a bracket, as in "[draft] results".
_JSON_START = re.compile(r'\{|\[\s*([\[\]{"]|$)')
TABLE_MARKS = b";\t" + JSON_MARKS  # A cell may hold JSON.


def read_records(file: File, columns: Columns, findings: Findings, *, pairs: bool = False) -> Iterator[Record]:
    """Yields the rows or objects of a file, with all their fields.

    `columns` maps each field that a record must have to the headers that serve for it. The value under
    the first header present is stored under the field's own name too. With `pairs`, there are two
    columns, an id and a value: a table may then lack its header, and JSON may be one object from id to value.
    """
    read = _workbook_records if is_workbook(file) else _text_records
    for record in read(file, columns, findings, pairs):
        fields = record.fields
        for name, aliases in columns.items():
            alias = next(filter(fields.__contains__, aliases), None)
            if alias is None:
                message = Message("The object has no key named {aliases}. Add it.", aliases=any_quoted(aliases))
                findings.add(f"no key {name}", Finding("error", message, file.name, record.line, "missing-key"))
                break
            fields[name] = fields[alias]
        else:
            yield record


def read_table(file: File, findings: Findings) -> tuple[list[str], Iterator[Record]]:
    """Returns the column names and the records of a table whose headers are not known in advance.

    The header is the first row with two cells; a title has one.
    """
    if is_workbook(file):
        rows = iter(next(iter(workbook_sheets(file)), []))
    else:
        refuse_fence(file)
        lines = raw_lines(file)
        head, filled = peek(lines, limits.MAX_TITLE_ROWS + 1)
        rows = delimited_rows(file, chain(head, lines), find_separator(filled, {}), findings)
    for line, cells in islice(rows, limits.MAX_TITLE_ROWS + 1):
        if any(cells[1:]):
            header = [cells[0] or "id", *cells[1:]]  # pandas leaves its index unnamed.
            names = [field_name(cell) for cell in header]
            columns = {name: (name,) for name in names if name}
            records = table_records(
                file, chain([(line, header)], rows), columns, findings, pairs=False, decimal_comma=False
            )
            return names, records
    return [], iter(())


def is_json(first_lines: Sequence[str]) -> bool:
    """The second line counts too, so that JSON Lines with a broken first line is not taken for a table."""
    return any(map(_JSON_START.match, first_lines[:1])) or any(line.startswith('{"') for line in first_lines[1:2])


def _text_records(file: File, columns: Columns, findings: Findings, pairs: bool) -> Iterator[Record]:
    refuse_fence(file)
    lines = raw_lines(file)
    head, filled = peek(lines, limits.MAX_TITLE_ROWS + 1)
    lines = chain(head, lines)
    if is_json(filled):
        aliases = list(columns.values())
        return json_records(file, lines, findings, (aliases[0], aliases[1]) if pairs else None)
    spend_cells(file, TABLE_MARKS)
    separator = find_separator(filled, columns)
    rows = delimited_rows(file, lines, separator, findings)
    return table_records(file, rows, columns, findings, pairs=pairs, decimal_comma=separator != ",")


def _workbook_records(file: File, columns: Columns, findings: Findings, pairs: bool) -> Iterator[Record]:
    sheets = workbook_sheets(file)
    with_header = [
        rows
        for rows in sheets
        if any(columns_found(cells, columns) == len(columns) for _, cells in rows[: limits.MAX_TITLE_ROWS + 1])
    ]
    for rows in with_header or sheets[:1]:
        yield from table_records(file, iter(rows), columns, findings, pairs=pairs, decimal_comma=True)
