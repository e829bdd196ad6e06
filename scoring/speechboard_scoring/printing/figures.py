"""Figures as files, in one style. matplotlib is imported on first use, as most processes never draw."""

import io
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from speechboard_scoring.messages import translated
from speechboard_scoring.printing.fonts import MAIN_FONT, beyond_main_font, fallback_fonts
from speechboard_scoring.printing.layout import one_line
from speechboard_scoring.printing.wrapping import wrap

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_FORMATS = ("svg", "pdf", "png")
WIDTH = 7.0  # A page of two columns is so many inches wide.
ACCENT, MUTED, GRID = "#0b6470", "#56616b", "#e1ded6"

_TITLE_SIZE, _FOOTER_SIZE = 9, 7  # These are in pt.
_LINE_WIDTH = 0.83 * 72 * WIDTH  # This is in pt. The font is wider than the one that `wrap` measures.
# This is English for everyone, since another language might be boxes too.
_NO_FONT = "Boxes stand for characters that no installed font has. For Chinese, install Noto Sans CJK."
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Names are users' text.
    "text.usetex": False,
    "font.family": MAIN_FONT,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": GRID,
    "svg.fonttype": "path",  # The reader then needs no font.
    "svg.hashsalt": "speechboard",  # The same data then gives the same file.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}
_style_lock = threading.Lock()  # matplotlib's settings belong to the whole process.


def figure_file(
    title: str, origins: Sequence[str], height: float, draw: Callable[["Figure"], None], extension: str
) -> bytes:
    """`origins` say where the figures come from. They stand below, and add to the height, which is in inches."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    title, origin = one_line(translated(title)), one_line(" ".join(map(translated, origins)))
    footer = wrap(origin, _LINE_WIDTH / _FOOTER_SIZE)
    with _style_lock, rc_context(_STYLE):
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        figure.suptitle("\n".join(wrap(title, _LINE_WIDTH / _TITLE_SIZE)), x=0.01, ha="left", fontsize=_TITLE_SIZE)
        below = figure.supxlabel("\n".join(footer), x=0.01, ha="left", fontsize=_FOOTER_SIZE, color=MUTED)
        draw(figure)
        missing = _set_fallback_fonts(figure)
        if missing:
            footer.append(_NO_FONT)
            below.set_text("\n".join(footer))
        figure.set_figheight(height + len(footer) * 1.2 * _FOOTER_SIZE / 72)
        about: dict[str, Any] = {"Title": title, "Subject" if extension == "pdf" else "Description": origin}
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(extension, {})
        file = io.BytesIO()
        figure.savefig(file, format=extension, dpi=200, metadata=about | undated)
    return file.getvalue()


def _set_fallback_fonts(figure: "Figure") -> set[str]:
    """Returns the characters that no font has.

    A text that needs a further font is drawn as outlines. matplotlib would embed any font as TrueType, which makes
    a malformed PDF of one with PostScript outlines, such as Noto Sans CJK.
    """
    from matplotlib.patheffects import Normal
    from matplotlib.text import Text

    texts = [text for text in figure.findobj(Text) if beyond_main_font(text.get_text())]
    families, missing = fallback_fonts(beyond_main_font("".join(text.get_text() for text in texts)))
    for text in texts:
        text.set_fontfamily([MAIN_FONT, *families])
        text.set_path_effects([Normal()])
    return missing


def short_name(name: str, length: int = 36) -> str:
    name = one_line(translated(name))
    return name if len(name) <= length else f"{name[: length - 1]}…"
