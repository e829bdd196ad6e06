"""Clips of a speaker's turn, with the partner's turn beside it."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from speechboard_scoring.tasks.stance.clips.activity import (
    Ipu,
    Sound,
    active_frames,
    active_time,
    frame_and_hop,
    frame_rms,
    total_active,
)
from speechboard_scoring.tasks.stance.clips.switches import Switch, Talk, find_switches
from speechboard_scoring.tasks.stance.labels import PARTNER

# These are seconds of active time.
MIN_CONTEXT, MAX_CONTEXT = 1.0, 10.0
MIN_TARGET, MAX_TARGET = 2.0, 15.0
INTERRUPTION = 0.8

MAX_ADDED_IPUS, MAX_DISTANCE = 6, 30.0  # The distance is in seconds from the switch.


class Interaction(NamedTuple):
    speaker: str
    target: Sound
    context: Sound
    target_position: int  # It is 1 if the target was spoken first, and else 2.


def interaction_clips(talk: Talk, rate: int, speakers: Container[str]) -> Iterator[Interaction]:
    for switch in find_switches(talk, rate):
        first, second = switch.first_speaker, PARTNER[switch.first_speaker]
        before = Sound.joined(_side_before(switch, talk[first], talk[second]), rate)
        after = Sound.joined(_side_after(switch, talk[second], talk[first]), rate)
        for speaker, own, other, position in ((second, after, before, 2), (first, before, after, 1)):
            target = speaker in speakers and _as_target(own, keeps_end=position == 1)
            if target and (context := _as_context(other, keeps_end=position == 2)):
                yield Interaction(speaker, target, context, position)


def _side_before(switch: Switch, own: Sequence[Ipu], partner: Sequence[Ipu]) -> list[Ipu]:
    side = [switch.before]
    for ipu in reversed(own[: own.index(switch.before)][-MAX_ADDED_IPUS:]):
        is_enough, is_far = total_active(side) >= MIN_CONTEXT, switch.time - ipu.start > MAX_DISTANCE
        if is_enough or is_far or _is_interrupted(ipu.end, switch.time, partner):
            break
        side.insert(0, ipu)
    return side


def _side_after(switch: Switch, own: Sequence[Ipu], partner: Sequence[Ipu]) -> list[Ipu]:
    side = [switch.after]
    for ipu in own[own.index(switch.after) + 1 :][:MAX_ADDED_IPUS]:
        is_enough, is_far = total_active(side) >= MIN_TARGET, ipu.end - switch.time > MAX_DISTANCE
        if is_enough or is_far or _is_interrupted(switch.time, ipu.start, partner):
            break
        side.append(ipu)
    return side


def _is_interrupted(start: float, end: float, partner: Sequence[Ipu]) -> bool:
    return start < end and any(ipu.active >= INTERRUPTION and ipu.end > start and ipu.start < end for ipu in partner)


def _as_context(sound: Sound, *, keeps_end: bool) -> Sound | None:
    sound, active = _trim(sound, MAX_CONTEXT, keeps_end)
    return sound if active >= MIN_CONTEXT else None


def _as_target(sound: Sound, *, keeps_end: bool) -> Sound | None:
    sound, active = _trim(sound, MAX_TARGET, keeps_end)
    if active < MIN_TARGET:
        return None
    if active > MAX_TARGET:  # What is left has thresholds of its own, so it can measure more.
        sound, active = _trim(sound, MAX_TARGET, keeps_end)
    return sound if active <= MAX_TARGET else None


def _trim(sound: Sound, limit: float, keeps_end: bool) -> tuple[Sound, float]:
    """Returns what is left, and its active time."""
    rate, hop = sound.rate, frame_and_hop(sound.rate)[1]
    frames = active_frames(frame_rms(sound.samples, rate))
    if active_time(frames, rate) > limit:
        active, count = np.flatnonzero(frames), ceil(limit / (hop / rate))
        if keeps_end:
            start = int(active[-count]) * hop
            sound = replace(sound, samples=sound.samples[start:], offset=sound.offset + start)
        else:
            sound = replace(sound, samples=sound.samples[: (int(active[count - 1]) + 1) * hop])
        frames = active_frames(frame_rms(sound.samples, rate))
    return sound, active_time(frames, rate)
