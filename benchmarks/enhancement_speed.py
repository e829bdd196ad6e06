"""The metrics of `enhancement` that need no model, against URGENT's own script on the same clips and cores.

    python -m benchmarks.enhancement_speed [--urgent FOLDER --python PYTHON] [--clips N]

FOLDER is `evaluation_metrics` of urgent-challenge/urgent2025_challenge. PYTHON has what its script imports, on NumPy 1.
Without them, only our own time and memory are shown.
"""

import argparse
import json
import os
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.speech_sets import RATE, prompts
from benchmarks.timing import Run, run, score_command, verdict

RATES = (8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)  # These are URGENT's.
SCRIPT = "calculate_intrusive_se_metrics"
# The script has no flag for its metrics, so this sets them from outside.
WITH_METRICS = """
import argparse, sys
sys.path.insert(0, sys.argv[1])
import {script} as script
script.METRICS = {metrics!r}
script.main(argparse.Namespace(**{arguments!r}))
"""


def write_pairs(folder: Path, count: int) -> float:
    """Returns the seconds of speech."""
    random, seconds = np.random.default_rng(0), 0.0
    for side in ("clean", "enhanced"):
        (folder / side).mkdir(parents=True)
    for number, sound, rate in zip(range(count), cycle(prompts("en", 4, 12).values()), cycle(RATES), strict=False):
        # A studio's recording has some noise in every band.
        clean = soxr.resample(sound, RATE, rate) / 2
        clean += random.normal(0, 1e-4, len(clean))
        seconds += len(clean) / rate
        for side, samples in (("clean", clean), ("enhanced", clean + random.normal(0, 0.01, len(clean)))):
            soundfile.write(path := folder / side / f"u{number}.wav", samples, rate)
            with (folder / f"{side}.scp").open("a") as listing:
                print(f"u{number} {path}", file=listing)
    return seconds


def ours(folder: Path, *options: str) -> Run:
    return run(*score_command("enhancement", folder / "clean", folder / "enhanced"), *options)


def theirs(given: argparse.Namespace, folder: Path, metrics: tuple[str, ...]) -> tuple[Run, dict[str, float]]:
    """Its default chunks of 1,000 clips would leave all cores but one idle."""
    arguments = {"ref_scp": f"{folder}/clean.scp", "inf_scp": f"{folder}/enhanced.scp", "output_dir": f"{folder}/out"}
    arguments |= {"nj": len(os.sched_getaffinity(0)), "chunksize": 4}
    done = run(
        given.python, "-c", WITH_METRICS.format(script=SCRIPT, metrics=metrics, arguments=arguments), given.urgent
    )
    lines = (line.split(": ") for line in (folder / "out/RESULTS.txt").read_text().splitlines())
    return done, {name.lower(): float(value) for name, value in lines}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--urgent", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--clips", type=int, default=280)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, larger = Path(scratch, "few"), Path(scratch, "many")
        print(f"{given.clips} clips, {write_pairs(folder, given.clips) / 60:.0f} minutes of speech")
        write_pairs(larger, 8 * given.clips)
        plain, with_pesq, many = ours(folder), ours(folder, "--option", "pesq=true"), ours(larger)
        print(f"ours: {plain.seconds:.1f} s in {plain.megabytes:.0f} MB; with PESQ {with_pesq.seconds:.1f} s")
        print(f"eight times the clips: {many.seconds:.1f} s in {many.megabytes:.0f} MB")
        checks = {"memory does not grow with the clips": many.megabytes < 1.1 * plain.megabytes}
        values = json.loads(with_pesq.output)["metrics"]
        contests = {
            "as it stands": (("PESQ", "ESTOI", "SDR", "LSD", "MCD"), with_pesq),
            "cut down to PESQ, ESTOI and SDR": (("PESQ", "ESTOI", "SDR"), with_pesq),
            "cut down to ESTOI and SDR": (("ESTOI", "SDR"), plain),
        }
        for name, (metrics, own) in contests.items() if given.urgent else ():
            done, official = theirs(given, folder, metrics)
            gap = max(abs(value - values[key]) for key, value in official.items() if key in values)
            ratio = done.seconds / own.seconds
            print(f"URGENT's script, {name}: {done.seconds:.1f} s, {ratio:.1f} times ours; means within {gap:.4f}")
            # Cut down, it spends most of its time in pystoi and pesq, as we do.
            checks |= {"at least twice as fast as it": ratio >= 2} if "MCD" in metrics else {}
            checks[f"the same means as it, {name}"] = gap < 0.005
    return 0 if verdict(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
