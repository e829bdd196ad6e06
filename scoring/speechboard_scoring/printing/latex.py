"""Booktabs tables, to be read with \\input.

A float cannot break, and longtable does not work in two columns. So lines and pages are broken here, to fit a plain
article, which is narrower and shorter than the page of a conference. Heights are in pt.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from speechboard_scoring.printing.escaping import escape, spelling
from speechboard_scoring.printing.layout import Printed, one_line
from speechboard_scoring.printing.panels import PAGE_WIDTH, Panel, Wrapped, panels_of
from speechboard_scoring.printing.wrapping import pieces, wrap

_PAGE_HEIGHT = 530  # A page has 550.
_LINE, _CAPTION_LINE, _RULES, _ROW_GAP = 10, 12, 23, 2
_MAX_LINES = 20  # A longer row goes on in further rows, between which a page can end.
_MAX_FLOATS = 10  # LaTeX stops when too many wait for a page, in old versions at 18.
# The size is set in points, since \footnotesize is 7 pt or less in some classes.
_STYLE = r"\linespread{1}\fontsize{8}{10}\selectfont\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1}"

_NEEDS = r"""% Needs these lines in the preamble, for pdfLaTeX:
%   \usepackage[T1]{fontenc}
%   \usepackage{booktabs}"""
_NEEDS_UNICODE = r"""% Some names have characters that pdfLaTeX lacks. Compile with LuaLaTeX, without fontenc, and with
% these lines in the preamble. Both fonts must be installed. Add others to their list for a script that they lack.
%   \usepackage{booktabs,fontspec}
%   \directlua{luaotfload.add_fallback("names", {"Noto Serif CJK SC:mode=harf", "DejaVu Sans:mode=harf"})}
%   \setmainfont{Latin Modern Roman}[RawFeature={fallback=names}]
% A paper that already sets these scripts, such as one with ctex under XeLaTeX, needs only booktabs."""


@dataclass
class _Float:
    caption: str
    height_left: float
    body: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Row:
    source: str
    height: float


def needs_unicode_engine(texts: Iterable[str]) -> bool:
    """Returns whether a table with these texts is beyond pdfLaTeX, and needs LuaLaTeX or XeLaTeX.

    >>> needs_unicode_engine(["Dvořák", "Đức"]), needs_unicode_engine(["语音队"])
    (False, True)
    """
    beyond_ascii = one_line(" ".join(text for text in set(texts) if not text.isascii()))
    return any(spelling(character) is None for character in set(beyond_ascii))


def latex_table(label: str, title: str, legend: str, columns: Sequence[Printed], origins: Sequence[str]) -> bytes:
    """`label` is a slug. `origins` say where the figures come from, and stand below the end of the table."""
    floats = [_new_float(f"{title}. {legend}")]
    floats[0].caption += r"\label{tab:" + _in_ascii(label) + "}"
    continued = f"{title}, continued."
    panels = panels_of(columns)
    for panel in panels:
        _add_panel(floats, panel, continued, is_stretched=len(panels) > 1)
    for origin in origins:
        _add_note(floats, origin, continued)

    texts = [title, legend, *origins, *(text for column in columns for text in (column.heading, *column.texts))]
    lines = [_NEEDS_UNICODE if needs_unicode_engine(texts) else _NEEDS]
    lines += [f"% {one_line(origin)}" for origin in origins]
    for number, each in enumerate(floats, 1):
        lines += [r"\begin{table*}[tp]", r"\centering", each.caption, _STYLE, *each.body, r"\end{table*}"]
        if len(floats) >= _MAX_FLOATS and (number % _MAX_FLOATS == 0 or number == len(floats)):
            lines.append(r"\clearpage")
    return "\n".join([*lines, ""]).encode()


def _in_ascii(label: str) -> str:
    """Not every engine and package takes other characters in a label, so a digest stands for them."""
    return re.sub(r"[^ -~]+", lambda found: hashlib.sha256(found[0].encode()).hexdigest()[:6], label)


def _new_float(caption: str) -> _Float:
    lines = wrap(f"Table 100: {caption}", 0.8 * PAGE_WIDTH)  # A caption is in type of 10 pt.
    return _Float(r"\caption{" + _paragraph(caption, 10) + "}", _PAGE_HEIGHT - _CAPTION_LINE * (len(lines) + 1))


def _add_panel(floats: list[_Float], panel: Panel, continued: str, is_stretched: bool) -> None:
    heading = _row(panel, [each.heading for each in panel], "b", [False] * len(panel))
    rows = list(_rows(panel))
    frame = heading.height + _RULES
    if floats[-1].body and frame + sum(row.height for row in rows) > floats[-1].height_left:
        floats.append(_new_float(continued))
    floats[-1].height_left -= frame
    placed: list[_Row] = []
    for row in rows:
        if placed and row.height > floats[-1].height_left:
            floats[-1].body += _tabular(panel, heading, placed, is_stretched)
            floats.append(_new_float(continued))
            floats[-1].height_left -= frame
            placed = []
        placed.append(row)
        floats[-1].height_left -= row.height
    floats[-1].body += _tabular(panel, heading, placed, is_stretched)


def _add_note(floats: list[_Float], note: str, continued: str) -> None:
    height = _height(wrap(note, PAGE_WIDTH))
    if height > floats[-1].height_left:
        floats.append(_new_float(continued))
    floats[-1].height_left -= height
    floats[-1].body.append(r"{\raggedright " + _paragraph(note, PAGE_WIDTH) + r"\par}")


def _tabular(panel: Panel, heading: _Row, rows: Sequence[_Row], is_stretched: bool) -> list[str]:
    """The panels of a split table are stretched to one width, so that their edges line up."""
    begin, end = r"\begin{tabular}{@{}", r"\end{tabular}"
    if is_stretched:
        begin, end = r"\begin{tabular*}{\linewidth}{@{\extracolsep{\fill}}", r"\end{tabular*}"
    return [
        r"\smallskip" + begin + "".join(map(_alignment, panel)) + "@{}}",
        r"\toprule",
        heading.source,
        r"\midrule",
        *(row.source for row in rows),
        r"\bottomrule",
        end + r"\par\medskip",
    ]


def _rows(panel: Panel) -> Iterator[_Row]:
    has_gaps = any(len(cell) > 1 for each in panel for cell in each.cells)  # A gap shows where a wrapped row ends.
    for place, cells in enumerate(zip(*(each.cells for each in panel), strict=True)):
        bold = [place in each.column.bold for each in panel]
        for start in range(0, max(map(len, cells)), _MAX_LINES):
            row = _row(panel, [cell[start : start + _MAX_LINES] for cell in cells], "t", bold)
            yield _Row(rf"{row.source} \addlinespace[{_ROW_GAP}pt]", row.height + _ROW_GAP) if has_gaps else row


def _row(panel: Panel, cells: Sequence[list[str]], position: str, bold: Sequence[bool]) -> _Row:
    """`position` is "t" to line up the cells' first lines, and "b" for their last."""
    sources = []
    for each, lines, is_bold in zip(panel, cells, bold, strict=True):
        source = r"\\".join(map(escape, lines))
        if len(lines) > 1:
            source = rf"\begin{{tabular}}[{position}]{{@{{}}{_alignment(each)}@{{}}}}{source}\end{{tabular}}"
        sources.append(rf"\textbf{{{source}}}" if is_bold else source)
    return _Row(" & ".join(sources) + r" \\", max(map(_height, cells)))


def _alignment(each: Wrapped) -> str:
    return "r" if each.column.is_number else "l"


def _height(lines: Sequence[str]) -> float:
    """Accents and Chinese characters may rise above a line's usual height."""
    tall = sum(any(each.isalpha() and not each.isascii() for each in line) for line in lines)
    return _LINE * len(lines) + 4 * tall


def _paragraph(text: str, longest_word: float) -> str:
    """Marks where TeX may wrap the text, since by itself it breaks neither a signature nor Chinese."""
    parts = [escape(piece) + (" " if piece.endswith(" ") else r"\allowbreak{}") for piece in pieces(text, longest_word)]
    return "".join(parts).removesuffix(r"\allowbreak{}")
