"""Seeded, synthetic references and submissions for the tasks of `more_tasks`.

Each function writes `ref` and `hyp` files into a folder and returns their paths.
"""

import json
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
_RANKS = {word: rank for rank, word in reversed(list(enumerate(WORDS)))}
_TALK = """
    the to and of we that in a I you it is um our uh so for on this are have it's as with but be we're at was not
    yeah just what think that's from they all know about like don't one there or can well some if been right two I'm
    how more now very going 20 year got okay first [laughs] five Mr. colour can't 3.5% gonna hundred $12 e-mail
"""
_ENGLISH = _TALK.split()
_HAN = [chr(0x4E00 + place) for place in range(3000)]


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


def _english(rng: random.Random, words: list[str]) -> str:
    """Gives the made-up words what normalizers work on, about as often as talk has it."""
    written = [_ENGLISH[rank] if (rank := _RANKS.get(word, len(_ENGLISH))) < len(_ENGLISH) else word for word in words]
    written = [f"{word}," if rng.random() < 0.07 else word for word in written]
    return f"{' '.join(written).capitalize()}." if written else ""


def english_utterances(folder: Path, utterances: int, seed: int = 0) -> Paths:
    rng = random.Random(seed)
    pairs = [_pair(rng, 0.12) for _ in range(utterances)]
    sides = ([f"utt{n:07} {_english(random.Random(n), pair[side])}" for n, pair in enumerate(pairs)] for side in (0, 1))
    return _write(folder, ".txt", *sides)


def english_meetings(folder: Path, sessions: int, seed: int = 0) -> Paths:
    rng, sides = random.Random(seed), ([], [])
    for session in range(sessions):
        for speaker, begin, end, _ in converse(rng, 4, 1800):
            for lines, words in zip(sides, _pair(rng, 0.2), strict=True):
                lines.append(f"session{session:03} 1 P{speaker} {begin:.2f} {end:.2f} {_english(rng, words)}")
    return _write(folder, ".stm", *sides)


def recordings(folder: Path, characters: int, slip: float) -> Paths:
    """Writes five texts, in which this share of the words is drawn anew."""
    rng, sides = random.Random(0), ([], [])
    for number in range(5):
        words = rng.choices(WORDS, cum_weights=ZIPF, k=characters // 4)
        others = rng.choices(WORDS, cum_weights=ZIPF, k=len(words))
        given = [other if rng.random() < slip else word for word, other in zip(words, others, strict=True)]
        for lines, side in zip(sides, (words, given), strict=True):
            lines.append(f"talk{number} {' '.join(side)[:characters]}")
    return _write(folder, ".txt", *sides)


def chinese_talks(folder: Path, characters: int, slip: float) -> Paths:
    """Writes five talks in segments, and a line for each in which this share of the characters is drawn anew."""
    rng, reference, hypothesis = random.Random(0), [], []
    for talk in range(5):
        text, others = (rng.choices(_HAN, cum_weights=ZIPF[: len(_HAN)], k=characters) for _ in range(2))
        for first in range(0, characters, 40):
            reference.append(
                json.dumps({"id": f"{talk}_{first}", "talk": talk, "text": "".join(text[first : first + 40])})
            )
        hypothesis.append(
            "".join(other if rng.random() < slip else own for own, other in zip(text, others, strict=True))
        )
    return _write(folder, ".txt", reference, hypothesis)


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


def _tables(folder: Path, headers: tuple[str, str], cells: list[tuple[str, str]], rng: random.Random) -> Paths:
    """Ids have the length of MSP-Podcast's, and the submission comes in another order than the reference."""
    ids = [f"CLIP-{number:015}.wav" for number in rng.sample(range(10**15), len(cells))]
    reference, submission = ([f"{item},{row[side]}" for item, row in zip(ids, cells, strict=True)] for side in (0, 1))
    rng.shuffle(submission)
    return _write(folder, ".csv", [f"id,{headers[0]}", *reference], [f"id,{headers[1]}", *submission])


def classification(folder: Path, rows: int, seed: int = 0) -> Paths:
    rng, classes = random.Random(seed), ["neutral", "happy", "sad", "angry", "surprise", "contempt", "fear", "disgust"]
    labels = rng.choices(classes, range(len(classes), 0, -1), k=rows)
    cells = [(label, label if rng.random() < 0.5 else rng.choice(classes)) for label in labels]
    return _tables(folder, ("label", "prediction"), cells, rng)


def regression(folder: Path, rows: int, seed: int = 0, targets: str = "mos") -> Paths:
    """A true value is the mean of eight ratings from 1 to 5."""
    rng, cells = random.Random(seed), []
    for _ in range(rows):
        true = [rng.randrange(8, 41) / 8 for _ in targets.split(",")]
        cells.append((",".join(map(str, true)), ",".join(f"{rng.gauss(each, 0.6):.6f}" for each in true)))
    return _tables(folder, (targets, targets), cells, rng)


def three_targets(folder: Path, rows: int, seed: int = 0) -> Paths:
    return regression(folder, rows, seed, "arousal,valence,dominance")


def detection(folder: Path, rows: int, seed: int = 0) -> Paths:
    rng = random.Random(seed)
    labels = (rng.random() < 0.2 for _ in range(rows))
    cells = [("bonafide" if label else "spoof", f"{rng.gauss(6 * label - 3, 2.5):.6f}") for label in labels]
    return _tables(folder, ("label", "score"), cells, rng)
