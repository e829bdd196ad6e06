"""Validating 10,000 clips, against only unzipping them.

python -m benchmarks.s2st_validation [--clips N]    (about three minutes; needs unzip and 5 GB of temporary space)

The clips are 16-bit mono WAV at 16 kHz, 3 to 8 seconds long, in a deflated zip. Each is as long as its source, so
each is also searched for a copy. What is timed is a whole process that does what the `check` queue does.
"""

import argparse
import io
import json
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import Run, run
from speechboard_scoring.audio.copies import Fingerprint
from speechboard_scoring.tasks.s2st.reference import S2stInputs

RATE = 16_000
MAX_RATIO, MAX_MEGABYTES = 2, 500

CHECK = """
import sys
from pathlib import Path
from speechboard_scoring.evaluation import open_submission
from speechboard_scoring.task import get_task

task = get_task("s2st")
inputs = task.inputs_type.model_validate_json(Path(sys.argv[2]).read_bytes())
with open_submission(task, Path(sys.argv[1]), inputs, task.parse_options({})) as (answers, findings):
    assert not findings, findings
    print(sum(answer.clip is not None for answer in answers.values()))
"""


def write_workload(folder: Path, clips: int) -> None:
    random = np.random.default_rng(0)
    # Noise in bursts like syllables, which deflates about as well as speech.
    sound = random.normal(0, 2000, 60 * RATE) * np.sin(np.arange(60 * RATE) * 12 / RATE) ** 4
    sound = sound.astype(np.int16)
    rows, sources = [], {}
    with zipfile.ZipFile(folder / "submission.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(clips):
            item, length, start = f"u{number:05}", random.integers(3 * RATE, 8 * RATE), random.integers(50 * RATE)
            clip = io.BytesIO()
            soundfile.write(clip, sound[start : start + length], RATE, format="WAV")
            archive.writestr(f"run/wavs/{item}.wav", clip.getvalue())
            text = "The meeting has been moved to three in the afternoon."
            rows.append(json.dumps({"id": item, "hyp_text": text, "hyp_wav_path": f"/exp/run/wavs/{item}.wav"}))
            sources[item] = Fingerprint(seconds=length / RATE, digest="", sketch=random.bytes(128).hex())
        archive.writestr("run/results.jsonl", "\n".join(rows))
    (folder / "inputs.json").write_text(S2stInputs(target_language="en", sources=sources).model_dump_json())


def run_with_cpu(*command: object) -> tuple[Run, float]:
    """Processor time too, which other work on the machine disturbs less."""
    before = os.times()
    result = run(*command)
    after = os.times()
    return result, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> int:
    parser = argparse.ArgumentParser(description="Validating clips, against only unzipping them.")
    parser.add_argument("--clips", type=int, default=10_000)
    clips = parser.parse_args().clips
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_workload(folder, clips)
        archive = folder / "submission.zip"
        unzip, unzip_cpu = run_with_cpu("unzip", "-q", archive, "-d", folder / "unzipped")
        shutil.rmtree(folder / "unzipped")
        check, check_cpu = run_with_cpu(sys.executable, "-c", CHECK, archive, folder / "inputs.json")
        print(f"{int(check.output):,} clips accepted from a zip of {archive.stat().st_size / 1e9:.2f} GB")
    ratio = check.seconds / unzip.seconds
    print(f"unzip {unzip.seconds:.1f} s, validation {check.seconds:.1f} s: {ratio:.2f} times (at most {MAX_RATIO})")
    print(f"processor time: unzip {unzip_cpu:.1f} s, validation {check_cpu:.1f} s: {check_cpu / unzip_cpu:.2f} times")
    print(f"peak memory {check.megabytes:.0f} MB (under {MAX_MEGABYTES})")
    return int(int(check.output) != clips or ratio > MAX_RATIO or check.megabytes >= MAX_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
