"""tsa-asr against the official commands, at ten times the size, on sloppy files, and through the site.

python -m benchmarks.tsa_asr        (about seven minutes; needs md-eval.pl from the sctk package)
"""

import json
import re
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from decimal import Decimal
from pathlib import Path
from typing import get_args

from benchmarks.timing import BIN, Run, make_workload, median_of, run, score_command
from speechboard_scoring.measures.normalizers.rules import Rule
from tests.live.server import Server, outcome, upload

ROUNDS = 3


def turns(path: Path) -> list[list[str]]:
    return [line.split(maxsplit=5) for line in path.read_text(encoding="utf-8").splitlines()]


def official_commands(folder: Path) -> dict[str, list[object]]:
    """Converts to RTTM for md-eval, which is not timed."""
    ends = defaultdict(Decimal)
    for side in ("ref", "hyp"):
        with (folder / f"{side}.rttm").open("w") as rttm:
            for session, _, speaker, begin, end, _ in turns(folder / f"{side}.stm"):
                rttm.write(
                    f"SPEAKER {session} 1 {begin} {Decimal(end) - Decimal(begin)} <NA> <NA> {speaker} <NA> <NA>\n"
                )
                ends[session] = max(ends[session], Decimal(end))
    (folder / "all.uem").write_text("".join(f"{session} 1 0 {end}\n" for session, end in ends.items()))
    script = shutil.which("md-eval.pl") or "/usr/lib/sctk/bin/md-eval.pl"
    files = ["-r", folder / "ref.stm", "-h", folder / "hyp.stm"]
    return {
        "tcpwer": [BIN / "meeteval-wer", "tcpwer", "--collar", "5", *files],
        "cpwer": [BIN / "meeteval-wer", "cpwer", *files],
        "der": [script, "-c", "0.25", "-r", folder / "ref.rttm", "-s", folder / "hyp.rttm", "-u", folder / "all.uem"],
    }


def check_totals(folder: Path, md_eval: Run, ours: Run) -> None:
    metrics = json.loads(ours.output)["metrics"]
    rates = {key: json.loads((folder / f"hyp_{key}.json").read_text())["error_rate"] for key in ("tcpwer", "cpwer")}
    der = float(re.findall(r"DIARIZATION ERROR = ([\d.]+)", md_eval.output)[-1]) / 100
    if any(metrics[key] != rate for key, rate in rates.items()) or abs(metrics["der"] - der) >= 6e-5:
        raise SystemExit(f"The totals differ: {metrics} against {rates} and a DER of {der}")


def against_official(folder: Path) -> Run:
    """The two sides take turns, so that a slow minute of the machine falls on both."""
    commands, sums, ours = official_commands(folder), [], []
    for _ in range(ROUNDS):
        official = {}
        for key, command in commands.items():
            official[key] = run(*command)
            ours.append(run(*score_command("tsa-asr", folder / "ref.stm", folder / "hyp.stm")))
        check_totals(folder, official["der"], ours[-1])
        sums.append(sum(each.seconds for each in official.values()))
    seconds, usual = statistics.median(sums), median_of(ours)
    ratio = seconds / usual.seconds
    print(f"{folder.name}: official {seconds:.1f} s, ours {usual.seconds:.2f} s, {ratio:.1f} times faster")
    return usual


def sloppy_files(folder: Path, usual: Run) -> None:
    words, lines = defaultdict(list), turns(folder / "hyp.stm")
    for session, *_, text in lines:
        words[session].append(text)
    files = {
        "each session in one turn": [f"{session} 1 a 0 1800 {' '.join(texts)}" for session, texts in words.items()],
        "all words at one instant": [f"{session} 1 {who} 900 900 {text}" for session, _, who, _, _, text in lines],
        "one character 100,000 times": [*map(" ".join, lines), "session_000 1 spk00 0 1800" + " 一" * 100_000],
    }
    for name, content in files.items():
        (folder / "sloppy.stm").write_text("\n".join(content), encoding="utf-8")
        took = run(*score_command("tsa-asr", folder / "ref.stm", folder / "sloppy.stm"))
        print(f"{name}: {took.seconds / usual.seconds:.1f} times the usual file, {took.megabytes:.0f} MB")


def normalizers(folder: Path) -> None:
    """On the usual file, and on one as a model writes it: unsplit, with punctuation. The runs take turns."""
    lines = [[*fields, "".join(text.split()) + "。"] for *fields, text in turns(folder / "hyp.stm")]
    (folder / "raw.stm").write_text("\n".join(map(" ".join, lines)), encoding="utf-8")
    cases = [("hyp", rule) for rule in get_args(Rule)]
    cases += [("raw", rule) for rule in ("characters", "smartglasses", "multilingual")]
    runs = defaultdict(list)
    for _ in range(2 * ROUNDS + 1):
        for name, rule in cases:
            command = score_command("tsa-asr", folder / "ref.stm", folder / f"{name}.stm")
            runs[name, rule].append(run(*command, "--option", f"normalize={rule}").seconds)
    for name, rule in cases[1:]:
        ratio = statistics.median(own / plain for own, plain in zip(runs[name, rule], runs[cases[0]], strict=True))
        print(f"{rule} on {name}.stm: {ratio:.2f} times the time without a normalizer")


def upload_to_board(folder: Path, usual: Run) -> None:
    with Server("demo", folder) as server:
        api = server.api()
        phase = server.add_phase("tsa-asr", folder / "ref.stm")
        started = time.perf_counter()
        outcome(api, upload(api, phase, (folder / "hyp.stm").read_bytes(), "hyp.stm"))
        (row,) = api.get(f"/phases/{phase}/leaderboard").json()["items"]
        seconds = time.perf_counter() - started
    print(f"upload to board (rank {row['rank']}): {seconds:.1f} s, {seconds / usual.seconds:.1f} times the command")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        against_official(make_workload("dyads", Path(scratch) / "dyads"))
        meetings = make_workload("meetings", Path(scratch) / "meetings")
        usual = against_official(meetings)
        large = make_workload("meetings", Path(scratch) / "large", scale=10)
        took = run(*score_command("tsa-asr", large / "ref.stm", large / "hyp.stm"))
        print(f"meetings at scale 10: {took.seconds / usual.seconds:.1f} times the time, {took.megabytes:.0f} MB")
        sloppy_files(meetings, usual)
        normalizers(meetings)
        upload_to_board(meetings, usual)


if __name__ == "__main__":
    main()
