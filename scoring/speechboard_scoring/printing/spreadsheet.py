"""CSV that people open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence


def csv_file(lines: Iterable[Sequence[object]]) -> bytes:
    """The file has a byte order mark, without which Excel garbles Chinese names."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, line) for line in lines)
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a user's text as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠"))
    return f"'{cell}" if is_formula else cell
