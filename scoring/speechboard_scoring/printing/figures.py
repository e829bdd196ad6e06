"""Figures as files, in one style. matplotlib is imported on first use, as most processes never draw."""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from speechboard_scoring.messages import translated
from speechboard_scoring.printing.fonts import MAIN_FONT, beyond_main_font, drawn_width, fallback_fonts, is_chinese
from speechboard_scoring.printing.layout import one_line
from speechboard_scoring.printing.wrapping import wrap

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_FORMATS = ("svg", "pdf", "png")
WIDTH = 7.0  # A page of two columns is so many inches wide.
MAX_HEIGHT = 7.75  # Scaled to the width of the text, this leaves room for a caption on the page of a plain article.
FONT_SIZE = 8  # This is in pt.
LINE_HEIGHT = 1.25 * FONT_SIZE / 72  # This is in inches.
ACCENT, MUTED, GRID = "#0b6470", "#56616b", "#e1ded6"

_TITLE_SIZE, _FOOTER_SIZE = 9, 7  # These are in pt.
_LINE_WIDTH = 0.96 * 72 * WIDTH  # This is in pt.
# This is English for everyone, since another language might be boxes too.
_NO_FONT = "Boxes stand for characters that no installed font has."
_NO_CHINESE_FONT = f"{_NO_FONT} For Chinese, install Noto Sans CJK."
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Names are users' text.
    "text.usetex": False,
    "font.family": MAIN_FONT,
    "font.size": FONT_SIZE,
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
    """`origins` say where the figures come from, and stand below. `height` is that of the drawing alone, in inches."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    title, origin = one_line(translated(title)), _origin(origins)
    heading, footer = _lines(title, _TITLE_SIZE), _lines(origin, _FOOTER_SIZE)
    with _style_lock, rc_context(_STYLE), warnings.catch_warnings():
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        figure.suptitle("\n".join(heading), x=0.01, ha="left", fontsize=_TITLE_SIZE)
        below = figure.supxlabel("\n".join(footer), x=0.01, ha="left", fontsize=_FOOTER_SIZE, color=MUTED)
        draw(figure)
        missing = _set_fallback_fonts(figure)
        if missing:
            footer.append(_NO_CHINESE_FONT if any(map(is_chinese, missing)) else _NO_FONT)
            warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")  # The note says it once.
            below.set_text("\n".join(footer))
        figure.set_figheight(min(height + _frame_height(heading, footer), MAX_HEIGHT))
        # Left to itself, `savefig` would draw everything once more for the layout.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        about: dict[str, Any] = {"Title": title, "Subject" if extension == "pdf" else "Description": origin}
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(extension, {})
        file = io.BytesIO()
        figure.savefig(file, format=extension, dpi=200, metadata=about | undated)
    return file.getvalue()


def available_height(title: str, origins: Sequence[str]) -> float:
    """Returns how many inches a page leaves for the drawing."""
    footer = [*_lines(_origin(origins), _FOOTER_SIZE), _NO_FONT]
    return MAX_HEIGHT - _frame_height(_lines(translated(title), _TITLE_SIZE), footer)


def _origin(origins: Sequence[str]) -> str:
    return one_line(" ".join(map(translated, origins)))


def _lines(text: str, size: float) -> list[str]:
    return wrap(text, _LINE_WIDTH / size, measure=drawn_width)


def _frame_height(heading: Sequence[str], footer: Sequence[str]) -> float:
    return 0.2 + LINE_HEIGHT * (len(heading) * _TITLE_SIZE + len(footer) * _FOOTER_SIZE) / FONT_SIZE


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
