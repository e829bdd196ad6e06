"""Which of two scores is better. Boards, charts, exports and the commands all ask here."""

import math
from collections.abc import Iterable

from speechboard_scoring.statistics.metrics import Metric

# Sums of the same terms in another order differ in their last bits, and are still equal scores.
EQUAL_DIGITS = 10


def direction(metric: Metric) -> int:
    """Returns the sign that turns the metric's values, or their differences, into "more is better"."""
    return -1 if metric.better == "lower" else 1


def merit(metric: Metric, value: float | None) -> float:
    """A better score has more merit, equal scores have the same, and a missing one has the least."""
    if value is None:
        return -math.inf
    oriented = direction(metric) * value if metric.ideal is None else -abs(value - metric.ideal)
    return round(oriented, EQUAL_DIGITS)


def ranks(metric: Metric, values: Iterable[float | None]) -> list[int]:
    """Returns the rank of each value. Equal ones share a rank and leave a gap after it, as in 1, 2, 2, 4."""
    merits = [merit(metric, value) for value in values]
    first_place: dict[float, int] = {}
    for place, each in enumerate(sorted(merits, reverse=True), 1):
        first_place.setdefault(each, place)
    return [first_place[each] for each in merits]
