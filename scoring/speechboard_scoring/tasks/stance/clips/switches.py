"""Where the floor passes from one speaker to the other."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from speechboard_scoring.tasks.stance.clips.activity import HOP, Ipu, Mask, frame_and_hop
from speechboard_scoring.tasks.stance.labels import PARTNER

Talk = Mapping[str, Sequence[Ipu]]  # The keys are the sides.

MAX_GAP, MAX_OVERLAP = 2.0, 0.5
AROUND = 50  # Overlap counts within this many frames on either side of a gap.
ANCHOR_MARGIN = 0.35
MIN_DISTANCE = 2.0  # Two switches with the same anchors must be this far apart.
MAX_SWITCHES = 200


class Switch(NamedTuple):
    time: float
    first_speaker: str
    before: Ipu  # These two are its anchors.
    after: Ipu


def find_switches(talk: Talk, rate: int) -> list[Switch]:
    kept: list[Switch] = []
    last_kept: dict[tuple[Ipu, Ipu], float] = {}
    for time, speaker in _changes_of_floor(talk, rate):
        before, after = _anchors(time, talk[speaker], talk[PARTNER[speaker]])
        is_close = after.start - before.end <= MAX_GAP and before.end - after.start <= MAX_OVERLAP
        if is_close and time - last_kept.get((before, after), -np.inf) >= MIN_DISTANCE:
            kept.append(Switch(time, speaker, before, after))
            last_kept[before, after] = time
        if len(kept) == MAX_SWITCHES:
            break
    return kept


def _changes_of_floor(talk: Talk, rate: int) -> Iterator[tuple[float, str]]:
    """Yields the time of each change, and who spoke before it."""
    if not (talk["a"] and talk["b"]):
        return
    length = ceil(max(ipus[-1].end for ipus in talk.values()) / HOP) + 2
    a, b = (_on_grid(talk[side], length, rate) for side in "ab")
    # A frame in which both speak belongs to whoever last spoke alone.
    last_alone = np.maximum.accumulate(np.where(a != b, np.arange(length), -1))
    owned = np.flatnonzero((a | b) & (last_alone >= 0))
    is_of_a = a[last_alone[owned]]
    for place in np.flatnonzero(is_of_a[1:] != is_of_a[:-1]).tolist():
        gap_start, gap_end = int(owned[place]) + 1, int(owned[place + 1])
        near = slice(max(gap_start - AROUND, 0), gap_end + AROUND)
        if (gap_end - gap_start) * HOP <= MAX_GAP and int((a[near] & b[near]).sum()) * HOP <= MAX_OVERLAP:
            yield (gap_start + gap_end) / 2 * HOP, "a" if is_of_a[place] else "b"


def _on_grid(ipus: Sequence[Ipu], length: int, rate: int) -> Mask:
    mask, hop = np.zeros(length, bool), frame_and_hop(rate)[1] / rate
    for ipu in ipus:
        if ipu.active:
            mask[np.rint((ipu.start + np.flatnonzero(ipu.frames) * hop) / HOP).astype(int)] = True
        else:
            mask[floor(ipu.start / HOP) : ceil(ipu.end / HOP)] = True
    return mask


def _anchors(time: float, first: Sequence[Ipu], second: Sequence[Ipu]) -> tuple[Ipu, Ipu]:
    """Where no IPU is on the right side of the switch, the nearest is the first or the last."""
    before = next((ipu for ipu in reversed(first) if ipu.end <= time + ANCHOR_MARGIN), first[0])
    after = next((ipu for ipu in second if ipu.start >= time - ANCHOR_MARGIN), second[-1])
    return before, after
