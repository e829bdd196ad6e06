"""From a table of conversations and their recordings to a folder of clips."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from speechboard_scoring.audio.clips import RATE
from speechboard_scoring.files.folders import is_in_use
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.options import UsageError
from speechboard_scoring.system.parallel import forked_map
from speechboard_scoring.tasks.stance.clip_folder import (
    MANIFEST,
    OPTIONS,
    REFERENCE,
    Item,
    label_rows,
    options_text,
    write_table,
)
from speechboard_scoring.tasks.stance.clips.activity import Sound, find_ipus
from speechboard_scoring.tasks.stance.clips.conversations import Conversation, Speaker
from speechboard_scoring.tasks.stance.clips.interaction import interaction_clips
from speechboard_scoring.tasks.stance.clips.recordings import BadRecording, checked_recording, read_pair
from speechboard_scoring.tasks.stance.clips.single import single_clips
from speechboard_scoring.tasks.stance.clips.transcripts import TimedText, read_transcript, words_within
from speechboard_scoring.tasks.stance.labels import PARTNER
from speechboard_scoring.tasks.stance.options import StanceOptions
from speechboard_scoring.tasks.stance.reference import Labels
from speechboard_scoring.tasks.stance.tables import KEY_COLUMNS, KEY_SEPARATOR

_DRAFT = ".stance-clips"  # A run works in here until it is complete. This also marks the folder as ours.
_OUR_CLIP = re.compile(r"\d{6}-[ab]-\d{3,}(-context)?\.flac")


@dataclass
class Outcome:
    clips: Counter[str] = field(default_factory=Counter)  # The counters are keyed by dimension.
    speakers: Counter[str] = field(default_factory=Counter)
    without_clips: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # Each cost a recording its conversations.


@dataclass(frozen=True)
class _Cut:
    items: list[Item]
    warnings: list[str]


def check_recordings(
    candidates: Mapping[Speaker, Sequence[Path]], hooks: Hooks, *, has_lookup: bool
) -> tuple[dict[Speaker, Path], list[str]]:
    """Returns the readable recordings by speaker, and what is wrong with each of the others."""
    recordings, faults = {}, []
    for done, (speaker, paths) in enumerate(candidates.items(), 1):
        try:
            recordings[speaker] = checked_recording(speaker.id, paths, has_lookup=has_lookup)
        except BadRecording as fault:
            faults.append(str(fault))
        hooks.progress("Checking recordings", done, len(candidates))
    return recordings, faults


def check_output(folder: Path) -> None:
    if is_in_use(folder) and not (folder / _DRAFT).exists():
        raise UsageError(f'"{folder}" is in use. Name a new or empty folder.')


def cut_clips(
    conversations: Sequence[Conversation],
    recordings: Mapping[Speaker, Path],
    folder: Path,
    options: StanceOptions,
    hooks: Hooks,
) -> Outcome:
    """Replaces what an earlier run wrote there, which stays until all is cut."""
    check_output(folder)
    draft = folder / _DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    outcome, labels = Outcome(), Labels()

    def cut(number: int) -> _Cut | BadRecording:
        try:
            return _cut(number, conversations[number], recordings, draft, options)
        except BadRecording as fault:
            return fault

    with (
        forked_map(cut, range(len(conversations))) as results,
        (draft / MANIFEST).open("w", encoding="utf-8") as manifest,
    ):
        for done, (conversation, result) in enumerate(zip(conversations, results, strict=True), 1):
            hooks.progress("Cutting conversations", done, len(conversations))
            if isinstance(result, BadRecording):
                outcome.faults.append(str(result))
                continue
            manifest.writelines(item.to_line() for item in result.items)
            outcome.warnings += result.warnings
            outcome.clips.update(item.dimension for item in result.items)
            for dimension, sides in conversation.labels.items():
                labels.setdefault(dimension, {})[KEY_SEPARATOR.join(conversation.ids)] = sides
                heard = {item.speaker for item in result.items if item.dimension == dimension}
                outcome.speakers[dimension] += len(sides)
                outcome.without_clips[dimension] += len(sides) - len(heard)
    if outcome.clips:
        write_table(draft / REFERENCE, label_rows(dict(sorted(labels.items()))))
        (draft / OPTIONS).write_text(options_text(options), encoding="utf-8")
        _move_into_place(draft, folder)
    return outcome


def _move_into_place(draft: Path, folder: Path) -> None:
    """The old manifest goes first and the new comes last, so that none ever lists the clips of another run."""
    (folder / MANIFEST).unlink(missing_ok=True)
    for path in folder.glob("*/*.flac"):
        if _OUR_CLIP.fullmatch(path.name):
            path.unlink()
    for path in [*draft.glob("*/*.flac"), draft / REFERENCE, draft / OPTIONS, draft / MANIFEST]:
        target = folder / path.relative_to(draft)
        target.parent.mkdir(exist_ok=True)
        path.replace(target)


def _cut(
    number: int, conversation: Conversation, recordings: Mapping[Speaker, Path], folder: Path, options: StanceOptions
) -> _Cut:
    paths = {side: recordings[speaker] for side, speaker in conversation.speakers.items()}
    transcripts: dict[str, list[TimedText] | None] = dict.fromkeys(paths)
    warnings = []
    for side, path in paths.items():
        try:
            transcripts[side] = read_transcript(path)
        except ValueError as fault:
            warnings.append(f"{fault} Its clips have no transcript.")

    def save(sound: Sound, name: str, side: str) -> dict[str, Any]:
        _write_audio(folder / name, sound)
        words = transcripts[side]
        return {
            "audio": name,
            "ipus": [(round(ipu.start * 1000), round(ipu.end * 1000)) for ipu in sound.ipus],
            "transcript": None if words is None else words_within(words, sound.spans()),
        }

    items: list[Item] = []
    for dimension, speaker, target, context, position in _sounds(conversation, paths, options):
        stem = f"{dimension}/{number:06d}-{speaker}-{len(items):03d}"
        fields = dict(zip(KEY_COLUMNS, conversation.ids, strict=True)) | save(target, f"{stem}.flac", speaker)
        if context:
            beside = save(context, f"{stem}-context.flac", PARTNER[speaker])
            fields |= {f"context_{name}": value for name, value in beside.items()}
        items.append(
            Item.model_validate(fields | {"dimension": dimension, "speaker": speaker, "target_position": position})
        )
    return _Cut(items, warnings)


def _sounds(
    conversation: Conversation, paths: Mapping[str, Path], options: StanceOptions
) -> Iterator[tuple[str, str, Sound, Sound | None, int | None]]:
    samples, rate = read_pair(paths["a"], paths["b"])
    talk = {side: find_ipus(own, rate) for side, own in samples.items()}
    for dimension, speakers in conversation.labels.items():
        if options.all_dimensions[dimension].clips == "interaction":
            for clip in interaction_clips(talk, rate, speakers):
                yield dimension, *clip
        else:
            for speaker in speakers:
                for ipus in single_clips(talk[speaker], rate):
                    yield dimension, speaker, Sound.joined(ipus, rate), None, None


def _write_audio(path: Path, sound: Sound) -> None:
    """Writes at the rate that judges take, which is a third of the size and hides the recording's own rate."""
    samples = soxr.resample(sound.samples, sound.rate, RATE) if sound.rate != RATE else sound.samples
    samples = samples / np.abs(samples).max(initial=1)  # Scaling avoids clipping.
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:  # Given a name, soundfile would wait for the disk at each clip.
        soundfile.write(file, samples, RATE, "PCM_16", format="FLAC", compression_level=0)
