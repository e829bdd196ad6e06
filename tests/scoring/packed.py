"""Archives and workbooks, as bytes."""

import io
import tarfile
import zipfile

from openpyxl import Workbook


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def tarred(members):
    """A member whose content is None is a link."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if content is None:
                member.type, member.linkname = tarfile.SYMTYPE, "elsewhere"
            member.size = len(as_bytes(content or b""))
            archive.addfile(member, io.BytesIO(as_bytes(content or b"")))
    return packed.getvalue()


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(rows, state="visible"):
    """The rows are on its second sheet."""
    book = Workbook()
    sheet = book.create_sheet()
    sheet.sheet_state = state
    for row in rows:
        sheet.append(list(row))
    book.save(packed := io.BytesIO())
    return packed.getvalue()


def zipped_without_flag(name):
    """Returns a zip of one empty file, whose name is these bytes and is not marked as UTF-8."""
    placeholder = "n" * len(name)
    return zipped({placeholder: b""}).replace(placeholder.encode(), name)
