"""Where a timeline's marks go on a page. Positions are percentages, so the chart stretches and its text does not."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise

from speechboard.core.zones import day_text
from speechboard.results.charts.progress import Point, Timeline

_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_TIME_STEPS = [_MINUTE * n for n in (1, 2, 5, 15, 30)] + [_HOUR * n for n in (1, 2, 3, 6, 12)] + [_DAY, 2 * _DAY]
MAX_TIME_TICKS = 4  # More would not fit on a phone.


@dataclass(frozen=True)
class Dot:
    x: str
    y: str
    point: Point


@dataclass(frozen=True)
class Plot:
    x_ticks: list[tuple[str, str, str]]  # Each is a position and two lines of text.
    y_ticks: list[tuple[str, str]]
    steps: list[tuple[str, str, str, str]]  # Each is x1, y1, x2, y2.
    dots: list[tuple[str, list[Dot]]]  # They are grouped by kind.


def plot(timeline: Timeline) -> Plot:
    points, scale = timeline.records + timeline.others, 100 if timeline.metric.percent else 1
    levels, decimals = _levels([point.value * scale for point in points], timeline.metric.decimals)
    start, end = min(point.moment for point in points).timestamp(), timeline.end.timestamp()
    margin = max((end - start) * 0.03, _MINUTE)
    start, end = start - margin, end + margin

    def x(seconds: float) -> str:
        return f"{100 * (seconds - start) / (end - start):.2f}%"

    def y(shown: float) -> str:
        return f"{100 * (levels[-1] - shown) / (levels[-1] - levels[0]):.2f}%"

    def dots(of: list[Point]) -> list[Dot]:
        return [Dot(x(point.moment.timestamp()), y(point.value * scale), point) for point in of]

    records = dots(timeline.records)
    steps = [line for a, b in pairwise(records) for line in ((a.x, a.y, b.x, a.y), (b.x, a.y, b.x, b.y))]
    steps += [(last.x, last.y, "100%", last.y) for last in records[-1:]]
    return Plot(
        [(x(seconds), *texts) for seconds, texts in time_ticks(start, end, timeline.zone).items()],
        [(y(level), f"{level:.{decimals}f}") for level in levels],
        steps,
        [("other", dots(timeline.others)), ("record", records)],
    )


def _levels(values: list[float], decimals: int) -> tuple[list[float], int]:
    """Returns round values that enclose all of `values`, and the decimals that tell them apart."""
    low, high = min(values), max(values)
    rough = max((high - low or abs(high) / 10) / 4, 10**-decimals)
    power = math.floor(math.log10(rough))
    step = next(n * 10.0**power for n in (1, 2, 5, 10) if n * 10.0**power >= rough * 0.999)
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    if first == last:
        first, last = (first - 1, last) if first > 0 else (first, last + 1)
    return [n * step for n in range(first, last + 1)], max(0, -math.floor(math.log10(step)))


def time_ticks(start: float, end: float, zone: tzinfo, most: int = MAX_TIME_TICKS) -> dict[int, tuple[str, str]]:
    """Returns two lines of text for each tick, by its time in seconds."""
    rough = (end - start) / most
    step = next((each for each in _TIME_STEPS if each >= rough), math.ceil(rough / _DAY) * _DAY)
    ticks = {}
    first, last = (datetime.fromtimestamp(each, zone) for each in (start, end))
    # Round on the zone's own clock, so that a day's tick stands at its midnight.
    epoch, stride = datetime(1970, 1, 1, tzinfo=zone), timedelta(seconds=step)
    for count in range(math.ceil((first - epoch) / stride), (last - epoch) // stride + 1):
        moment = epoch + count * stride
        seconds = round(moment.timestamp())
        day = day_text(moment, with_year=False)
        ticks[seconds] = (f"{moment:%H:%M}", day) if step < _DAY else (day, str(moment.year))
    return ticks
