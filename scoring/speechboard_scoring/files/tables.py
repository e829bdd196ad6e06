"""Finds a table's header, and turns its rows into records."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from speechboard_scoring.files import limits
from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.file import File
from speechboard_scoring.files.record import Columns, Record, field_name
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.messages.findings import Findings, Unreadable, quote
from speechboard_scoring.messages.phrases import any_quoted

_ALIASES_SHOWN = 10

Row = tuple[int, list[str]]  # A row has the line on which it starts, and its trimmed cells.


def columns_found(cells: Sequence[str], columns: Columns) -> int:
    names = {field_name(cell.strip()) for cell in cells[: limits.MAX_COLUMNS]}
    return sum(not names.isdisjoint(aliases) for aliases in columns.values())


def table_records(
    file: File, rows: Iterator[Row], columns: Columns, findings: Findings, *, pairs: bool, decimal_comma: bool
) -> Iterator[Record]:
    rows = (row for row in rows if any(row[1]))
    head = list(islice(rows, limits.MAX_TITLE_ROWS + 1))
    if not head:
        return
    found = [columns_found(cells, columns) for _, cells in head]
    best = found.index(max(found))
    line, header = head[best]
    if found[best] == len(columns):
        names, head = _names(file, line, header, columns), head[best + 1 :]
    elif pairs and not found[best] and max(width_of(cells) for _, cells in head) == len(columns):
        names, header = [aliases[0] for aliases in columns.values()], []
    else:
        raise _no_header(file, line, header, columns)
    for line, cells in chain(head, rows):
        file.budget.spend(Unit.ROWS, 1, file.name, line)
        if cells == header:  # Tables that are joined with cat repeat it.
            continue
        if len(cells) > len(names) and any(cells[len(names) :]):
            report_too_many_cells(file, line, cells, len(names), findings)
            continue
        if len(cells) < len(names):
            file.budget.spend(Unit.CELLS, len(names) - len(cells), file.name, line)
            cells += [""] * (len(names) - len(cells))
        yield Record(
            file.name, line, dict(zip(names, cells, strict=False)), decimal_comma, not header and line == head[0][0]
        )


def report_too_many_cells(file: File, line: int, cells: list[str], columns: int, findings: Findings) -> None:
    message = Message(
        "The row has {count:,} cells, but the table has {columns} columns. "
        "Put double quotes around a cell that holds the separator.",
        count=width_of(cells),
        columns=columns,
    )
    findings.error("too-many-cells", message, file.name, line)


def report_unnamed_header(record: Record, names: Sequence[str], findings: Findings) -> None:
    """Reports a record that `may_be_header` and is not a valid item."""
    row = quote(", ".join(record.text(name) for name in names))
    wanted = joined(map(quote, names), Message("{first} and {second}"))
    message = Message(
        "The first row, {row}, is not an item of the test set. "
        "If it is a header, name the columns {wanted}, or remove it.",
        row=row,
        wanted=wanted,
    )
    findings.error("unnamed-header", message, record.file, record.line)


def width_of(cells: list[str]) -> int:
    return max(index for index, cell in enumerate(cells, 1) if cell)


def _names(file: File, line: int, header: list[str], columns: Columns) -> list[str]:
    if width_of(header) > limits.MAX_COLUMNS:
        raise too_wide(file, line)
    names = [field_name(cell) for cell in header[: limits.MAX_COLUMNS]]
    for name in chain.from_iterable(columns.values()):
        if names.count(name) > 1:
            raise repeated_column(file, line, name)
    # Of two other columns with one name, the first is the one that is read.
    firsts = {name: index for index, name in reversed(list(enumerate(names)))}
    return [name if firsts[name] == index else "" for index, name in enumerate(names)]


def _no_header(file: File, line: int, cells: list[str], columns: Columns) -> Unreadable:
    absent = [
        aliases[:_ALIASES_SHOWN] for name, aliases in columns.items() if not columns_found(cells, {name: aliases})
    ]
    names = joined(map(any_quoted, absent), Message("{first}, and none named {second}"))
    row = quote(" | ".join(cells))
    message = Message(
        "The table has no column named {names}. This row reads {row}. "
        "Name the columns in a header row, separated by commas, semicolons or tabs.",
        names=names,
        row=row,
    )
    return Unreadable(message, file.name, line, code="missing-column")


def repeated_column(file: File, line: int | None, name: str) -> Unreadable:
    message = Message("The header has two columns named {name}. Keep one.", name=quote(name))
    return Unreadable(message, file.name, line, code="repeated-column")


def too_wide(file: File, line: int) -> Unreadable:
    message = Message(
        "The table has over {limit:,} columns. Leave out those that are not scored.", limit=limits.MAX_COLUMNS
    )
    return Unreadable(message, file.name, line, code="too-many-columns")
