"""Clips of one speaker alone."""

from collections.abc import Sequence

from speechboard_scoring.tasks.stance.clips.activity import JOIN, Ipu, total_active

BACKCHANNEL = 0.2  # A shorter IPU is a backchannel.
MAX_ACTIVE, MIN_ACTIVE, MIN_ACTIVE_OF_LAST = 45, 30, 15
MAX_SILENCE = 0.25  # This is a share of a clip's length.


def single_clips(ipus: Sequence[Ipu], rate: int) -> list[list[Ipu]]:
    filled: list[list[Ipu]] = []
    for ipu in ipus:
        if len(ipu.samples) / rate < BACKCHANNEL or ipu.active > MAX_ACTIVE:
            continue
        if filled and _fits([*filled[-1], ipu], rate):
            filled[-1].append(ipu)
        else:
            filled.append([ipu])
    kept = [clip for clip in filled[:-1] if total_active(clip) >= MIN_ACTIVE]
    last = total_active(filled[-1]) if filled else 0
    if last >= MIN_ACTIVE_OF_LAST or (last > 0 and not kept):
        kept.append(filled[-1])
    return kept


def _fits(ipus: Sequence[Ipu], rate: int) -> bool:
    silence = JOIN * (len(ipus) - 1)
    length = sum(len(ipu.samples) for ipu in ipus) / rate + silence
    return total_active(ipus) <= MAX_ACTIVE and silence / length <= MAX_SILENCE
