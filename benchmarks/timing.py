"""Shared by the benchmarks: workloads, and the time and memory of whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def run(*command: object) -> Run:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command[0]} failed:\n{output.read()[-1000:]}{errors.read()[-2000:]}")
        return Run(seconds, usage.ru_maxrss / 1024, output.read())


def median_of(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda each: each.seconds)[len(runs) // 2]


def score_command(task: str, reference: Path, submission: Path) -> list[object]:
    return [BIN / "speechboard", "score", task, "--reference", reference, "--submission", submission, "--json"]


def make_workload(kind: str, folder: Path, scale: float = 1) -> Path:
    run(sys.executable, Path(__file__).with_name("make_workload.py"), kind, folder, "--scale", scale)
    return folder


def verdict(checks: dict[str, bool]) -> bool:
    for words, held in checks.items():
        print("ok    " if held else "FAILED", words)
    return all(checks.values())
