"""What `--intervals` and `--compare` add to a result. Imported only when one of them is given."""

from dataclasses import dataclass

from speechboard_scoring import Result
from speechboard_scoring.averaging import GROUPS, POOLED
from speechboard_scoring.messages import Message
from speechboard_scoring.metrics import Metric
from speechboard_scoring.resampling import MIN_GROUPS, MIN_STRATUM, Draws, Interval, compare, interval, resample


@dataclass(frozen=True)
class Gap:
    """The interval and the p-value are None where there are too few groups to tell."""

    other: float
    difference: float  # the submission minus the other
    interval: Interval | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class Uncertainty:
    """Each part is None if it was not asked for, or if a submission that it needs is invalid."""

    intervals: dict[str, Interval | None] | None = None
    comparison: dict[str, Gap] | None = None
    why_too_few: str = ""


def measure(
    metrics: list[Metric], average: str, result: Result, with_intervals: bool, other: Result | None
) -> Uncertainty:
    if result.statistics is None:
        return Uncertainty()
    ranking = [metric for metric in metrics if metric.can_rank and metric.better]
    values = {metric.key: value for metric in ranking if (value := result.metrics[metric.key]) is not None}
    ours = resample(ranking, result.statistics, average)
    intervals = {key: interval(ours[key]) if key in ours else None for key in values} if with_intervals else None
    comparison = None
    if other and other.statistics is not None:
        theirs = resample(ranking, other.statistics, average)
        comparison = {
            key: _gap(value, other_value, ours.get(key), theirs.get(key))
            for key, value in values.items()
            if (other_value := other.metrics[key]) is not None
        }
    return Uncertainty(intervals, comparison, _why_too_few(result.statistics["group"].nunique(), average))


def _gap(value: float, other: float, ours: Draws | None, theirs: Draws | None) -> Gap:
    if ours is None or theirs is None:
        return Gap(other, value - other)
    paired = compare(ours, theirs)
    return Gap(other, paired.difference, paired.interval, paired.p_value)


def _why_too_few(groups: int, average: str) -> str:
    if groups < MIN_GROUPS:
        return Message(
            "It takes {least} sessions, conversations or separate items, and the reference has {groups}.",
            least=MIN_GROUPS,
            groups=groups,
        )
    if average not in (POOLED, GROUPS):
        return Message(
            "Each {attribute} needs {least} sessions, conversations or separate items of its own.",
            attribute=average,
            least=MIN_STRATUM,
        )
    return Message("Too few of the reference's sessions, conversations or items count towards the metric.")
