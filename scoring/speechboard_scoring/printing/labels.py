"""Fits names into the space that a figure has for them, so that names which differ still do."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from speechboard_scoring.messages import translated
from speechboard_scoring.printing.figures import FONT_SIZE
from speechboard_scoring.printing.fonts import drawn_width
from speechboard_scoring.printing.layout import one_line
from speechboard_scoring.printing.wrapping import wrap

_MAX_LEAD = 8  # So many characters of a word are shown before the one in which two names differ.


class Label(NamedTuple):
    """Only the name is ever cut."""

    name: str
    before: str = ""
    after: str = ""


def inches(text: str, size: float = FONT_SIZE) -> float:
    """Returns the width of the text's longest line."""
    return max(map(drawn_width, text.split("\n"))) * size / 72


def line_count(texts: Sequence[str]) -> int:
    """Returns the number of lines of the highest text."""
    return 1 + max((text.count("\n") for text in texts), default=0)


def fitted(labels: Sequence[Label], width: float, lines: int = 1) -> list[str]:
    """Wraps each label to a width in inches, and cuts what would take more lines.

    >>> fitted([Label(f"Speech and Language Laboratory of {town}") for town in ("Brno", "Graz")], 1.2)
    ['Speech and La…Brno', 'Speech and La…Graz']
    """
    labels = [label._replace(name=one_line(translated(label.name))) for label in labels]
    names, max_width = {label.name for label in labels}, width * 72 / FONT_SIZE
    cuts = [_cut(label, names, max_width, lines) for label in labels]
    # Names that differ in several distant places may still look alike, and are then numbered.
    name_counts = Counter(cut for cut, _name in {(cut, label.name) for cut, label in zip(cuts, labels, strict=True)})
    numbers = {name: number for number, name in enumerate(dict.fromkeys(label.name for label in labels), 1)}
    texts = []
    for label, cut in zip(labels, cuts, strict=True):
        if name_counts[cut] > 1:
            label = label._replace(after=f" #{numbers[label.name]}{label.after}")
            cut = _cut(label, names, max_width, lines)
        texts.append("\n".join(_wrapped(label, cut, max_width)))
    return texts


def _cut(label: Label, names: set[str], max_width: float, lines: int) -> str:
    """Keeps the beginning of the name, and the place where it parts from the name that is most like it."""

    def fits(text: str) -> bool:
        return len(_wrapped(label, text, max_width)) <= lines

    def longest(before: str, text: str, after: str) -> int:
        """Returns how many characters of the text fit between the two others."""
        ends = range(1, len(text) + 1)
        return bisect(ends, False, key=lambda end: not fits(f"{before}{text[:end].rstrip()}{after}"))

    name = label.name
    if fits(name):
        return name
    kept = longest("", name, "…")
    shared = max((Prefix.similarity(name, other) for other in names - {name}), default=0)
    word = name.rfind(" ", 0, shared) + 1
    start = word if shared - word <= _MAX_LEAD else shared - 2
    if shared + 2 <= kept or start <= kept // 2:
        return f"{name[:kept].rstrip()}…"
    head, tail = name[: kept // 2].rstrip(), name[start:]
    if not fits(f"{head}…{tail}"):
        return f"{head}…{tail[: longest(f'{head}…', tail, '…')].rstrip()}…"
    return f"{name[: longest('', name[:start], f'…{tail}')].rstrip()}…{tail}"


def _wrapped(label: Label, name: str, max_width: float) -> list[str]:
    return wrap(f"{label.before}{name}{label.after}", max_width, measure=drawn_width)
