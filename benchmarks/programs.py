"""What the sandbox adds to a run of a scoring program, once its environment exists.

The same script scores the same files in turn as a plain process and as a worker runs it. The second includes
copying the files, starting bubblewrap, watching the limits and taking the output.
"""

import argparse
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import verdict
from speechboard.config.resources import RESOURCES
from speechboard_scoring.tasks.program import environments
from speechboard_scoring.tasks.program.options import ProgramOptions
from speechboard_scoring.tasks.program.program import read_program
from speechboard_scoring.tasks.program.running import Ending, Sources, run_program, with_environment
from speechboard_scoring.tasks.program.sandbox import Host

PROGRAM = RESOURCES / "fixtures/alignment/program"
MAX_ADDED_SECONDS = 0.5


def write_words(folder: Path, count: int, jitter: float) -> Path:
    noise = random.Random(0)
    folder.mkdir()
    lines = (f"utt-{n // 10} {n % 10 + noise.gauss(0, jitter):.3f} {n % 10 + 0.5} word\n" for n in range(count))
    (folder / "words.txt").write_text("".join(lines))
    return folder


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(folder: Path, words: int, runs: int) -> tuple[float, float]:
    """Returns the median seconds without and with the sandbox."""
    host = Host(folder / "environments")
    sources = Sources(PROGRAM, write_words(folder / "ref", words, 0), write_words(folder / "res", words, 0.03))
    program = with_environment(read_program(PROGRAM, ProgramOptions()), host)
    assert program.environment
    python = environments.install(program.environment, host.environments) / "bin/python"
    command = [python, PROGRAM / "score.py", sources.reference / "words.txt", sources.submission / "words.txt", folder]

    def plain() -> None:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def sandboxed() -> None:
        run = run_program(program, sources, host, folder)
        if (
            run.ending != Ending.SCORED
            or (run.output / "scores.json").read_text() != (folder / "scores.json").read_text()
        ):
            raise SystemExit(f"The two runs differ: {run.findings}")

    without, within = zip(*((seconds_of(plain), seconds_of(sandboxed)) for _ in range(runs)), strict=True)
    return statistics.median(without), statistics.median(within)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    runs, checks = parser.parse_args().runs, {}
    for words in (1000, 300_000):
        with tempfile.TemporaryDirectory() as folder:
            without, within = measure(Path(folder), words, runs)
        print(f"{words:>7,} words: plain {without:.3f} s, sandboxed {within:.3f} s, {within / without:.2f} times")
        checks[f"it adds under {MAX_ADDED_SECONDS} s to {words:,} words"] = within - without < MAX_ADDED_SECONDS
    return 0 if verdict(checks) else 1


if __name__ == "__main__":
    raise SystemExit(main())
