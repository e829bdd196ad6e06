"""Diarization error as NIST's md-eval defines it, and the share of overlapped speech.

Time is cut at every boundary into stretches in which nothing changes. All sums are in whole
microseconds, so they do not depend on the order of their terms.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from speechboard_scoring.measures.assignment import best_pairs
from speechboard_scoring.measures.turns import Turn, by_speaker

TICKS_PER_SECOND = 1_000_000

Ticks = NDArray[np.int64]
Flags = NDArray[np.bool_]


class SpeakerTime(NamedTuple):
    """Seconds outside the collars, counted once for each speaker concerned."""

    scored: float
    missed: float
    false_alarm: float
    confusion: float


def speaker_time(reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal) -> SpeakerTime:
    reference_spans, hypothesis_spans = _spans(reference), _spans(hypothesis)
    collars = np.concatenate(reference_spans).reshape(-1, 1) + _ticks([-float(collar), float(collar)])
    cuts = np.unique(np.concatenate([collars, *reference_spans, *hypothesis_spans]))
    lengths = np.diff(cuts)
    reference_talks, hypothesis_talks = _talking(reference_spans, cuts), _talking(hypothesis_spans, cuts)

    correct = _correct_speakers(reference_talks, hypothesis_talks, lengths)
    reference_count, hypothesis_count = reference_talks.sum(axis=0), hypothesis_talks.sum(axis=0)
    paired = np.minimum(reference_count, hypothesis_count)
    scored_lengths = np.where(_covered(collars, cuts), 0, lengths)
    counts = reference_count, reference_count - paired, hypothesis_count - paired, paired - correct
    return SpeakerTime(*(int(count @ scored_lengths) / TICKS_PER_SECOND for count in counts))


def overlap_share(turns: Sequence[Turn]) -> float | None:
    """The share of speech time in which two or more talk; None if there is no speech."""
    spans = _spans(turns)
    cuts = np.unique(np.concatenate(spans))
    lengths, count = np.diff(cuts), _talking(spans, cuts).sum(axis=0)
    speech = int(lengths[count > 0].sum())
    return int(lengths[count > 1].sum()) / speech if speech else None


def _correct_speakers(reference_talks: Flags, hypothesis_talks: Flags, lengths: Ticks) -> Ticks:
    """How many mapped pairs talk in each stretch, under the mapping with the most shared time."""
    if not len(hypothesis_talks):
        return np.zeros_like(lengths)
    shared = np.array([hypothesis_talks[:, talking] @ lengths[talking] for talking in reference_talks])
    rows, columns = best_pairs(shared)
    return (reference_talks[rows] & hypothesis_talks[columns]).sum(axis=0)


def _spans(turns: Sequence[Turn]) -> list[Ticks]:
    """For each speaker, rows of begin and end.

    Speakers are ordered by their times, so names and line order cannot choose between tied mappings.
    """
    spans = (sorted([(float(turn.begin), float(turn.end)) for turn in own]) for own in by_speaker(turns).values())
    return [_ticks(own) for own in sorted(spans)]


def _ticks(seconds: ArrayLike) -> Ticks:
    return np.rint(np.multiply(seconds, TICKS_PER_SECOND)).astype(np.int64)


def _talking(spans: Sequence[Ticks], cuts: Ticks) -> Flags:
    """A row a speaker, a column a stretch."""
    return np.array([_covered(own, cuts) for own in spans], dtype=bool).reshape(len(spans), len(cuts) - 1)


def _covered(spans: Ticks, cuts: Ticks) -> Flags:
    """Whether each stretch lies in any of the spans."""
    opened, closed = (np.bincount(places, minlength=len(cuts)) for places in np.searchsorted(cuts, spans.T))
    return np.cumsum(opened - closed)[:-1] > 0
