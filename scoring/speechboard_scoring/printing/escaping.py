"""Users' text as LaTeX source. pylatexenc is imported on first use."""

import re
import unicodedata
from functools import cache, lru_cache

from speechboard_scoring.printing.layout import one_line

# pylatexenc spells other characters too, but with commands of further packages, or as another letter (ħ as h̄).
_TRUSTED = re.compile("(?![ĦħĸĿŀŉŦŧ])[ -~¡-žƒʼΑ-Ωα-ω‐‒-‖‘-‚“-„†-•…‰′″‹›※€℃№™←-↕⇒⇔−∞≈≠≤≥ﬀ-ﬄ]")
_OURS = {
    **{each: "{" + each + "}" for each in "[]*"},  # At the start of a row, they would be options of the \\ before.
    '"': r"{\textquotedbl}",  # Babel makes the plain one a command in some languages.
    "|": r"{\textbar}",
    "–": "--",
    "‑": "-",
    "Ű": r"\H{U}",  # pylatexenc gives these two a single acute.
    "ű": r"\H{u}",
    **dict(zip("ȘșȚț", (rf"\textcommabelow{{{each}}}" for each in "SsTt"), strict=True)),
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0323\u0327", "`'^~=u.\"rvdc", strict=True)
)
_HORN, _HOOK = "\u031b", "\u0309"
_VIETNAMESE = re.compile("[ƠơƯưẠ-ỹ]")
# Next to each other, these would join into a dash, a quotation mark or an inverted ! or ?.
_LIGATURE = re.compile("(?<=[-‐‑‒–])(?=[-‐‑‒–])|(?<=,)(?=,)|(?<=['’ʼ])(?=['’ʼ])|(?<=[`‘!?])(?=[`‘])")


def escape(text: str) -> str:
    r"""What pdfLaTeX cannot set is left as it is, for a Unicode engine.

    >>> print(escape("R&D 100% 语音"))
    R\&D 100\% 语音
    """
    parts = ["".join(spelling(each) or each for each in part) for part in _LIGATURE.split(one_line(text))]
    return r"\kern0pt{}".join(parts)


@lru_cache(maxsize=20_000)
def spelling(character: str) -> str | None:
    """Returns how pdfLaTeX sets a character with the T1 encoding and no package, or None if it cannot."""
    if character in _OURS:
        return _OURS[character]
    if _TRUSTED.match(character):
        spelled = _library_spellings().get(ord(character), character)
        if spelled.isascii():
            return "{" + spelled + "}" if re.search(r"\\[A-Za-z]+$", spelled) else spelled
    built = _built_from_accents(character)
    if built and _VIETNAMESE.match(character):
        # The fonts of LuaLaTeX and XeLaTeX have the true letter.
        return rf"\ifdefined\Umathchar {character}\else {built}\fi{{}}"
    return built


@cache
def _library_spellings() -> dict[int, str]:
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    return dict(get_builtin_uni2latex_dict())


def _built_from_accents(character: str) -> str | None:
    """Builds letters of pinyin and Vietnamese. T1 has no horn and no hook above, so an apostrophe stands in."""
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not (marks and letter.isascii() and letter.isalpha() and set(marks) <= {*_ACCENTS, _HORN, _HOOK}):
        return None
    above = [mark for mark in marks if mark in _ACCENTS and unicodedata.combining(mark) == 230]
    below = [mark for mark in marks if mark in _ACCENTS and mark not in above]
    if len(above) > 1 and unicodedata.normalize("NFC", letter + above[0]).lower() not in "âăåäêïôõöü":
        return None  # A second accent can stand only on a letter that the font has whole.
    built = r"\i" if letter == "i" and (above or _HOOK in marks) else letter
    for mark in above + below:  # TeX cannot centre an accent over a letter that has one below.
        built = f"\\{_ACCENTS[mark]}{{{built}}}"
    capital = 0.6 if letter.isupper() else 0.0  # This is in ex, as are the other heights.
    if _HOOK in marks:
        width = 0.3 if letter in "iI" else 0.75 if letter.isupper() else 0.5
        built += _apostrophe(capital + (0.75 if above else 0.25), back=width)
    if _HORN in marks:
        built += _apostrophe(capital - 0.3, back=0.1)
    return built


def _apostrophe(height: float, back: float) -> str:
    """The apostrophe has no width, and is centred over the last `back` em of the line."""
    return rf"\makebox[0pt][r]{{\makebox[{back}em]{{\raisebox{{{height:.2f}ex}}{{'}}}}}}"
