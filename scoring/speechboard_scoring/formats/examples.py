"""Writing example submissions, in the formats that several tasks read."""

import io
import json
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from speechboard_scoring.formats.seglst import SEGLST_KEYS

_PLAIN_CELL = re.compile(r"(\w[\w.:/#+@=-]*)?")


@dataclass(frozen=True)
class Example:
    """A valid submission to start from."""

    name: str
    content: bytes


def example_table(stem: str, rows: Sequence[Mapping[str, str]]) -> Example:
    """Returns CSV, or JSON Lines if a spreadsheet might split a cell or run it as a formula."""
    if all(_PLAIN_CELL.fullmatch(cell) for row in rows for cell in row.values()):
        table = "".join(",".join(cells) + "\n" for cells in [rows[0], *(row.values() for row in rows)])
        # Excel needs the byte order mark to see UTF-8.
        return Example(f"{stem}.csv", table.encode("ascii" if table.isascii() else "utf-8-sig"))
    return Example(f"{stem}.jsonl", "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())


def example_seglst(turns: Sequence[Sequence[str]]) -> Example:
    """SegLST can spell the ids that a format of lines cannot."""
    segments = [dict(zip(SEGLST_KEYS, turn, strict=True)) for turn in turns]
    return Example("example.json", json.dumps(segments, ensure_ascii=False, indent=1).encode())


def example_zip(members: Iterable[tuple[str, bytes]]) -> Example:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members:
            member = zipfile.ZipInfo(name)  # It has no date, so that the same inputs give the same bytes.
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return Example("submission.zip", content.getvalue())
