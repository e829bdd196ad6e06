"""What `--intervals` and `--compare` add to a result. It is imported only when one of them is given."""

from dataclasses import dataclass, field

from speechboard_scoring import Result
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.statistics.averaging import GROUPS, POOLED
from speechboard_scoring.statistics.groups import groups_text, what_is_drawn
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.resampling import (
    MIN_GROUPS,
    MIN_STRATUM,
    Draws,
    Interval,
    compare,
    interval,
    p_text,
    resample,
)


@dataclass(frozen=True)
class Gap:
    """The interval and the p-value are None where there are too few groups to tell, or the metric has none."""

    other: float
    difference: float  # It is the submission minus the other.
    interval: Interval | None = None
    p_value: float | None = None

    @property
    def p_text(self) -> str:
        return "–" if self.p_value is None else p_text(self.p_value)


@dataclass(frozen=True)
class Uncertainty:
    """Each part is None if it was not asked for, or if a submission that it needs is invalid."""

    intervals: dict[str, Interval | None] | None = None
    comparison: dict[str, Gap] | None = None
    groups: dict[str, object] | None = None  # It says what is drawn, and how many.
    undrawn: list[str] = field(default_factory=list)  # These metrics have too few groups to tell.
    notes: list[str] = field(default_factory=list)  # These say the same in words, and why a figure is absent.


def measure(
    metrics: list[Metric], average: str, result: Result, with_intervals: bool, other: Result | None
) -> Uncertainty:
    if result.statistics is None:
        return Uncertainty()
    ranking = [metric for metric in metrics if metric.can_rank]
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
    count, noun = result.statistics["group"].nunique(), result.group_noun
    shown = [metric for metric in ranking if metric.key in values]
    notes = [what_is_drawn(count, noun)] if ours else []
    notes += [metric.why_no_interval for metric in shown if not metric.has_interval]
    if any(key in ours and ends is None for key, ends in (intervals or {}).items()):
        notes.append(Message("A score that is the same on every draw has no interval."))
    untested = {key for key, gap in (comparison or {}).items() if gap.interval is None}
    if undrawn := [each.key for each in shown if each.has_interval and (each.key not in ours or each.key in untested)]:
        notes.append(sentences(Message("Too few to tell."), _why_too_few(count, noun, average, is_drawn=bool(ours))))
    return Uncertainty(intervals, comparison, {"by": noun, "count": count}, undrawn, notes)


def _gap(value: float, other: float, ours: Draws | None, theirs: Draws | None) -> Gap:
    if ours is None or theirs is None:
        return Gap(other, value - other)
    paired = compare(ours, theirs)
    return Gap(other, paired.difference, paired.interval, paired.p_value)


def _why_too_few(count: int, noun: str, average: str, *, is_drawn: bool) -> str:
    if count < MIN_GROUPS:
        return Message(
            "It takes {least} groups, and the reference has {groups}.",
            least=MIN_GROUPS,
            groups=groups_text(count, noun),
        )
    if average not in (POOLED, GROUPS) and not is_drawn:
        return Message("Each {attribute} needs {least} groups of its own.", attribute=average, least=MIN_STRATUM)
    return Message("Too few groups count towards the metric.")
