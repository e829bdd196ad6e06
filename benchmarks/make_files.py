"""Seeded, synthetic references and submissions for asr, diarization, translation and verification.

Each function writes `ref` and `hyp` files into a folder and returns their paths.
"""

import random
from itertools import accumulate
from pathlib import Path

from benchmarks.make_workload import converse

Paths = tuple[Path, Path]


def _vocabulary() -> list[str]:
    rng = random.Random(0)
    return [
        "".join(rng.choices("eeeaaiioonnssttrrlhdcumfpgwybvk", k=2 + min(rank // 20, rng.randrange(8))))
        for rank in range(20_000)
    ]


WORDS = _vocabulary()
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def _pair(rng: random.Random, slip: float) -> tuple[list[str], list[str]]:
    words, given = rng.choices(WORDS, cum_weights=ZIPF, k=rng.randint(4, 32)), []
    for word in words:
        luck = rng.random()
        if luck > slip / 4:
            given.append(rng.choice(WORDS) if luck < slip else word)
        if rng.random() < slip / 6:
            given.append(rng.choice(WORDS))
    return words, given


def _write(folder: Path, suffix: str, reference: list[str], hypothesis: list[str]) -> Paths:
    folder.mkdir(parents=True, exist_ok=True)
    paths = folder / f"ref{suffix}", folder / f"hyp{suffix}"
    for path, lines in zip(paths, (reference, hypothesis), strict=True):
        path.write_text("".join(f"{line}\n" for line in lines))
    return paths


def asr(folder: Path, utterances: int, seed: int = 0) -> Paths:
    rng = random.Random(seed)
    pairs = [_pair(rng, 0.12) for _ in range(utterances)]
    sides = ([f"utt{number:07} {' '.join(pair[side])}" for number, pair in enumerate(pairs)] for side in (0, 1))
    return _write(folder, ".txt", *sides)


def translation(folder: Path, segments: int, seed: int = 0) -> Paths:
    rng = random.Random(seed)
    pairs = [_pair(rng, 0.4) for _ in range(segments)]
    sides = ([f"{' '.join(pair[side]).replace('k ', 'k, ').capitalize()}." for pair in pairs] for side in (0, 1))
    return _write(folder, ".txt", *sides)


def diarization(folder: Path, sessions: int, seed: int = 0, seconds: int = 360) -> Paths:
    rng, reference, hypothesis = random.Random(seed), [], []
    for session in range(sessions):
        speakers = rng.randint(2, 8)
        free_at = [0.0] * (speakers + 1)  # a speaker that overlaps itself counts twice in pyannote.metrics
        for speaker, begin, end, _ in converse(rng, speakers, seconds):
            line = f"SPEAKER session{session:04} 1 {{:.2f}} {{:.2f}} <NA> <NA> {{}} <NA> <NA>"
            reference.append(line.format(begin, end - begin, f"P{speaker}"))
            speaker = rng.randrange(speakers + 1) if rng.random() < 0.08 else speaker
            begin, end = max(free_at[speaker], begin + rng.gauss(0, 0.2)), end + rng.gauss(0, 0.2)
            if rng.random() > 0.03 and end > begin + 0.1:
                hypothesis.append(line.format(begin, end - begin, f"s{speaker}"))
                free_at[speaker] = end + 0.05
    return _write(folder, ".rttm", reference, hypothesis)


def verification(folder: Path, trials: int, seed: int = 0) -> Paths:
    """Ids have the length of VoxCeleb's, and the scores come in another order than the key."""
    rng, speakers = random.Random(seed), max(12, trials // 800)
    recordings = [
        [f"id{speaker:05}/{rng.getrandbits(44):011x}/{take:05}.wav" for take in range(120)]
        for speaker in range(speakers)
    ]
    labels: dict[str, int] = {}
    while len(labels) < trials:
        one = rng.choice(recordings)
        other = one if rng.random() < 0.3 else rng.choice(recordings)
        labels[f"{rng.choice(one)} {rng.choice(other)}"] = int(one is other)
    scores = [f"{rng.gauss(0.5 * label, 0.13):.6f} {trial}" for trial, label in labels.items()]
    rng.shuffle(scores)
    return _write(folder, ".txt", [f"{label} {trial}" for trial, label in labels.items()], scores)
