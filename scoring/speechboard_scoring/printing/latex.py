"""Booktabs tables, to be read with \\input."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

from speechboard_scoring.printing.layout import Printed, one_line

ROWS_A_PAGE = 40  # a float cannot break, and longtable does not work in two columns

_COMMANDS = {
    **{each: "\\" + each for each in "&%$#_{}"},
    **{each: "{" + each + "}" for each in "[]*"},  # at the start of a row, they would be options of the \\ before
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": "{`}",
    '"': "''",
    "–": "--",
    "—": "---",
    "‘": "{`}",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": r"\dots{}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "→": r"$\rightarrow$",
    "↔": r"$\leftrightarrow$",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0323\u0327", "`'^~=u.\"rvdc", strict=True)
)
# Latin-1, and the later Latin letters that the T1 encoding has.
_BEYOND_PDFLATEX = re.compile("[^\0-\u017e\u0218-\u021b]|[ĦħĸĿŀŉŦŧ]")

_NEEDS = r"% Needs \usepackage{booktabs} and \usepackage[T1]{fontenc}. With graphicx, a wide table shrinks to fit."
_NEEDS_UNICODE = (
    "% Some names have characters that pdfLaTeX lacks. Compile with XeLaTeX or LuaLaTeX instead, without fontenc:\n"
    r"% for Chinese, add \usepackage[scheme=plain]{ctex}; for other scripts, choose a font with fontspec."
)
_FIT = (
    r"\ifdefined\resizebox\def\fit#1{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}"
    r"\else\def\fit#1{#1}\fi"
)


def latex_table(label: str, title: str, legend: str, columns: Sequence[Printed], origins: Sequence[str]) -> bytes:
    """`label` is a slug. `origins` say where the figures come from, and stand below the table."""
    count, lines = len(columns[0].texts), []
    pages = [range(start, min(start + ROWS_A_PAGE, count)) for start in range(0, count or 1, ROWS_A_PAGE)]
    for page in pages:
        caption = _escape(f"{title}, continued." if page.start else f"{title}. {legend}")
        mark = "" if page.start else r"\label{tab:" + label + "}"
        lines += _table(r"\caption{" + caption + "}" + mark, columns, page, origins)
    body = "\n".join(lines)
    comments = [_NEEDS]
    if _BEYOND_PDFLATEX.search(body):
        comments.append(_NEEDS_UNICODE)
    comments += [f"% {one_line(origin)}" for origin in origins]
    return "\n".join([*comments, body, ""]).encode()


def _table(caption: str, columns: Sequence[Printed], page: range, origins: Sequence[str]) -> list[str]:
    notes = [_escape(origin).replace(r"\textbar{}", r"\textbar\allowbreak{}") for origin in origins]
    return [
        r"\begin{table*}[tp]",
        r"\centering\small",
        caption,
        _FIT,
        r"\smallskip\fit{\begin{tabular}{" + "".join("r" if column.is_number else "l" for column in columns) + "}",
        r"\toprule",
        " & ".join(_heading(column) for column in columns) + r" \\",
        r"\midrule",
        *(" & ".join(_cell(column, place) for column in columns) + r" \\" for place in page),
        r"\bottomrule",
        r"\end{tabular}}\par\smallskip",
        *(r"{\tiny\raggedright " + note + r"\par}" for note in notes),
        r"\end{table*}",
    ]


def _heading(column: Printed) -> str:
    """A track's title stands above its metric, to keep the table narrow."""
    above, _, below = column.heading.rpartition(": ")
    lines = r"\\".join(map(_escape, [*textwrap.wrap(above, 22), below]))
    return rf"\shortstack[r]{{{lines}}}" if above else lines


def _cell(column: Printed, place: int) -> str:
    text = _escape(column.texts[place].replace("-", "−") if column.is_number else column.texts[place])
    return rf"\textbf{{{text}}}" if place in column.bold else text


def _escape(text: str) -> str:
    apart = re.split(r"(?<=-)(?=-)|(?<=,)(?=,)", one_line(text))  # or they would join into a dash or a quotation mark
    return "{}".join("".join(_COMMANDS.get(each) or _accented(each) for each in part) for part in apart)


def _accented(character: str) -> str:
    """Builds letters that pdfLaTeX lacks, such as those of pinyin, from accents that it has."""
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not (_BEYOND_PDFLATEX.match(character) and letter.isascii() and letter.isalpha()):
        return character
    for mark in marks:
        if mark not in _ACCENTS:
            return character
        letter = f"\\{_ACCENTS[mark]}{{{letter}}}"
    return letter
