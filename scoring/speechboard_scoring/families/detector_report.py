"""The DET curve, the scores of both labels, and the trials that are furthest on the wrong side."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from speechboard_scoring.families.detectors import trials_of
from speechboard_scoring.measures.detection import Costs, Curve, interpolated_eer
from speechboard_scoring.reporting import Report, histogram

TRIALS_LISTED = 100  # Each label lists this many.
BINS = 30
CURVE_POINTS = 400
MIN_RATE, MAX_RATE = 0.0005, 0.6
GRID = (0.001, 0.01, 0.05, 0.2, 0.5)

_NORMAL = NormalDist()


def trials_report(table: pd.DataFrame, costs: Costs) -> Report:
    scores, is_target = trials_of(table)
    if is_target.all() or not is_target.any():
        return Report(table.iloc[:0])
    curve, whole = Curve(scores, is_target), np.ones((1, len(table)))
    (miss,), (false_alarm,) = curve.rates(whole)
    best, eer = int(costs.of(miss, false_alarm).argmin()), float(interpolated_eer(curve.crossing(whole))[0])
    min_cost = costs.of(miss, false_alarm)[best]
    threshold = float(curve.thresholds[best])
    # The points are spread evenly along the curve as it is drawn, so that its ends keep their detail.
    steps = np.linspace(_NORMAL.inv_cdf(MIN_RATE), _NORMAL.inv_cdf(MAX_RATE), CURVE_POINTS)
    levels = np.array([_NORMAL.cdf(step) for step in steps])
    points = [*zip(levels, np.interp(levels, false_alarm, miss), strict=True)]
    points += zip(np.interp(levels, miss[::-1], false_alarm[::-1]), levels, strict=True)
    points.sort(key=lambda point: (point[0], -point[1]))
    data = {
        "curve": " ".join(dict.fromkeys("{x},{y}".format(**_point(*point)) for point in points)),
        "grid": [{"label": f"{100 * rate:g}", **_point(rate, rate)} for rate in GRID],
        "eer": _point(eer, eer),
        "best": _point(false_alarm[best], miss[best]),
        "operating": {"miss": 100 * miss[best], "false_alarm": 100 * false_alarm[best]},
        "threshold": f"{threshold:.4g}" if np.isfinite(threshold) and min_cost < 1 else None,
        "missing": int(table["score"].isna().sum()),
        **_distributions(table["score"].to_numpy(float), is_target),
    }
    rejected = np.flatnonzero(is_target & ((scores < threshold) | (scores == -np.inf)))
    accepted = np.flatnonzero(~is_target & (scores >= threshold))
    worst = [
        places[np.argsort(sign * scores[places], kind="stable")[:TRIALS_LISTED]]
        for sign, places in ((1, rejected), (-1, accepted))
    ]
    # The labels take turns, so that the first page has both.
    order = np.argsort(np.concatenate([np.arange(len(each)) for each in worst]), kind="stable")
    return Report(table.iloc[np.concatenate(worst)[order]], data=data)


def _point(false_alarm: float, miss: float) -> dict[str, float]:
    """Returns percent of the plot, from its top left. Both axes are normal deviates."""
    low, high = _NORMAL.inv_cdf(MIN_RATE), _NORMAL.inv_cdf(MAX_RATE)
    x, y = (
        100 * (_NORMAL.inv_cdf(min(max(rate, MIN_RATE), MAX_RATE)) - low) / (high - low) for rate in (false_alarm, miss)
    )
    return {"x": round(x, 1), "y": round(100 - y, 1)}


def _distributions(scores: np.ndarray, is_target: np.ndarray) -> dict[str, Any]:
    """Both labels share one scale, which a few outliers do not stretch."""
    given = scores[~np.isnan(scores)]
    low, high = np.quantile(given, [0.0005, 0.9995], method="nearest").tolist() if len(given) else (0.0, 1.0)
    if not 1e-6 < high - low < 1e12:
        return {}
    return {
        "targets": histogram(scores[is_target], low, high, BINS),
        "nontargets": histogram(scores[~is_target], low, high, BINS),
        "scale": [f"{value:.3g}" for value in np.linspace(low, high, 5)],
    }
