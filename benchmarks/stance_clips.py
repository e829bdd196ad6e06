"""Cutting clips for S0 and S7 from 48 kHz recordings: time, memory, and both against StanceBench's builder.

python -m benchmarks.stance_clips [CHECKOUT]        (your copy of YuzheWangjhu/StanceBench; it needs only pandas)
"""

import csv
import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.timing import BIN, Run, median_of, run

CONVERSATIONS, MINUTES, ROUNDS = 8, 8, 3


def ours(data: Path, table: str = "conversations.csv", *prefix: str) -> Run:
    paths = ["--conversations", data / table, "--audio", data / "audio", "--output", data / "clips"]
    return run(*prefix, BIN / "speechboard", "stance", "clips", *paths, "--dimension=S0", "--dimension=S7")


def theirs(checkout: Path, data: Path, rows: list[dict[str, str]]) -> tuple[float, int]:
    """The seconds, and the clips of labelled speakers. It is called as StanceBench's judges call it."""
    seconds, clips = 0.0, 0
    for row in rows:
        for mode, categories in (("single", ("Warmth", "Coldness")), ("interaction", ("Deference", "Dominance"))):
            command = [sys.executable, checkout / "stancebench/scripts/build_eval_inputs.py", f"--input-mode={mode}"]
            command += [f"--{name.replace('_', '-')}={row[name]}" for name in ("prompt_id_unique", "a_id", "b_id")]
            command += ["--dataset-root", data / "audio", "--dyad-lookup-csv", data / "dyad_lookup.csv"]
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                seconds += run(*command, "--interactions-role-abmapped-csv", data / "conversations.csv").seconds
                items = map(json.loads, next(Path().glob("*/*.jsonl")).read_text().splitlines())
                clips += sum(row[f"category_{item['target_spk'][-1].lower()}"] in categories for item in items)
    return seconds, clips


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, sizes = Path(scratch), [f"--conversations={CONVERSATIONS}", f"--minutes={MINUTES}", "--rate=48000"]
        run(sys.executable, Path(__file__).with_name("make_dialogues.py"), data, *sizes)
        with (data / "conversations.csv").open() as file:
            rows = list(csv.DictReader(file))
        with (data / "many.csv").open("w") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(row | {"prompt_id_unique": f"copy{copy}"} for copy in range(10) for row in rows)

        many = ours(data, "many.csv")
        one_core = median_of([ours(data, "conversations.csv", "taskset", "-c", "0") for _ in range(ROUNDS)])
        usual = median_of([ours(data) for _ in range(ROUNDS)])
        clips = len((data / "clips/clips.jsonl").read_text().splitlines())
        print(f"{len(rows)} conversations: {usual.seconds:.2f} s, {one_core.seconds:.2f} s on one core, {clips} clips")
        print(f"ten times as many: {many.seconds:.1f} s, in {many.megabytes:.0f} MB against {usual.megabytes:.0f} MB")
        if len(sys.argv) > 1:
            seconds, their_clips = theirs(Path(sys.argv[1]).resolve(), data, rows)
            if their_clips != clips:
                raise SystemExit(f"StanceBench cut {their_clips} clips.")
            ratios = (
                f"{seconds / usual.seconds:.1f} times ours, and {seconds / one_core.seconds:.1f} times ours on one core"
            )
            print(f"StanceBench: {seconds:.1f} s, {ratios}")


if __name__ == "__main__":
    main()
