"""Recordings laid out like Seamless Interaction's, spoken by espeak-ng."""

import io
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from speechboard_scoring.audio.clips import RATE
from speechboard_scoring.files.folders import is_in_use
from speechboard_scoring.options import UsageError
from speechboard_scoring.tasks.stance.clip_folder import write_table
from speechboard_scoring.tasks.stance.synthetic.lines import LINES, PAIRS

CONVERSATIONS, AUDIO = "conversations.csv", "audio"

_VOICES = {"a": "en-us", "b": "en-gb"}
_LINES_PER_TURN = 2
_PAUSE, _QUIET_END = 0.6, 20  # These are seconds. The thresholds of activity need a recording that is mostly quiet.
_NOISE = 0.0005


def make_conversations(folder: Path, count: int) -> None:
    espeak = shutil.which("espeak-ng")
    if espeak is None:
        raise UsageError("The recordings are spoken by espeak-ng. Install it, as with: apt install espeak-ng")
    if is_in_use(folder):
        raise UsageError(f'"{folder}" is in use. Name a new or empty folder.')
    (folder / AUDIO).mkdir(parents=True)
    rows = []
    for number in range(count):
        roles = dict(zip("ab", PAIRS[number % len(PAIRS)], strict=True))
        ids = {side: f"synthetic_{number:03d}_{side}" for side in roles}
        for side, (samples, segments) in _converse(espeak, roles, np.random.default_rng(number)).items():
            soundfile.write(folder / AUDIO / f"{ids[side]}.wav", samples, RATE, "PCM_16")
            (folder / AUDIO / f"{ids[side]}.json").write_text(json.dumps({"metadata:transcript": segments}))
        keys = {"prompt_id_unique": f"synthetic_{number:03d}", "a_id": ids["a"], "b_id": ids["b"]}
        rows.append(keys | {f"role_{side}": role for side, role in roles.items()})
    write_table(folder / CONVERSATIONS, rows)


def _converse(espeak: str, roles: dict[str, str], rng: np.random.Generator) -> dict[str, tuple[np.ndarray, list[Any]]]:
    """Each speaks one turn."""
    turns, now = {}, RATE
    for side, role in roles.items():
        text = " ".join(rng.permutation(LINES[role])[:_LINES_PER_TURN])
        unbroken = text.replace(".", ",")  # The pause of a full stop would end the IPU.
        command = [espeak, "-v", _VOICES[side], "-s", str(rng.integers(135, 150)), "--stdout", unbroken]
        samples, rate = soundfile.read(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
        turns[side] = now, _stressed(soxr.resample(samples, rate, RATE)), text
        now += len(turns[side][1]) + round(_PAUSE * RATE)
    recordings = {}
    for side, (start, speech, text) in turns.items():
        channel = rng.normal(0, _NOISE, now + _QUIET_END * RATE)
        channel[start : start + len(speech)] += 0.8 * speech
        recordings[side] = channel, [{"start": start / RATE, "end": (start + len(speech)) / RATE, "transcript": text}]
    return recordings


def _stressed(speech: np.ndarray) -> np.ndarray:
    """Makes it louder and softer by turns. Within an IPU, only what stands out counts as active."""
    wave = np.sin(2 * np.pi * 1.3 * np.arange(len(speech)) / RATE)
    return speech * np.interp(wave, [0, 0.2], [0.15, 1])
