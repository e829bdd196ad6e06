"""Finding each speaker's recording, and reading a conversation's two."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from speechboard_scoring.audio.decoding import decode
from speechboard_scoring.audio.pieces import BadAudio
from speechboard_scoring.audio.recordings import AUDIO_SUFFIXES
from speechboard_scoring.files import File, read_records
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.tasks.stance.clips.activity import Samples
from speechboard_scoring.tasks.stance.clips.conversations import Conversation, Speaker

MAX_SAMPLES = 2 * 3600 * 48_000  # This bounds the memory of one recording.
MIN_RATE = 4000

_LOOKUP_COLUMNS = ("participant1_relpath", "participant2_relpath")


class BadRecording(Exception):
    """Its text names the recording and its fault."""


def find_recordings(
    conversations: Sequence[Conversation], folder: Path, dyad_lookup: Path | None, findings: Findings
) -> dict[Speaker, list[Path]]:
    """Returns, for each speaker, the files that may be its recording."""
    pairs = dict.fromkeys(each.speakers["a"] for each in conversations)
    if dyad_lookup is None:
        by_id: dict[str, list[Path]] = {name: [] for pair in pairs for name in pair}
        for parent, _, names in os.walk(folder, followlinks=True):
            for name in sorted(names):
                stem, _, suffix = name.rpartition(".")
                if stem in by_id and f".{suffix.lower()}" in AUDIO_SUFFIXES:
                    by_id[stem].append(Path(parent, name))
        return {speaker: by_id[speaker.id] for each in conversations for speaker in each.speakers.values()}

    records = read_records(File(dyad_lookup.name, dyad_lookup), {name: (name,) for name in _LOOKUP_COLUMNS}, findings)
    rows = [[record.text(name).replace("\\", "/") for name in _LOOKUP_COLUMNS] for record in records]
    rows += [row[::-1] for row in rows]
    by_stems: dict[tuple[str, ...], list[list[str]]] = {}
    for row in rows:
        by_stems.setdefault(tuple(PurePosixPath(path).stem for path in row), []).append(row)
    found = {}
    for a, b in pairs:
        own = by_stems.get((a, b)) or [row for row in rows if _mentions(row[0], a) and _mentions(row[1], b)]
        found[Speaker(a, b)], found[Speaker(b, a)] = ([folder / row[side] for row in own] for side in (0, 1))
    return found


def _mentions(path: str, speaker_id: str) -> bool:
    """Looks for a whole word, so that spk1 is not found in spk10."""
    return speaker_id in path and bool(re.search(rf"(?<![^\W_]){re.escape(speaker_id)}(?![^\W_])", path))


def checked_recording(speaker: str, paths: Sequence[Path], *, has_lookup: bool) -> Path:
    """Decodes only the start, which shows most faults."""
    if not paths:
        where = "No row of the dyad lookup has it with its partner" if has_lookup else "No file has this name"
        raise BadRecording(f"{speaker} is missing. {where}.")
    if other := next((path for path in paths if path.resolve() != paths[0].resolve()), None):
        fix = "Keep one of their rows in the dyad lookup" if has_lookup else "Keep one, or give a dyad lookup"
        raise BadRecording(f"{speaker} is both {paths[0]} and {other}. {fix}.")
    if not paths[0].is_file():
        raise BadRecording(f"{paths[0]} is missing.")
    read_mono(paths[0], only_start=True)
    return paths[0]


def read_mono(path: Path, *, only_start: bool = False) -> tuple[Samples, int]:
    # Memory is only taken as it is filled, and this spares a copy of the whole recording.
    samples, length, rate = np.zeros(MAX_SAMPLES, np.float32), 0, 0
    try:
        for block in decode(path):
            if block.rate < MIN_RATE or rate not in (0, block.rate):
                raise BadRecording(f"{path} needs one sample rate throughout, of {MIN_RATE:,} Hz or more.")
            rate, start, length = block.rate, length, length + len(block.samples)
            if length > MAX_SAMPLES:
                raise BadRecording(f"{path} has over {MAX_SAMPLES:,} samples, which is two hours at 48 kHz. Split it.")
            mono = block.samples[:, 0] if block.samples.shape[1] == 1 else block.samples.mean(axis=1)
            samples[start:length] = mono
            if not np.isfinite(np.dot(mono, mono)):
                raise BadRecording(f"{path} has samples that are NaN, infinite or huge. Save it again.")
            if only_start:
                break
        if not length:
            raise BadRecording(f"{path} has no samples.")
    except BadAudio as fault:
        raise BadRecording(fault.about(str(path))) from None
    except OSError as error:
        raise BadRecording(f"{path} cannot be read: {error.strerror}.") from None
    return samples[:length], rate


def read_pair(a_path: Path, b_path: Path) -> tuple[dict[str, Samples], int]:
    """Returns the samples by side, at the rate of `a` and of one length."""
    (a, rate), (b, b_rate) = read_mono(a_path), read_mono(b_path)
    if b_rate != rate:
        # StanceBench interpolates linearly. A filter would change the energy of frames, and so the cuts.
        places = np.linspace(0, len(b), round(len(b) * rate / b_rate), endpoint=False)
        b = np.interp(places, np.arange(len(b)), b).astype(np.float32)
    if len(a) < len(b):
        a = np.pad(a, (0, len(b) - len(a)))
    elif len(b) < len(a):
        b = np.pad(b, (0, len(a) - len(b)))
    return {"a": a, "b": b}, rate
