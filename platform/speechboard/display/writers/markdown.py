"""Sheets as pipe tables."""

import html
import re

from speechboard.display.sheets import Sheet
from speechboard.display.writers.layout import legend, printed_columns
from speechboard_scoring.printing.layout import Printed, one_line

# Besides CommonMark's own marks, this finds maths, mentions, and what would turn a bare address into a link.
_MARKUP = re.compile(r"[\\`*_\[\]{}|~^$#@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def write_markdown(sheet: Sheet) -> bytes:
    columns = printed_columns(sheet)
    grid = [
        [_escape(column.heading) for column in columns],
        ["---:" if column.is_number else ":---" for column in columns],
        *([_cell(column, place) for column in columns] for place in range(len(sheet.rows))),
    ]
    blocks = [f"### {_escape(sheet.title)}", "\n".join(f"| {' | '.join(cells)} |" for cells in grid)]
    blocks.append(_escape(legend(sheet)))
    # As an indented block of code, a signature needs no escapes and can be copied as it is.
    blocks += [f"    {one_line(str(origin))}" for origin in sheet.origins]
    return ("\n\n".join(filter(None, blocks)) + "\n").encode()


def _cell(column: Printed, place: int) -> str:
    text = column.texts[place] if column.is_number else _escape(column.texts[place])
    return f"**{text}**" if place in column.bold else text


def _escape(text: str) -> str:
    return html.escape(_MARKUP.sub(r"\\\g<0>", one_line(text)), quote=False)
