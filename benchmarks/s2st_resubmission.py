"""What a resubmission costs when a tenth of its clips have changed, with whisper-tiny loaded as on a worker.

python -m benchmarks.s2st_resubmission        (about a minute; needs espeak-ng and the models extra)
"""

import itertools
import json
import tempfile
import time
from pathlib import Path

import soundfile

from speechboard_scoring.audio.clips import RATE
from speechboard_scoring.evaluation import evaluate
from tests.scoring.model_clips import WHISPER, Remembering, spoken, tone

TARGET = 0.2
OPTIONS = {"asr": WHISPER, "source_language": "zh", "target_language": "en"}
SENTENCES = [
    " ".join(parts)
    for parts in itertools.product(
        ["My sister", "The teacher", "A young man", "Our doctor", "His mother"],
        ["is reading a book", "would like some coffee"],
        ["in the morning.", "after school.", "with the children.", "every day.", "this evening."],
    )
]


def timed(reference: Path, submission: Path, hooks: Remembering) -> tuple[float, float | None]:
    started = time.perf_counter()
    score = evaluate("s2st", reference, submission, OPTIONS, hooks).metrics["asr_bleu"]
    return time.perf_counter() - started, score


def main(folder: Path) -> None:
    reference, submission, single = folders = [folder / name for name in ("reference", "submission", "single")]
    for each in folders:
        each.mkdir()
    with (reference / "reference.jsonl").open("w") as rows:
        for index, text in enumerate(SENTENCES):
            print(json.dumps({"id": f"u{index}", "translation": {"en": text}, "wav_path": f"u{index}.wav"}), file=rows)
            soundfile.write(reference / f"u{index}.wav", tone(3, 200 + index), RATE)
            soundfile.write(submission / f"u{index}.wav", spoken(text), RATE)
    soundfile.write(single / "u0.wav", spoken("This loads the model."), RATE)
    timed(reference, single, Remembering())

    hooks = Remembering()
    first, first_score = timed(reference, submission, hooks)
    for index in range(0, len(SENTENCES), 10):
        soundfile.write(submission / f"u{index}.wav", spoken(f"Well, {SENTENCES[index]}"), RATE)
    second, second_score = timed(reference, submission, hooks)

    print(f"first run     {first:5.1f} s  {hooks.work[0][1]:3} clips heard  ASR-BLEU {first_score:.2f}")
    print(f"resubmission  {second:5.1f} s  {hooks.work[-1][1]:3} clips heard  ASR-BLEU {second_score:.2f}")
    print(f"ratio {second / first:.3f} (target: at most {TARGET})")
    if second / first > TARGET:
        raise SystemExit("The target was missed.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
