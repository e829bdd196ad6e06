"""Plain text with a line for each segment, and nothing else on the line."""

import re
from collections.abc import Container, Sequence

from speechboard_scoring.files.file import File
from speechboard_scoring.files.text import segment_lines
from speechboard_scoring.formats.other_formats import refuse_other_format
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Unreadable, quote

_HEAD_LINES = 200
_MIN_LINES_JUDGED = 4
_MOST = 0.9
_FIRST_FIELD = re.compile(r"[^\s|,;]{0,200}")
# An id, a line's number or a time has a digit, and stands first or, as in trn, last.
_MARK = r"(?=\S{0,200}[0-9])[A-Za-z0-9_./:#-]{1,200}+"
_MARK_FIRST = re.compile(rf"""[(\["]?{_MARK}[)\]"]?(?:[\s|;]|,\D|$)""")
_MARK_LAST = re.compile(rf"\s\({_MARK}\)$")


def read_plain_lines(file: File, ids: Container[str] = (), min_lines: int = 0) -> list[str]:
    """Editors leave blank lines at the end, where they can shift nothing. Those past `min_lines` lines are dropped."""
    instead = Message("Write the text alone, with a line for each segment.")
    lines = [line for _, line in refuse_other_format(file, enumerate(segment_lines(file), 1), instead)]
    while len(lines) > min_lines and not lines[-1]:
        lines.pop()
    head = [line for line in lines if line][:_HEAD_LINES]
    if _have_ids(head, ids):
        message = Message(
            "The lines start with ids or have another column, as in {line}, which would be scored as text. "
            "Remove them, or send a table with a header, as in a .tsv file.",
            line=quote(head[0]),
        )
        raise Unreadable(message, file.name, lines.index(head[0]) + 1, code="lines-with-ids")
    return lines


def _have_ids(lines: Sequence[str], ids: Container[str]) -> bool:
    firsts = [found[0] for line in lines if (found := _FIRST_FIELD.match(line))]
    # A sentence may well start with a number that is also the id of a line.
    known = sum(first in ids and not first.isdigit() for first in firsts)
    if 2 * max(known, sum("\t" in line for line in lines)) > len(lines):
        return True
    marked = sum(bool(_MARK_FIRST.match(line) or _MARK_LAST.search(line[-300:])) for line in lines)
    return len(lines) >= _MIN_LINES_JUDGED and marked >= _MOST * len(lines)
