"""ROC curves and violins."""

import textwrap
from collections.abc import Mapping
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from speechboard_scoring.measures import roc
from speechboard_scoring.messages import Message, joined, localized, sentences, translated
from speechboard_scoring.printing.analysis import Figure
from speechboard_scoring.printing.figures import ACCENT, GRID, MUTED, WIDTH, short_name
from speechboard_scoring.tasks.stance.analysis.scores import PAPER, Basis, compare_poles, full_name
from speechboard_scoring.tasks.stance.dimensions import Dimension

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas
    from matplotlib.figure import FigureBase

PANELS_PER_ROW = 3
MAX_ROLES = 24

# Colours of Okabe and Ito's palette, which people with colour blindness tell apart, and dashes for print.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9", "#777777")
_DASHES = ("-", "--", "-.", (0, (1, 1)))
_POLE_COLOURS = {1: ACCENT, 0: "#b4532a"}


def roc_curves(systems: Mapping[str, pd.DataFrame], basis: Basis, dimensions: Mapping[str, Dimension]) -> Figure:
    def draw(canvas: "Canvas") -> None:
        grid = canvas.add_gridspec(2, 1, height_ratios=[panels_height, legend_height])
        above, below = canvas.add_subfigure(grid[0]), canvas.add_subfigure(grid[1])
        for axes, (name, dimension) in zip(_panels(above, len(dimensions)), dimensions.items(), strict=True):
            axes.plot([0, 1], [0, 1], color=GRID, linewidth=1)
            lines = []
            for index, statistics in enumerate(systems.values()):
                colour, dashes = _COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)]
                curve = _curve(basis.rows(statistics, name))
                lines += axes.plot(*curve, color=colour, linestyle=dashes, linewidth=1.1, clip_on=False)
            axes.set_title(short_name(full_name(name, dimension)), size=8)
            axes.set_xlabel(localized("False positive rate"))
            axes.set_ylabel(localized("True positive rate"))
            axes.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], aspect="equal")
        below.legend(lines, [short_name(name, 54) for name in systems], loc="center", ncols=2, frameon=False)

    note = (
        Message("Of the signed probability, over {speakers}.", speakers=basis.speakers)
        if basis is PAPER
        else Message("A missing score counts as 0.")
    )
    rows, columns = _grid(len(dimensions))
    panels_height, legend_height = rows * min(2.8, WIDTH / columns), 0.1 + 0.17 * ceil(len(systems) / 2)
    height = 0.4 + panels_height + legend_height
    return Figure(
        f"roc{basis.suffix}", Message("ROC curves"), sentences(note, Message("The diagonal is guessing.")), height, draw
    )


def violins(systems: Mapping[str, pd.DataFrame], basis: Basis, name: str, dimension: Dimension) -> Figure:
    def with_roles(rows: pd.DataFrame) -> pd.DataFrame:
        return rows if has_roles else rows.assign(role="")

    def tick(pole: int, role: str) -> str:
        return f"{'+' if pole else '−'} {short_name(role if has_roles else dimension.shown_pole(bool(pole)), 22)}"

    first = next(iter(systems.values()))
    everyone = first[first["dimension"] == name]
    # Statistics of release 0.1.0 have no roles, and a reference may have too many to draw.
    has_roles = "role" in everyone and everyone["role"].nunique() <= MAX_ROLES
    speakers = with_roles(everyone)
    roles = sorted(set(zip(speakers["positive"], speakers["role"], strict=True)), key=lambda each: (-each[0], each[1]))

    def draw(canvas: "Canvas") -> None:
        for axes, (system, statistics) in zip(_panels(canvas, len(systems)), systems.items(), strict=True):
            rows = with_roles(basis.rows(statistics, name)).dropna(subset="value")
            for place, (pole, role) in enumerate(roles):
                values = rows["value"][(rows["positive"] == pole) & (rows["role"] == role)].to_numpy()
                _violin(axes, place, values, _POLE_COLOURS[pole])
            p_text = compare_poles(rows).p_text
            relation = "" if "<" in p_text else "= "
            axes.set_title(f"{textwrap.fill(short_name(system, 54), 30)}\np {relation}{p_text}", size=8)
            axes.axvline(0, color=GRID, linewidth=1, zorder=0)
            axes.set_yticks(range(len(roles)), [tick(pole, role) for pole, role in roles])
            axes.set(xlim=(-1.08 * basis.limit, 1.08 * basis.limit), ylim=(len(roles) - 0.4, -0.6))
            axes.set_xlabel(translated(basis.label))
            axes.tick_params(axis="y", length=0)

    note = Message(
        "Over {speakers}. A dot is the median. "
        "The p-value is of a two-sided Mann–Whitney test of the positive roles (+) against the negative (−).",
        speakers=basis.speakers,
    )
    height = 0.4 + _grid(len(systems))[0] * (0.95 + 0.24 * max(len(roles), 4))
    title = joined([full_name(name, dimension), basis.by_role], Message("{first}: {second}"))
    return Figure(f"roles-{name}{basis.suffix}", title, note, height, draw)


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
