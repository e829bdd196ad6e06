"""Whether better systems rank higher in `enhancement` and `tts`, on human speech and with real weights.

    python -m benchmarks.audio_tasks [--asr MODEL] [--clips N]

It needs the extras models, dnsmos and pesq, espeak-ng, and Debian's asterisk-core-sounds-en and its -g722.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import istft, lfilter, stft

from benchmarks.speech_sets import RATE, english_texts, prompts
from benchmarks.timing import verdict
from speechboard_scoring import evaluate
from speechboard_scoring.statistics.ranking import merit
from speechboard_scoring.task import get_task
from tests.scoring.model_clips import Remembering, spoken

Sound = np.ndarray
Scores = dict[str, dict[str, float]]
System = Callable[[int], Sound]


def noise_for(speech: Sound, number: int) -> Sound:
    """It is as loud as the speech, and stronger at low frequencies."""
    noise = lfilter([1], [1, -0.7], np.random.default_rng(number).normal(size=len(speech)))
    return noise * speech.std() / noise.std()


def ideal_mask(speech: Sound, noise: Sound) -> Sound:
    wanted, unwanted = (stft(each, nperseg=512)[2] for each in (speech, noise))
    mask = abs(wanted) ** 2 / (abs(wanted) ** 2 + abs(unwanted) ** 2 + 1e-20)
    return istft((wanted + unwanted) * mask, nperseg=512)[1][: len(speech)]


def score(task: str, reference: Path, systems: Mapping[str, System], count: int, options: Mapping) -> Scores:
    found, hooks = {}, Remembering()
    for name, system in systems.items():
        folder = Path(tempfile.mkdtemp(dir=reference.parent))
        for number in range(count):
            soundfile.write(folder / f"u{number}.wav", system(number), RATE, subtype="FLOAT")
        metrics = evaluate(task, reference, folder, options, hooks).metrics
        found[name] = {key: value for key, value in metrics.items() if value is not None}
        print(f"{task}, {name}:", ", ".join(f"{key} {value:.3f}" for key, value in found[name].items()), flush=True)
    return found


def in_order(task: str, scores: Scores, names: list[str], keys: list[str]) -> dict[str, bool]:
    metrics = {each.key: each for each in get_task(task).metrics(get_task(task).parse_options({}))}
    merits = {key: [merit(metrics[key], scores[name][key]) for name in names] for key in keys}
    return {f"{task}, {key}: {' > '.join(names)}": bool((np.diff(each) < 0).all()) for key, each in merits.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--asr", default="openai/whisper-base")
    parser.add_argument("--clips", type=int, default=40)
    given, texts = parser.parse_args(), english_texts()
    found = [(sound / 4, texts[name]) for name, sound in prompts("en", 3, 8).items() if "[" not in texts.get(name, "[")]
    speech, words = zip(*found[:: len(found) // given.clips][: given.clips], strict=True)
    noises, count = [noise_for(each, number) for number, each in enumerate(speech)], len(speech)
    models = {"asr": given.asr, "dnsmos": True}
    with tempfile.TemporaryDirectory() as scratch:
        (clean := Path(scratch, "clean")).mkdir()
        (listing := Path(scratch, "texts")).mkdir()
        for number, sound in enumerate(speech):
            soundfile.write(clean / f"u{number}.wav", sound, RATE)
            soundfile.write(listing / f"p{number}.wav", speech[number - 1], RATE)
        (clean / "text").write_text("".join(f"u{number} {text}\n" for number, text in enumerate(words)))
        (listing / "meta.lst").write_text(
            "".join(f"u{at}|{words[at - 1]}|p{at}.wav|{text}\n" for at, text in enumerate(words))
        )
        enhancers: dict[str, System] = {
            "noise 25 dB down": lambda at: speech[at] + noises[at] / 18,
            "ideal mask": lambda at: ideal_mask(speech[at], noises[at]),
            "noise 6 dB down": lambda at: speech[at] + noises[at] / 2,
            "unprocessed": lambda at: speech[at] + noises[at],
            "unprocessed, 12 dB louder": lambda at: 4 * (speech[at] + noises[at]),
            "unprocessed, 20 dB softer": lambda at: (speech[at] + noises[at]) / 10,
            "silence": lambda at: 0 * speech[at],
        }
        speakers: dict[str, System] = {
            "the speaker herself": lambda at: speech[at],
            "espeak-ng": lambda at: spoken(words[at]),
            "the speaker in noise": lambda at: speech[at] + noises[at],
            "the prompt, louder": lambda at: 2 * speech[at - 1],
            "the prompt, padded": lambda at: np.pad(speech[at - 1], 3000),
            "silence": lambda at: 0 * speech[at],
        }
        enhanced = score("enhancement", clean, enhancers, count, models | {"pesq": True})
        spoke = score("tts", listing, speakers, count, models)
    keys, ladder = list(enhanced["silence"]), ["noise 25 dB down", "noise 6 dB down", "unprocessed", "silence"]
    checks = in_order("enhancement", enhanced, ladder, keys)
    checks |= in_order("enhancement", enhanced, ["ideal mask", "unprocessed"], keys)
    checks |= in_order(
        "tts", spoke, ["the speaker herself", "the speaker in noise", "silence"], ["wer", "cer", "dnsmos"]
    )
    checks |= in_order("tts", spoke, ["the speaker herself", "espeak-ng"], ["wer", "cer", "dnsmos"])
    for name in ("unprocessed, 12 dB louder", "unprocessed, 20 dB softer"):
        checks[f"{name}: the same scores"] = all(
            abs(enhanced[name][key] - enhanced["unprocessed"][key]) < 0.002 for key in keys
        )
    for name in ("the prompt, louder", "the prompt, padded"):
        checks[f"{name}: the scores of silence"] = spoke[name] == spoke["silence"]
    return 0 if verdict(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
