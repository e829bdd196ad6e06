"""From recordings to clips of an utterance's length. A recording is never in memory whole."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import soundfile

from speechboard_scoring.audio.clips import RATE, Clip, stream_audio
from speechboard_scoring.audio.pieces import BadAudio
from speechboard_scoring.audio.recordings import AUDIO_SUFFIXES
from speechboard_scoring.files import File
from speechboard_scoring.files.file import file_sha256
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import activity
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.tasks.s2st.annotation.items import Candidate, Dropped, Outcome
from speechboard_scoring.tasks.s2st.annotation.settings import Limits

STAGE = Stage("utterance-spans", revision=1, title="Finding utterances")
JOINED_GAP = RATE  # A short run of speech joins its neighbour across a pause of up to a second.

Span = tuple[int, int]


def cut_recordings(files: Sequence[File], folder: Path, limits: Limits, hooks: Hooks) -> Outcome:
    outcome, has_detector = Outcome(), bool(find_spec(activity.PACKAGE) and find_spec("torch"))
    if not has_detector:
        outcome.skipped["cutting by voice activity"] = "the `annotate` extra is not installed"
    outcome.dropped += [
        Dropped(file.name, None, None, "not audio") for file in files if file.suffix not in AUDIO_SUFFIXES
    ]
    recordings = [file for file in files if file.suffix in AUDIO_SUFFIXES]

    def compute(wanted: Sequence[File]) -> Iterator[dict[int, list[Span] | str]]:
        for index, file in enumerate(wanted):
            try:
                yield {index: _spans(file.path, limits, has_detector)}
            except BadAudio as fault:
                yield {index: str(fault)}

    recipe = [limits.min_seconds, limits.max_seconds, has_detector]
    found = run_stage(hooks, STAGE, recipe, recordings, lambda file: file_sha256(file.path), compute)
    taken: set[str] = set()
    for done, (file, spans) in enumerate(zip(recordings, found, strict=True)):
        hooks.progress("Cutting", done, len(recordings))
        if isinstance(spans, str) or not spans:
            outcome.dropped.append(Dropped(file.name, None, None, "unreadable" if spans else "no speech", spans or ""))
            continue
        fitting = []
        for start, end in spans:
            seconds = (end - start) / RATE
            if limits.min_seconds <= seconds <= limits.max_seconds:
                fitting.append((start, end))
            else:
                reason = "too short" if seconds < limits.min_seconds else "too long"
                outcome.dropped.append(Dropped(file.name, start / RATE, end / RATE, reason, f"{seconds:.1f} s"))
        stem = _free_name(file.name, taken)
        for (start, _), samples in zip(fitting, _samples(file.path, fitting), strict=True):
            name = stem if len(spans) == 1 else f"{stem}.{start * 100 // RATE:07d}"
            outcome.kept.append(Candidate(name, file.name, start / RATE, _write(samples, folder / f"{name}.flac")))
    hooks.progress("Cutting", len(recordings), len(recordings))
    return outcome


def _spans(path: Path, limits: Limits, has_detector: bool) -> list[Span]:
    length = sum(map(len, stream_audio(path)))
    if not has_detector:
        return [(0, length)]
    speech = activity.speech_spans(stream_audio(path), limits.max_seconds)
    if speech and length <= limits.max_seconds * RATE:
        return [(0, length)]  # It is one utterance, and the detector would cut off a laugh or sigh at its end.
    return join_short(speech, limits)


def join_short(spans: Sequence[Span], limits: Limits) -> list[Span]:
    """
    >>> join_short([(0, RATE), (2 * RATE, 4 * RATE), (9 * RATE, 10 * RATE)], Limits())
    [(0, 64000), (144000, 160000)]
    """
    joined: list[Span] = []
    for start, end in spans:
        if joined:
            last_start, last_end = joined[-1]
            has_short = min(last_end - last_start, end - start) < limits.min_seconds * RATE
            if has_short and start - last_end <= JOINED_GAP and end - last_start <= limits.max_seconds * RATE:
                start = joined.pop()[0]
        joined.append((start, end))
    return joined


def _samples(path: Path, spans: Sequence[Span]) -> Iterator[np.ndarray]:
    blocks, buffer, position = stream_audio(path), np.zeros(0, np.float32), 0  # `buffer` begins at `position`.
    for start, end in spans:
        while position + len(buffer) < end:
            passed = min(len(buffer), max(0, start - position))
            buffer, position = np.concatenate([buffer[passed:], next(blocks)]), position + passed
        yield buffer[start - position : end - position]


def _write(samples: np.ndarray, path: Path) -> Clip:
    soundfile.write(path, np.nan_to_num(samples).clip(-1, 1), RATE, subtype="PCM_16")
    return Clip(path, file_sha256(path), len(samples) / RATE)


def _free_name(name: str, taken: set[str]) -> str:
    """Returns an id that is also a safe file name, on a disk that ignores case too."""
    stem = re.sub(r"\W+", "-", posixpath.splitext(name)[0]).strip("-")[-50:] or "recording"
    free = next(
        each for n in range(1, len(taken) + 2) if (each := f"{stem}-{n}" if n > 1 else stem).lower() not in taken
    )
    taken.add(free.lower())
    return free
