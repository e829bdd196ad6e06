"""A scatter plot for each target, and the predictions that are furthest off."""

import math
from typing import Any

import numpy as np
import pandas as pd

from speechboard_scoring.formats.group_columns import SYSTEM
from speechboard_scoring.reporting import Report
from speechboard_scoring.statistics.metrics import Floats
from speechboard_scoring.tasks.regression.statistics import TARGET, sides_of, system_means

CELLS = 50  # Points in one cell of this grid are drawn as one, so a plot's size is bounded.
ROWS_LISTED = 200
MAX_SYSTEMS_DRAWN = 300
MAX_PLOTS = 24


def numbers_report(table: pd.DataFrame) -> Report:
    true, predicted = sides_of(table)
    targets = (
        list(table.groupby(TARGET, sort=False, observed=True)) if TARGET in table else [("", table)] * bool(len(table))
    )
    errors = np.abs(true - predicted)
    worst = np.argsort(-errors, kind="stable")[: min(ROWS_LISTED, np.count_nonzero(errors))]
    plots = [{"target": name, **_scatter(rows)} for name, rows in targets[:MAX_PLOTS]]
    return Report(table.iloc[worst], (TARGET,), {"plots": plots, "has_targets": TARGET in table})


def _scatter(table: pd.DataFrame) -> dict[str, Any]:
    """Places are in percent of the plot, from its top left. Both axes have one scale."""
    true, predicted = sides_of(table)
    # A few wild predictions must not shrink the rest, so they are drawn at the edge.
    usual = np.quantile(predicted, [0.005, 0.995], method="nearest")
    ticks = _ticks(min(true.min(), usual[0]), max(true.max(), usual[1]))

    def place(values: Floats) -> Floats:
        return (100 * (values - ticks[0]) / (ticks[-1] - ticks[0])).clip(0, 100)

    x, y = place(true), 100 - place(predicted)
    cells = (np.round(x * CELLS / 100) * (CELLS + 1) + np.round(y * CELLS / 100)).astype(int)
    counts = np.bincount(cells)
    used = np.flatnonzero(counts)
    centres = [np.bincount(cells, side)[used] / counts[used] for side in (x, y)]
    radii = 0.7 + 0.9 * np.sqrt((counts[used] - 1) / max(counts.max() - 1, 8))
    means = []
    if SYSTEM in table and (systems := pd.factorize(table[SYSTEM])[0]).max() < MAX_SYSTEMS_DRAWN:
        of_true, of_predicted = (system_means(systems, side, np.ones(len(table))) for side in (true, predicted))
        means = np.column_stack([place(of_true), 100 - place(of_predicted)]).round(1).tolist()
    return {
        "dots": np.column_stack([*centres, radii]).round(1).tolist(),
        "systems": means,
        "ticks": [
            {"label": f"{tick:g}", "x": round(at, 1), "y": round(100 - at, 1)}
            for tick, at in zip(ticks.tolist(), place(ticks).tolist(), strict=True)
        ],
        "count": len(table),
        "bias": float(np.mean(predicted - true)),
    }


def _ticks(low: float, high: float) -> Floats:
    """Returns a few round numbers that enclose both."""
    rough = max(high - low, abs(high) * 1e-4, 1e-12) / 6
    step = next(each for factor in (1, 2, 5, 10) if (each := factor * 10.0 ** math.floor(math.log10(rough))) >= rough)
    first = math.floor(low / step)
    return np.arange(first, max(math.ceil(high / step), first + 1) + 1, dtype=np.float64) * np.float64(step)
