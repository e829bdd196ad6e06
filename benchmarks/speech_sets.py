"""Shared by the benchmarks of recognizers: human speech from Debian's Asterisk prompts, and folders to score."""

import gzip
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import soundfile

from speechboard_scoring.audio.clips import load_audio
from tests.scoring.model_clips import PROMPTS, RATE, decode_prompt

TEXTS = Path("/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz")
NOT_SPEECH = ("tt-monkeys",)
MANDARIN_HELP = "a line for each recording: its path, a tab and its text"


def prompts(language: str, shortest: float = 3, longest: float = 30) -> dict[str, np.ndarray]:
    """Returns one speaker's clips by name. A name has the same message in every language."""
    paths = sorted(PROMPTS.glob(f"{language}_*/*.g722"))
    sounds = {path.stem: decode_prompt(path) for path in paths if path.stat().st_size}
    if not sounds:
        raise SystemExit(f"Install Debian's asterisk-core-sounds-{language}-g722.")
    return {
        name: sound
        for name, sound in sounds.items()
        if shortest <= len(sound) / RATE <= longest and name not in NOT_SPEECH
    }


def english_texts() -> dict[str, str]:
    if not TEXTS.exists():
        raise SystemExit("Install Debian's asterisk-core-sounds-en.")
    return dict(re.findall(r"^([\w-]+): (.+)$", gzip.decompress(TEXTS.read_bytes()).decode(), re.MULTILINE))


def recordings(table: Path) -> list[tuple[np.ndarray, str]]:
    rows = [line.split("\t") for line in table.read_text(encoding="utf-8").splitlines()]
    return [(load_audio(table.parent / path), text) for path, text, *_ in rows]


def distinct(sounds: Sequence[np.ndarray], count: int) -> Iterable[np.ndarray]:
    """Goes round the sounds, each time a little quieter, so that no result comes from the cache."""
    return (sounds[number % len(sounds)] * 0.998 ** (number // len(sounds)) for number in range(count))


def write_set(folder: Path, sounds: Iterable[np.ndarray], texts: Sequence[str], language: str) -> tuple[Path, Path]:
    """Returns a reference of the texts, and a submission of the sounds."""
    reference, submission = folder / "reference.jsonl", folder / "submission"
    submission.mkdir(parents=True)
    with reference.open("w", encoding="utf-8") as rows:
        for number, (sound, text) in enumerate(zip(sounds, texts, strict=True)):
            soundfile.write(submission / f"u{number}.wav", sound, RATE)
            print(json.dumps({"id": f"u{number}", "translation": {language: text}}), file=rows)
    return reference, submission
