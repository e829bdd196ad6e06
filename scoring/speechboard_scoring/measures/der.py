"""Diarization error as NIST's md-eval defines it, and the share of overlapped speech.

Time is cut at every boundary into stretches in which nothing changes. All sums are in whole
microseconds, so they do not depend on the order of their terms.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.measures.assignment import best_pairs
from speechboard_scoring.measures.speech import TICKS_PER_SECOND, Speech, Ticks, cuts_of, ticks
from speechboard_scoring.messages import ENGLISH, Message, translated
from speechboard_scoring.statistics.metrics import Floats, Metric, Staged, Weighing, divide

if TYPE_CHECKING:
    import pandas as pd

ERRORS = ("missed", "false_alarm", "confusion")
BAND_NAMES = (Message("under 10%"), Message("10 to 30%"), Message("over 30%"))
OVERLAP_BANDS = tuple(translated(name, ENGLISH) for name in BAND_NAMES)  # The statistics store these.


class SpeakerTime(NamedTuple):
    """Seconds outside the collars, counted once for each speaker concerned."""

    scored: float
    missed: float
    false_alarm: float
    confusion: float


class Stretches(NamedTuple):
    """Counts, for each stretch between two cuts, the speakers that each field of `SpeakerTime` concerns."""

    cuts: Ticks
    counts: NDArray[np.int64]  # Each field has a row, with 0 where the stretch is not scored.
    pairs: list[tuple[int, int]]  # Each is a reference speaker and a hypothesis speaker.

    @property
    def time(self) -> SpeakerTime:
        return SpeakerTime(*(self.counts @ np.diff(self.cuts) / TICKS_PER_SECOND).tolist())


def stretches(
    reference: Speech, hypothesis: Speech, collar: float, regions: Ticks | None = None, *, ignore_overlap: bool = False
) -> Stretches:
    """The collar lies around each boundary of the reference's spans. Speakers are paired inside the regions."""
    collars = reference.spans.reshape(-1, 1) + ticks([-collar, collar])
    cuts = cuts_of(collars, reference.spans, hypothesis.spans, *([] if regions is None else [regions]))
    inside = np.ones(len(cuts) - 1, bool) if regions is None else _depth(regions, cuts) > 0
    reference, hypothesis = reference.merged(), hypothesis.merged()

    pairs, correct = _paired_speakers(reference, hypothesis, cuts, np.where(inside, np.diff(cuts), 0))
    reference_count, hypothesis_count = _depth(reference.spans, cuts), _depth(hypothesis.spans, cuts)
    paired = np.minimum(reference_count, hypothesis_count)
    is_scored = inside & (_depth(collars, cuts) == 0)
    if ignore_overlap:
        is_scored &= reference_count < 2
    counts = np.array([reference_count, reference_count - paired, hypothesis_count - paired, paired - correct])
    return Stretches(cuts, counts * is_scored, pairs)


def overlap_band(speech: Speech) -> str | None:
    """Returns the band of the share of speech time in which two or more talk, or None if there is no speech."""
    cuts = cuts_of(speech.spans)
    lengths, count = np.diff(cuts), _depth(speech.merged().spans, cuts)
    total = int(lengths[count > 0].sum())
    if not total:
        return None
    share = int(lengths[count > 1].sum()) / total
    return OVERLAP_BANDS[0 if share < 0.1 else 1 if share <= 0.3 else 2]


def shared_time(reference: Speech, hypothesis: Speech, cuts: Ticks, lengths: Ticks) -> Ticks:
    """Returns a row for each reference speaker and a column for each of the hypothesis. Both sides are merged."""
    places = np.searchsorted(cuts, hypothesis.spans.T)
    shared = np.zeros((len(reference.names), len(hypothesis.names)), np.int64)
    for speaker in range(len(reference.names)):
        talked = np.concatenate([[0], np.cumsum(_depth(reference.of(speaker), cuts) * lengths)])
        np.add.at(shared[speaker], hypothesis.speakers, talked[places[1]] - talked[places[0]])
    return shared


def der_metric() -> Metric:
    description = Message("Missed, falsely detected and confused speaker time, over the reference's speaker time.")
    return Metric("der", "DER", description, share_of_time(*ERRORS), "lower", percent=True)


def share_of_time(*kinds: str) -> Staged:
    """Divides by the scored time. The table has a column `der_<field>` for each field of `SpeakerTime`."""

    def prepare(table: pd.DataFrame) -> Weighing:
        # Sums of whole microseconds are exact, so systems with equal error time tie on the board.
        scored, *wrong = (
            np.rint(table[f"der_{kind}"].to_numpy(float) * TICKS_PER_SECOND) for kind in ("scored", *kinds)
        )
        errors: Floats = np.sum(wrong, axis=0)
        return lambda weights: divide(weights @ errors, weights @ scored)

    return Staged(prepare)


def _paired_speakers(
    reference: Speech, hypothesis: Speech, cuts: Ticks, lengths: Ticks
) -> tuple[list[tuple[int, int]], Ticks]:
    """Returns the pairs with the most shared time, and how many of them talk in each stretch."""
    correct = np.zeros_like(lengths)
    if not (reference.names and hypothesis.names):
        return [], correct
    pairs = list(zip(*best_pairs(shared_time(reference, hypothesis, cuts, lengths)), strict=True))
    for row, column in pairs:
        correct += _depth(np.concatenate([reference.of(row), hypothesis.of(column)]), cuts) == 2
    return pairs, correct


def _depth(spans: Ticks, cuts: Ticks) -> Ticks:
    """Returns in how many of the spans each stretch lies."""
    opened, closed = cuts.searchsorted(spans.T)
    return (np.bincount(opened, minlength=len(cuts)) - np.bincount(closed, minlength=len(cuts)))[:-1].cumsum()
