"""Intervals as small bars on one scale."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _

from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.resampling import Interval

MARGIN = 4  # This percentage of the width stays free, so that a dot at the end is not cut off.


@dataclass(frozen=True)
class Bar:
    """Positions are SVG lengths."""

    low: str
    dot: str
    high: str
    zero: str
    text: str


def bars(metric: Metric, spans: Mapping[int, tuple[float, Interval]], *, with_zero: bool = False) -> dict[int, Bar]:
    ends = [end for _, interval in spans.values() for end in interval]
    if with_zero or not spans:
        ends.append(0.0)
    left, width = min(ends), max(ends) - min(ends)

    def place(value: float) -> str:
        return f"{MARGIN + (100 - 2 * MARGIN) * (value - left) / width if width else 50:.1f}%"

    return {
        key: Bar(place(low), place(value), place(high), place(0), interval_text(metric, (low, high)))
        for key, (value, (low, high)) in spans.items()
    }


def interval_text(metric: Metric, interval: Interval) -> str:
    return _("{low} to {high}").format(low=metric.format(interval[0]), high=metric.format(interval[1]))
