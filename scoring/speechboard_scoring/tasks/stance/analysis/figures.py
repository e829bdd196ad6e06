"""ROC curves and violins. What one page cannot hold goes on in further figures. Lengths are in inches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from speechboard_scoring.measures import roc
from speechboard_scoring.messages import Message, joined, localized, sentences, translated
from speechboard_scoring.printing.analysis import Figure
from speechboard_scoring.printing.figures import ACCENT, FONT_SIZE, GRID, LINE_HEIGHT, MAX_HEIGHT, MUTED, WIDTH
from speechboard_scoring.printing.labels import Label, fitted, inches, line_count
from speechboard_scoring.tasks.stance.analysis.scores import PAPER, Basis, compare_poles, full_name
from speechboard_scoring.tasks.stance.dimensions import Dimension

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas
    from matplotlib.figure import FigureBase

T = TypeVar("T")

PANELS_PER_ROW = 3
MAX_ROLES = 24

_MAX_HEIGHT = MAX_HEIGHT - 0.95  # The title and the notes take the rest.
_KEY_WIDTH = 0.6  # The sample of a line in the legend takes this much, with its gaps.
_ROLE_WIDTH = 1.7
_PANEL_FRAME = 1.05  # The title and the axis of a panel of violins are so high together.

# People with colour blindness can tell Okabe and Ito's colours apart. The dashes are for print.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9", "#777777")
_DASHES = ("-", "--", "-.", (0, (1, 1)))
_POLE_COLOURS = {1: ACCENT, 0: "#b4532a"}


def roc_curves(systems: Mapping[str, pd.DataFrame], basis: Basis, dimensions: Mapping[str, Dimension]) -> list[Figure]:
    parts = _parts(dimensions, PANELS_PER_ROW**2)
    return _numbered([_roc_figure(systems, basis, part) for part in parts])


def _roc_figure(systems: Mapping[str, pd.DataFrame], basis: Basis, dimensions: Mapping[str, Dimension]) -> Figure:
    def draw(canvas: "Canvas") -> None:
        grid = canvas.add_gridspec(2, 1, height_ratios=[panels_height, legend_height])
        above, below = canvas.add_subfigure(grid[0]), canvas.add_subfigure(grid[1])
        titles = fitted([Label(full_name(*each)) for each in dimensions.items()], (WIDTH - 0.9) / columns, lines=2)
        for place, (axes, name) in enumerate(zip(_panels(above, len(dimensions)), dimensions, strict=True)):
            axes.plot([0, 1], [0, 1], color=GRID, linewidth=1)
            lines = []
            for index, statistics in enumerate(systems.values()):
                colour, dashes = _COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)]
                curve = _curve(basis.rows(statistics, name))
                lines += axes.plot(*curve, color=colour, linestyle=dashes, linewidth=1.1, clip_on=False)
            axes.set_title(titles[place], size=FONT_SIZE)
            if place + columns >= len(dimensions):
                axes.set_xlabel(localized("False positive rate"))
            if place % columns == 0:
                axes.set_ylabel(localized("True positive rate"))
            axes.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], aspect="equal")
        below.legend(lines, names, loc="center", ncols=legend_columns, frameon=False, labelspacing=0.3)

    note = (
        Message("Of the signed probability, over {speakers}.", speakers=basis.speakers)
        if basis is PAPER
        else Message("A missing score counts as 0.")
    )
    names = fitted([Label(name) for name in systems], WIDTH - _KEY_WIDTH, lines=2 if len(systems) <= 4 else 1)
    legend_columns = 2 if max(map(inches, names)) <= WIDTH / 2 - _KEY_WIDTH else 1
    legend_height = 0.1 + LINE_HEIGHT * (line_count(names) + 0.3) * ceil(len(names) / legend_columns)
    rows, columns = _grid(len(dimensions))
    panels_height = min(rows * min(2.8, WIDTH / columns), _MAX_HEIGHT - legend_height)
    note = sentences(note, Message("The diagonal is guessing."))
    return Figure(f"roc{basis.suffix}", Message("ROC curves"), note, panels_height + legend_height, draw)


def violins(systems: Mapping[str, pd.DataFrame], basis: Basis, name: str, dimension: Dimension) -> list[Figure]:
    def with_roles(rows: pd.DataFrame) -> pd.DataFrame:
        return rows if has_roles else rows.assign(role="")

    def tick(pole: int, role: str) -> Label:
        return Label(role if has_roles else dimension.shown_pole(bool(pole)), before="+ " if pole else "− ")

    def draw(part: Mapping[str, pd.DataFrame], canvas: "Canvas") -> None:
        ticks = fitted([tick(pole, role) for pole, role in roles], _ROLE_WIDTH)
        width = (WIDTH - max(map(inches, ticks))) / _grid(len(part))[1] - 0.2
        titles = dict(zip(systems, fitted([Label(system) for system in systems], width, lines=3), strict=True))
        for axes, (system, statistics) in zip(_panels(canvas, len(part)), part.items(), strict=True):
            rows = with_roles(basis.rows(statistics, name)).dropna(subset="value")
            for place, (pole, role) in enumerate(roles):
                values = rows["value"][(rows["positive"] == pole) & (rows["role"] == role)].to_numpy()
                _violin(axes, place, values, _POLE_COLOURS[pole])
            p_text = compare_poles(rows).p_text
            relation = "" if "<" in p_text else "= "
            axes.set_title(f"{titles[system]}\np {relation}{p_text}", size=FONT_SIZE)
            axes.axvline(0, color=GRID, linewidth=1, zorder=0)
            axes.set_yticks(range(len(roles)), ticks)
            axes.set(xlim=(-1.08 * basis.limit, 1.08 * basis.limit), ylim=(len(roles) - 0.4, -0.6))
            axes.set_xlabel(translated(basis.label))
            axes.tick_params(axis="y", length=0)

    def figure(part: Mapping[str, pd.DataFrame]) -> Figure:
        height = min(_grid(len(part))[0] * (_PANEL_FRAME + 0.24 * max(len(roles), 4)), _MAX_HEIGHT)
        return Figure(f"roles-{name}{basis.suffix}", title, note, height, partial(draw, part))

    first = next(iter(systems.values()))
    everyone = first[first["dimension"] == name]
    # Statistics of release 0.1.0 have no roles, and a reference may have too many to draw.
    has_roles = "role" in everyone and everyone["role"].nunique() <= MAX_ROLES
    speakers = with_roles(everyone)
    roles = sorted(set(zip(speakers["positive"], speakers["role"], strict=True)), key=lambda each: (-each[0], each[1]))
    note = Message(
        "Over {speakers}. A dot is the median. "
        "The p-value is of a two-sided Mann–Whitney test of the positive roles (+) against the negative (−).",
        speakers=basis.speakers,
    )
    title = joined([full_name(name, dimension), basis.by_role], Message("{first}: {second}"))
    rows_of_panels = max(1, int(_MAX_HEIGHT / (_PANEL_FRAME + LINE_HEIGHT * len(roles))))
    return _numbered([figure(part) for part in _parts(systems, PANELS_PER_ROW * rows_of_panels)])


def _parts(panels: Mapping[str, T], max_panels: int) -> list[dict[str, T]]:
    """Shares the panels evenly among as few figures as can hold them."""
    items, size = list(panels.items()), ceil(len(panels) / ceil(len(panels) / max_panels))
    return [dict(items[start : start + size]) for start in range(0, len(items), size)]


def _numbered(figures: Sequence[Figure]) -> list[Figure]:
    """The first figure keeps the plain name, so that its link works however many follow."""
    named = list(figures[:1])
    for number, each in enumerate(figures[1:], 2):
        title = Message("{title}, part {number}", title=each.title, number=number)
        named.append(replace(each, name=f"{each.name}-part{number}", title=title))
    return named


def _curve(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    if rows["positive"].nunique() < 2:
        return np.zeros(0), np.zeros(0)
    counts = roc.tally(rows["value"].fillna(0).to_numpy(), rows["positive"].to_numpy() == 1, np.ones((1, len(rows))))
    return roc.roc_curve(counts.positive[0], counts.negative[0])


def _violin(axes: "Axes", place: int, values: np.ndarray, colour: str) -> None:
    if not len(values):
        axes.text(0, place, localized("no scores"), color=MUTED, size=7, ha="center", va="center")
        return
    if np.ptp(values) > 1e-6:  # Equal scores have no density.
        drawn = axes.violinplot(values, [place], orientation="horizontal", widths=0.85, showextrema=False)
        for body in drawn["bodies"]:  # type: ignore[attr-defined]
            body.set(facecolor=colour, alpha=0.35)
    axes.plot(np.median(values), place, "o", color=colour, markersize=3)


def _grid(count: int) -> tuple[int, int]:
    rows = ceil(count / PANELS_PER_ROW)
    return rows, ceil(count / rows)


def _panels(canvas: "FigureBase", count: int) -> list["Axes"]:
    panels = list(canvas.subplots(*_grid(count), squeeze=False, sharey=True).flat)
    for spare in panels[count:]:
        spare.remove()
    return panels[:count]
