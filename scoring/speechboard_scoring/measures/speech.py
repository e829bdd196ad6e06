"""Who talks when in one session, in whole microseconds."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from speechboard_scoring.measures.turns import Turn, written_times

TICKS_PER_SECOND = 1_000_000

Ticks = NDArray[np.int64]


class Speech(NamedTuple):
    """The spans are sorted by speaker, and then by time."""

    names: list[str]
    speakers: NDArray[np.intp]  # Each span has a place in `names`.
    spans: Ticks  # Each row is a begin and an end.

    def of(self, speaker: int) -> Ticks:
        first, last = self.speakers.searchsorted((speaker, speaker + 1))
        return self.spans[first:last]

    def merged(self) -> "Speech":
        """Joins each speaker's overlapping spans. Those that only touch stay apart."""
        if not len(self.spans):
            return self
        # Each speaker is moved past the one before, so that one running maximum serves them all.
        shift = self.speakers * (int(self.spans.max()) + 1)
        reached = np.maximum.accumulate(self.spans[:, 1] + shift)
        is_first = np.concatenate([[True], self.spans[1:, 0] + shift[1:] >= reached[:-1]])
        if is_first.all():
            return self
        ends = (reached - shift)[np.concatenate([is_first[1:], [True]])]
        return Speech(self.names, self.speakers[is_first], np.column_stack([self.spans[is_first, 0], ends]))

    def cut_to(self, regions: Ticks) -> "Speech":
        """Returns the parts inside these regions, which are ordered and disjoint. A speaker with none is gone."""
        firsts = regions[:, 1].searchsorted(self.spans[:, 0], side="right")
        counts = np.maximum(regions[:, 0].searchsorted(self.spans[:, 1]) - firsts, 0)
        owners = np.repeat(np.arange(len(counts)), counts)
        met = regions[np.arange(len(owners)) - np.repeat(counts.cumsum() - counts - firsts, counts)]
        parts = self.spans[owners].clip(met[:, :1], met[:, 1:])
        lasts = parts[:, 0] < parts[:, 1]
        return speech_from([self.names[speaker] for speaker in self.speakers[owners[lasts]].tolist()], parts[lasts])


def speech_of(turns: Sequence[Turn]) -> Speech:
    spans = ticks(list(map(float, written_times(turns)))).reshape(-1, 2)
    return speech_from([turn.speaker for turn in turns], spans)


def speech_from(speakers: Sequence[str], spans: Ticks) -> Speech:
    """Takes a name for each span. Speakers are ordered by time, so names and line order cannot break a tie."""
    codes = {name: code for code, name in enumerate(dict.fromkeys(speakers))}
    owners = np.array(list(map(codes.__getitem__, speakers)), np.intp)
    order = np.lexsort((spans[:, 1], spans[:, 0], owners))
    speech = Speech(list(codes), owners[order], spans[order])
    own = [speech.of(code) for code in codes.values()]
    # Big-endian bytes sort as the numbers do.
    ranked = sorted(codes.values(), key=lambda code: own[code].astype(">i8").tobytes())
    places = np.arange(len(ranked)).repeat([len(own[code]) for code in ranked]) if ranked else owners
    return Speech(
        [speech.names[code] for code in ranked], places, np.concatenate([spans[:0], *(own[code] for code in ranked)])
    )


def ticks(seconds: ArrayLike | Sequence[Sequence[Decimal]]) -> Ticks:
    return np.rint(np.asarray(seconds, float) * TICKS_PER_SECOND).astype(np.int64)


def cuts_of(*spans: Ticks) -> Ticks:
    """Returns 0 and every boundary, once each and in order."""
    times = np.sort(np.concatenate([[0], *(each.ravel() for each in spans)]))
    return times[np.concatenate([[True], times[1:] != times[:-1]])]  # np.unique would import numpy.ma.
