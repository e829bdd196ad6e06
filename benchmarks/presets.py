"""What a preset adds to its task's time, and long recordings at ten times the length.

python -m benchmarks.presets [CHIME_UTILS OPEN_ASR_LEADERBOARD]        (about three minutes)

Given checkouts of those two repositories, it also runs their normalizers and scorers, which takes two minutes more.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks import make_files
from benchmarks.more_tasks import files
from benchmarks.timing import median_of, run, score_command

ROUNDS = 5
# By preset: its task, the files and their size, and its ranking metric.
PRESETS = {
    "open-asr": ("asr", "english_utterances", 100_000, "wer"),
    "chime8": ("tsa-asr", "english_meetings", 40, "tcpwer"),
    "notsofar": ("tsa-asr", "english_meetings", 40, "tcpwer"),
    "mlc-slm": ("asr", "english_utterances", 100_000, "wer"),
}


def measure(preset: str, folder: Path, checkout: str | None) -> None:
    task, maker, size, key = PRESETS[preset]
    paths = files(maker, folder, size)
    command = score_command(task, *paths)
    # The two sides take turns, so that a slow minute of the machine falls on both.
    rounds = [(run(*command), run(*command, "--option", f"preset={preset}")) for _ in range(ROUNDS)]
    plain, ours = (median_of(list(side)) for side in zip(*rounds, strict=True))
    print(f"{preset}: {ours.seconds:.2f} s, {ours.seconds / plain.seconds:.2f} times the time without it", flush=True)
    if checkout:
        theirs = run(sys.executable, "-m", "benchmarks.usual_tools", preset.replace("-", "_"), *paths, checkout)
        if json.loads(theirs.output)[key] != json.loads(ours.output)["metrics"][key]:
            raise SystemExit(f"The figures differ: {ours.output[:200]} against {theirs.output}")
        print(f"  official: {theirs.seconds:.1f} s, so ours is {theirs.seconds / ours.seconds:.1f} times as fast")


def measure_growth(folder: Path) -> None:
    cases = {
        "asr": (make_files.recordings, []),
        "translation": (make_files.chinese_talks, ["--option=resegment=true", "--option=target_language=zh"]),
    }
    for task, (make, options) in cases.items():
        for slip in (0.15, 1):
            small, large = (
                median_of([run(*score_command(task, *paths), *options) for _ in range(3)]).seconds
                for characters in (19_000, 190_000)
                for paths in [make(folder, characters, slip)]
            )
            print(f"{task}, five texts, {slip:.0%} wrong: {large:.1f} s, {large / small:.1f} times that of a tenth")


def main() -> None:
    checkouts = dict(zip(("chime8", "open-asr"), sys.argv[1:], strict=False))
    with tempfile.TemporaryDirectory() as scratch:
        for preset in PRESETS:
            measure(preset, Path(scratch), checkouts.get(preset))
        measure_growth(Path(scratch))


if __name__ == "__main__":
    main()
