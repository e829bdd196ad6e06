"""The tasks that need no model beside the usual tool, and at ten times the size.

python -m benchmarks.more_tasks [TASK]...        (about half an hour for all)
"""

import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import make_files
from benchmarks.timing import BIN, median_of, run, score_command

ROUNDS = 3
# By task: its size, the usual tool, and how far that tool's figures may lie from ours.
TASKS = {
    "asr": (100_000, "jiwer", {"wer": 1e-12, "cer": 1e-12}),
    # pyannote.metrics measures JER in continuous time and pairs speakers as for DER, where dscore has frames.
    "diarization": (200, "pyannote", {"der": 1e-9, "jer": 5e-4}),
    "translation": (20_000, "sacrebleu", {"bleu": 1e-8, "chrf": 1e-8}),
    "verification": (1_000_000, "pandas", {"min_dcf": 1e-9, "eer": 1e-9}),
    "classification": (1_000_000, "read_csv", {"macro_f1": 1e-12, "uar": 1e-12}),
    "regression": (1_000_000, "read_csv", {"spearman": 1e-9, "kendall": 1e-9}),
    "three_targets": (1_000_000, "read_csv", {"spearman": 1e-9, "kendall": 1e-9}),
    "detection": (1_000_000, "read_csv", {"min_dcf": 1e-9, "eer": 1e-9}),
}


def files(task: str, folder: Path, size: int) -> make_files.Paths:
    """In a process of its own, or its memory would count towards that of each command."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(getattr(make_files, task), folder, size).result()


def tool_command(tool: str, reference: Path, hypothesis: Path) -> list[object]:
    if tool == "sacrebleu":
        return [BIN / tool, reference, "-i", hypothesis, "-m", "bleu", "chrf", "-w", "10", "-f", "json"]
    return [sys.executable, "-m", "benchmarks.usual_tools", tool, reference, hypothesis]


def figures(task: str, tool: str, output: str, paths: make_files.Paths) -> dict[str, float]:
    if tool == "sacrebleu":
        return {key: each["score"] for key, each in zip(("bleu", "chrf"), json.loads(output), strict=True)}
    scorer = {"pandas": "scikit_learn", "read_csv": task}.get(tool)  # These two tools only read.
    return json.loads(run(*tool_command(scorer, *paths)).output if scorer else output)


def measure(task: str, folder: Path) -> None:
    size, tool, tolerances = TASKS[task]
    paths, kind = files(task, folder, size), "regression" if task == "three_targets" else task
    # The two sides take turns, so that a slow minute of the machine falls on both.
    rounds = [(run(*tool_command(tool, *paths)), run(*score_command(kind, *paths))) for _ in range(ROUNDS)]
    theirs, ours = (median_of(list(side)) for side in zip(*rounds, strict=True))
    expected, found = figures(kind, tool, theirs.output, paths), json.loads(ours.output)["metrics"]
    if any(abs(found[key] - expected[key]) > tolerance for key, tolerance in tolerances.items()):
        raise SystemExit(f"The figures differ: {found} against {expected}")
    print(
        f"{task}: {tool} {theirs.seconds:.2f} s, ours {ours.seconds:.2f} s in {ours.megabytes:.0f} MB, "
        f"{theirs.seconds / ours.seconds:.2f} times as fast"
    )
    print(f"  with intervals: {run(*score_command(kind, *paths), '--intervals').seconds:.1f} s")
    large = run(*score_command(kind, *files(task, folder, 10 * size)))
    print(
        f"  ten times the size: {large.seconds / ours.seconds:.1f} times the time, "
        f"{large.megabytes / ours.megabytes:.1f} times the memory",
        flush=True,
    )


def main() -> None:
    for task in sys.argv[1:] or TASKS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(task, Path(scratch))


if __name__ == "__main__":
    main()
