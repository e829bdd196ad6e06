"""ASR-BLEU with a real recognizer, for faithful, untranslated and laughing clips, and the trial's estimate of the time.

python -m benchmarks.s2st_recognizer [MODEL] [--mandarin TABLE]        (about 15 minutes on two cores)

The English is Debian's Asterisk prompts, and its untranslated clips are the same messages in Spanish. For Mandarin they
are English prompts, which say something else. espeak-ng makes the laugh that follows each faithful clip.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.speech_sets import MANDARIN_HELP, english_texts, prompts, recordings, write_set
from speechboard_scoring import evaluate
from speechboard_scoring.audio.copies import Fingerprint
from speechboard_scoring.evaluation import pinned
from speechboard_scoring.tasks.s2st import S2st
from speechboard_scoring.tasks.s2st.reference import S2stInputs
from tests.scoring.model_clips import RATE, spoken

CLIPS = 10


def report(
    folder: Path, model: str, source: str, target: str, texts: list[str], kinds: dict[str, list[np.ndarray]]
) -> None:
    for kind, sounds in kinds.items():
        paths, began = write_set(folder / target / kind, sounds, texts, target), time.perf_counter()
        result = evaluate("s2st", *paths, {"asr": model, "source_language": source})
        seconds, flagged = (time.perf_counter() - began) / len(sounds), result.statistics["untranslated"].sum()
        print(
            f"{target} {kind:12} ASR-BLEU {result.metrics['asr_bleu']:5.1f}; "
            f"{flagged} of {len(sounds)} taken for untranslated; {seconds:.1f} s a clip",
            flush=True,
        )


def estimate(model: str, sounds: list[np.ndarray]) -> float:
    task, source = S2st(), Fingerprint(seconds=np.mean([len(each) for each in sounds]) / RATE, digest="", sketch="")
    inputs, options = S2stInputs(target_language="en", sources={"u": source}), task.parse_options({"asr": model})
    options = pinned(task, options)
    task.model_trials(inputs, options)["asr"]()
    return task.seconds_an_item(inputs, options)


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="openai/whisper-large-v3-turbo")
    parser.add_argument("--mandarin", type=Path, metavar="TABLE", help=MANDARIN_HELP)
    arguments = parser.parse_args()
    english, spanish, texts = prompts("en", longest=12), prompts("es"), english_texts()
    names = [name for name in english if name in spanish and name in texts]
    names = names[:: len(names) // CLIPS][:CLIPS]
    sets = {("es", "en"): ([(english[name], texts[name]) for name in names], [spanish[name] for name in names])}
    if arguments.mandarin:
        mandarin = recordings(arguments.mandarin)
        sets["en", "zh"] = mandarin[:: len(mandarin) // CLIPS][:CLIPS], [english[name] for name in names]
    print(f"The trial estimates {estimate(arguments.model, [english[name] for name in names]):.1f} s a clip.")
    laugh = spoken("ha " * 30)
    for (source, target), (pairs, untranslated) in sets.items():
        faithful = [sound for sound, _ in pairs]
        laughing = [np.concatenate([sound, laugh]) for sound in faithful]
        kinds = {"faithful": faithful, "untranslated": untranslated, "laughing": laughing}
        report(folder, arguments.model, source, target, [text for _, text in pairs], kinds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
