"""Rows of an xlsx workbook."""

import re
import warnings
import zipfile
from collections import Counter
from typing import IO, Any

from speechboard_scoring.files import limits
from speechboard_scoring.files.budget import Unit
from speechboard_scoring.files.file import File
from speechboard_scoring.files.tables import Row
from speechboard_scoring.messages import Message, counted
from speechboard_scoring.messages.findings import Unreadable
from speechboard_scoring.messages.sizes import format_size


def is_workbook(file: File) -> bool:
    return file.head(4) == b"PK\x03\x04"


def workbook_sheets(file: File, *, with_hidden: bool = False) -> list[list[Row]]:
    """Returns the rows of each visible sheet that has any. A formula gives the value that was last computed."""
    try:
        _check_parts(file)
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and extensions that it drops.
            return [rows for rows in _sheets(file, with_hidden) if rows]
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        message = Message("The workbook is damaged. Save it again, as xlsx or CSV.")
        raise Unreadable(message, file.name, code="damaged-workbook") from error


def _check_parts(file: File) -> None:
    file.spend_once(Unit.WORKBOOKS, 1)
    file.spend_once(Unit.BYTES, file.path.stat().st_size)
    if file.path.stat().st_size > limits.MAX_WORKBOOK_BYTES:
        raise _too_large(file, format_size(limits.MAX_WORKBOOK_BYTES))
    with zipfile.ZipFile(file.path) as archive:
        parts = archive.infolist()
    if not any(part.filename == "xl/workbook.xml" for part in parts):
        message = Message("This is an archive inside a folder or an archive. Unpack it first.")
        raise Unreadable(message, file.name, code="nested-archive")
    if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
        raise zipfile.BadZipFile("no spreadsheet writes this compression")
    if sum(part.file_size for part in parts) > limits.MAX_WORKBOOK_BYTES:
        raise _too_large(file, Message("{size} unpacked", size=format_size(limits.MAX_WORKBOOK_BYTES)))


class _Parts(zipfile.ZipFile):
    """Charges the budget before openpyxl parses a part. Styles and shared texts can take longer than cells."""

    def __init__(self, file: File) -> None:
        super().__init__(file.path)
        self._file = file
        self._opened: Counter[str] = Counter()

    def open(self, name: str | zipfile.ZipInfo, *args: Any, **options: Any) -> IO[bytes]:
        part = self.getinfo(name) if isinstance(name, str) else name
        self._opened[part.filename] += 1
        # A sheet is opened twice, for its size and for its rows. If it is opened again, several sheets share it.
        if self._opened[part.filename] != 2 and self._file.budget.has_limit(Unit.ELEMENTS):
            self._file.budget.spend(Unit.BYTES, part.file_size, self._file.name)
            with super().open(part) as stream:
                xml = stream.read().replace(b"\0", b"")  # Without NULs, UTF-16 reads as ASCII too.
            if b"<!ENTITY" in xml:
                raise zipfile.BadZipFile("no spreadsheet writes entities, which would hide elements from the count")
            self._file.budget.spend(Unit.ELEMENTS, xml.count(b"<") - xml.count(b"</"), self._file.name)
        return super().open(part, *args, **options)


def _sheets(file: File, with_hidden: bool) -> list[list[Row]]:
    from openpyxl.reader.excel import ExcelReader  # It is slow to import, and few files need it.

    sheets, cells_read = [], 0
    with file.path.open("rb") as stream, _Parts(file) as parts:
        reader = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)
        reader.archive = parts
        reader.read()
        for sheet in reader.wb.worksheets:
            if sheet.sheet_state != "visible" and not with_hidden:
                continue
            sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table.
            rows = []
            for line, cells in enumerate(sheet.iter_rows(), 1):
                cells_read += len(cells) or 1
                file.budget.spend(Unit.CELLS, len(cells) or 1, file.name, line)
                if cells_read > limits.MAX_WORKBOOK_CELLS:
                    raise _too_large(file, counted("{count} cell", "{count} cells", limits.MAX_WORKBOOK_CELLS))
                if any(cell.value is not None for cell in cells):
                    rows.append((line, [_cell_text(cell) for cell in cells]))
            sheets.append(rows)
    return sheets


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0{2,30}", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # The sheet shows such an id as 007.
    return str(value).strip()


def _too_large(file: File, limit: str) -> Unreadable:
    message = Message("A workbook may hold {limit} at most. Save the table as CSV.", limit=limit)
    return Unreadable(message, file.name, code="workbook-too-large")
