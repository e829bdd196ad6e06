"""For each dimension, the ROC curve and the scores of either pole."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from speechboard_scoring.measures import roc
from speechboard_scoring.reporting import Report, histogram
from speechboard_scoring.statistics.metrics import known
from speechboard_scoring.tasks.stance.dimensions import Dimension

if TYPE_CHECKING:
    import pandas as pd


def dimensions_report(table: pd.DataFrame, known_dimensions: Mapping[str, Dimension]) -> Report:
    dimensions = [_dimension(str(name), known_dimensions[str(name)], rows) for name, rows in table.groupby("dimension")]
    return Report(table.iloc[:0], ("dimension",), {"dimensions": dimensions})


def _dimension(name: str, dimension: Dimension, rows: pd.DataFrame) -> dict[str, Any]:
    scores, is_positive = rows["score"].to_numpy(float), rows["positive"].to_numpy() == 1
    # A missing score counts as 0, as in the ranking metric, so the area under this curve is that metric.
    counts = roc.tally(np.nan_to_num(scores), is_positive, np.ones((1, len(rows))))
    area = known(roc.auroc(counts)[0])
    rates = (np.zeros(0), np.zeros(0)) if area is None else roc.roc_curve(counts.positive[0], counts.negative[0])
    poles = (
        ("positive", dimension.shown_pole(True), is_positive),
        ("negative", dimension.shown_pole(False), ~is_positive),
    )
    return {
        "name": name,
        "title": dimension.shown_title,
        "auroc": area,
        "curve": " ".join(f"{100 * x:.2f},{100 - 100 * y:.2f}" for x, y in zip(*rates, strict=True)),
        "poles": [
            {
                "sign": sign,
                "title": title,
                "speakers": int(own.sum()),
                "unscored": int(np.isnan(scores[own]).sum()),
                "scores": histogram(scores[own], -2.25, 2.25, bins=9),
            }
            for sign, title, own in poles
        ],
    }
