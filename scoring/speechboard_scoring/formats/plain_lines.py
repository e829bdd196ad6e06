"""Plain text with a line for each segment, and nothing else on the line."""

import re
from collections.abc import Container, Sequence
from itertools import pairwise

from speechboard_scoring.files.file import File
from speechboard_scoring.files.text import segment_lines
from speechboard_scoring.formats.other_formats import refuse_other_format
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Unreadable, quote

_HEAD_LINES = 200
_MIN_LINES_JUDGED = 2
_MOST = 0.8
_FIRST_FIELD = re.compile(r"[^\s|,;]{0,200}")
_ID = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z_-])[A-Za-z0-9_./:#-]{2,}")
_LINE_NUMBER = re.compile(r"[(\[]?([0-9]{1,9})[.:)\]]?")


def read_plain_lines(file: File, ids: Container[str] = (), least: int = 0) -> list[str]:
    """Editors leave blank lines at the end, where they can shift nothing. Those past `least` lines are dropped."""
    instead = Message("Write the text alone, with a line for each segment.")
    lines = [line for _, line in refuse_other_format(file, enumerate(segment_lines(file), 1), instead)]
    while len(lines) > least and not lines[-1]:
        lines.pop()
    head = [line for line in lines if line][:_HEAD_LINES]
    if _start_with_ids(head, ids):
        message = Message(
            "The lines start with ids or another column, such as {first}, which would be scored as text. "
            "Remove them, or send a table with a header, as in a .tsv file.",
            first=quote(head[0].split(maxsplit=1)[0]),
        )
        raise Unreadable(message, file.name, lines.index(head[0]) + 1, code="lines-with-ids")
    return lines


def _start_with_ids(lines: Sequence[str], ids: Container[str]) -> bool:
    firsts = [found[0] for line in lines if (found := _FIRST_FIELD.match(line))]
    # A sentence may well start with a number that is also the id of a line.
    pairs = zip(firsts, lines, strict=True)
    if 2 * sum(first in ids and ("\t" in line or not first.isdigit()) for first, line in pairs) > len(lines):
        return True
    numbers = [int(found[1]) for first in firsts if (found := _LINE_NUMBER.fullmatch(first))]
    signs = (
        sum("\t" in line for line in lines),
        len(set(filter(_ID.fullmatch, firsts))),
        1 + sum(later == earlier + 1 for earlier, later in pairwise(numbers)),
    )
    return len(lines) >= _MIN_LINES_JUDGED and max(signs) >= _MOST * len(lines)
