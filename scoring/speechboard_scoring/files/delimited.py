"""Rows of text separated by commas, semicolons or tabs."""

import csv
import re
from collections.abc import Iterator, Sequence

from speechboard_scoring.files import limits
from speechboard_scoring.files.file import File
from speechboard_scoring.files.record import Columns
from speechboard_scoring.files.tables import Row, columns_found, too_wide
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable

_SEPARATORS = ",\t;"
_QUOTE_THEN_TEXT = re.compile(r'(?:^|\t)"[^"\t]*+" *+[^"\s]')
_ROW_IN_A_CELL = re.compile(r"\n\S++\t")
SNIFF_LENGTH = 100_000
_EXCEL_COLUMNS = 16_384  # Excel may pad rows with empty cells this far.

csv.field_size_limit(limits.MAX_CELL_LENGTH)  # The module has no limit per reader.


def find_separator(lines: Sequence[str], columns: Columns) -> str:
    """Returns the separator that reveals the header, or else the one that splits the most lines into the columns."""

    def fit(separator: str) -> tuple[int, int, int]:
        rows = [lenient_cells(line[:SNIFF_LENGTH], separator) for line in lines]
        found = max((columns_found(cells, columns) for cells in rows), default=0)
        return found, sum(len(cells) > 1 for cells in rows), sum(len(cells) == len(columns) for cells in rows)

    return max(_SEPARATORS, key=fit)


def delimited_rows(
    file: File, lines: Iterator[str], separator: str, findings: Findings, first_line: int = 1
) -> Iterator[Row]:
    last = ""

    def feed() -> Iterator[str]:
        nonlocal last
        for line in lines:
            yield (last := line)

    # Without `strict`, a stray quote would silently swallow the rows after it.
    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start = reader.line_num + first_line
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error) or len(last) > limits.MAX_CELL_LENGTH:
                message = Message(
                    "A cell is over {limit:,} characters long. Shorten it, or close its quote.",
                    limit=limits.MAX_CELL_LENGTH,
                )
                raise Unreadable(message, file.name, start, code="long-cell") from None
            if reader.line_num + first_line > start + 1 or last.count('"') % 2:
                message = Message(
                    "A double quote that opens a cell is not closed at its end. Close it, and double any inside."
                )
                findings.error("open-quote", message, file.name, start)
                continue
            cells = lenient_cells(last, separator)  # This allows a space after a closing quote.
            if separator == "\t" and _QUOTE_THEN_TEXT.search(last):
                cells = last.split("\t")  # Tab-separated files seldom quote, so these marks belong to the text.
        if separator == "\t" and reader.line_num + first_line > start + 1 and any(map(_ROW_IN_A_CELL.search, cells)):
            message = Message(
                "A double quote opens a cell that swallows the next rows. If it is text, quote it and double it."
            )
            findings.warning("swallowed-rows", message, file.name, start)
        if len(cells) > _EXCEL_COLUMNS:
            raise too_wide(file, start)
        yield start, list(map(str.strip, cells))


def cells_of_lines(text: str, separator: str | None, width: int) -> list[str] | None:
    """Splits all lines at once, and returns None unless each has `width` cells. A mark stands between two lines' cells.

    The separator None is any white space. Quotes mean nothing here.
    """
    marked = text.replace("\n", f"{separator or ' '}\0{separator or ' '}")  # No text that is read holds a NUL.
    cells, breaks = marked.split(separator), (len(marked) - len(text)) // 2
    is_even = len(cells) == width + breaks * (width + 1) and cells[width :: width + 1].count("\0") == breaks
    return cells if is_even else None


def lenient_cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
