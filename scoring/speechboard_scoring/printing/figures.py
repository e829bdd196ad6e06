"""Figures as files, in one style. matplotlib is imported on first use, as most processes never draw."""

import io
import textwrap
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from speechboard_scoring.printing.layout import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_FORMATS = ("svg", "pdf", "png")
WIDTH = 7.0  # inches; that of a page of two columns
ACCENT, MUTED, GRID = "#0b6470", "#56616b", "#e1ded6"

_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # names are users' text
    "text.usetex": False,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": GRID,
    "svg.hashsalt": "speechboard",  # the same data gives the same file
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_style_lock = threading.Lock()  # matplotlib's settings belong to the whole process


def figure_file(
    title: str, origins: Sequence[str], height: float, draw: Callable[["Figure"], None], extension: str
) -> bytes:
    """`origins` say where the figures come from. They stand below, and add to the height, which is in inches."""
    from matplotlib import font_manager, rc_context
    from matplotlib.figure import Figure

    installed = set(font_manager.get_font_names())
    fonts = ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)]
    title, origin = one_line(title), one_line(" ".join(origins))
    footer = textwrap.wrap(origin, 140, break_on_hyphens=False)
    with _style_lock, rc_context(_STYLE | {"font.family": fonts}):
        figure = Figure(figsize=(WIDTH, height + 0.1 * len(footer)), layout="constrained")
        figure.suptitle(textwrap.fill(title, 90), x=0.01, ha="left", fontsize=9)
        figure.supxlabel("\n".join(footer), x=0.01, ha="left", fontsize=5.5, color=MUTED)
        draw(figure)
        about: dict[str, Any] = {"Title": title, "Subject" if extension == "pdf" else "Description": origin}
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(extension, {})
        file = io.BytesIO()
        figure.savefig(file, format=extension, dpi=200, metadata=about | undated)
    return file.getvalue()


def short_name(name: str, length: int = 36) -> str:
    name = one_line(name)
    return name if len(name) <= length else f"{name[: length - 1]}…"
