import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup

from speechboard.cli.main import main
from speechboard.config.resources import RESOURCES
from speechboard_scoring.statistics.resampling import MIN_P, Draws, compare, compare_together
from speechboard_scoring.tasks.asr import Asr
from tests.parts import require
from tests.scoring.programs import BUILT_IN, needs_bubblewrap

# For each task: a demo, its reference, each team's file, and what the items that differ most must show.
DEMOS = {
    "asr": ("fourtasks", "references/recognition", "transcripts.txt", ".word.substitution"),
    "classification": ("labels", "references/emotions.csv", "emotions.csv", ".texts"),
    "detection": ("labels", "references/deepfakes.csv", "deepfakes.csv", ".texts"),
    "diarization": ("fourtasks", "references/diarization.rttm", "turns.rttm", ".lanes path.hypothesis"),
    "enhancement": ("listening", "references/clean", "enhanced.zip", 'audio[src^="data:audio/flac"]'),
    "regression": ("labels", "references/mos.csv", "mos.csv", ".texts"),
    "s2st": ("steb", "references/zh-en", "zh-en.zip", 'audio[src^="data:audio/flac"]'),
    "slu": ("smartglasses", "references/meetings-questions.jsonl", "meetings-answers.csv", ".texts"),
    "stance": ("stancebench", "reference", "runs.zip", ".texts"),
    "translation": ("fourtasks", "references/translation.jsonl", "translations.txt", ".texts"),
    "tts": ("listening", "references/texts", "speech.zip", 'audio[src^="data:audio/flac"]'),
    "tsa-asr": ("smartglasses", "references/meetings.stm", "meetings.stm", ".lanes path.hypothesis"),
    "verification": ("fourtasks", "references/trials.txt", "scores.txt", ".texts"),
}


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def run(*words):
        try:
            status = main(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def demo(task):
    name, reference, file, _ = DEMOS[task]
    folder = RESOURCES / "fixtures" / name
    return (
        task,
        "--reference",
        folder / reference,
        *(folder / "submissions" / team / file for team in ("wren", "heron")),
    )


def page_of(path):
    """Also checks that the file needs nothing else, and that each of its links leads somewhere."""
    page = BeautifulSoup(path.read_text(), "html.parser")
    ids = [each["id"] for each in page.select("[id]")]
    named = [each["href"][1:] for each in page.select("[href]")] + [
        e["aria-labelledby"] for e in page.select("[aria-labelledby]")
    ]
    assert len(set(ids)) == len(ids) and set(named) <= set(ids)
    assert all(each["src"].startswith("data:") for each in page.select("[src]")) and not page.select("script, link")
    assert not re.search(r'url\((?!"data:)', page.style.string)
    return page


@pytest.mark.parametrize("task", BUILT_IN)
def test_each_task_gives_what_score_gives_and_a_report_in_one_file(run, tmp_path, task):
    *shared, worse, better = demo(task)
    if task == "tts":  # Without a model, two systems differ only where one lacks a clip.
        shutil.unpack_archive(worse, worse := tmp_path / "wren")
        next(worse.rglob("line01.*")).unlink()
    status, out, _ = run("compare", *shared, worse, better, "--json", "--report", tmp_path / "all.html")
    flags = "--intervals", "--json", "--report", tmp_path / "one.html"
    alone = json.loads(run("score", *shared, "--submission", worse, *flags)[1])
    wren = next(each for each in json.loads(out)["systems"] if each["name"] == "wren")
    assert (status, wren["metrics"], wren["intervals"]) == (0, alone["metrics"], alone["intervals"])
    page = page_of(tmp_path / "all.html")
    assert page.select(f".difference {DEMOS[task][3]}") and len(page.select("details.system")) == 2
    assert page.select_one(".picture img") and page_of(tmp_path / "one.html").select(".figures dd")


@needs_bubblewrap
def test_a_scoring_program_compares_too(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder = RESOURCES / "fixtures/alignment"
    given = "--program", folder / "program", "--reference", folder / "reference", *folder.glob("submissions/*/*.txt")
    status, out, _ = run("compare", "program", *given, "--json", "--report", tmp_path / "all.html")
    assert (status, [each["name"] for each in json.loads(out)["systems"]]) == (0, ["heron", "kestrel", "wren"])
    assert page_of(tmp_path / "all.html").select(".difference .texts")


@pytest.fixture
def words(tmp_path, monkeypatch):
    """Returns the start of a command. A system `wrong-N` has an error in each of the first N of 40 utterances."""
    monkeypatch.chdir(tmp_path)
    for name, wrong in {"ref": 0, "wrong-4": 4, "copy": 4, "wrong-5": 5, "wrong-30": 30}.items():
        (tmp_path / f"{name}.txt").write_text("".join(f"u{n} a {'b' if n >= wrong else '<i>'}\n" for n in range(40)))
    return "compare", "asr", "--reference", "ref.txt"


def test_json_has_ranks_with_ties_ranges_and_corrected_tests(run, words, monkeypatch):
    reads, read = [], Asr.read_reference
    monkeypatch.setattr(Asr, "read_reference", lambda *given: reads.append(1) or read(*given))
    found = json.loads(run(*words, "wrong-30.txt", "copy.txt", "wrong-5.txt", "best=wrong-4.txt", "--json")[1])
    ranks = [(each["name"], each["rank"], each["rank_range"]) for each in found["systems"]]
    assert ranks == [("copy", 1, [1, 3]), ("best", 1, [1, 3]), ("wrong-5", 3, [1, 3]), ("wrong-30", 4, [4, 4])]
    tests = {(each["first"], each["second"]): each for each in found["tests"] if each["metric"] == "wer"}
    assert [each["better"] for each in tests.values()] == [None, None, "copy", None, "best", "wrong-5"]
    close = tests["best", "wrong-5"]
    assert (close["difference"], close["p_value"]) == pytest.approx((-1 / 80, 3 * close["uncorrected_p_value"]))
    assert len(reads) == 1


def test_many_pairs_can_still_differ_clearly():
    random = np.random.default_rng(0)
    systems = [Draws(value, value + random.normal(0, 0.01, 1000), 50) for value in (0, 1, 1.05)]
    tests = compare_together([(systems[0], systems[1])] * 99 + [(systems[1], systems[2])])
    assert (tests[0][1].p_value, tests[-1][1]) == (MIN_P, compare(systems[1], systems[2]))
    assert MIN_P < tests[-1][1].p_value < 0.05


def test_the_terminal_has_intervals_and_ranges_and_cuts_no_figure_short(run, words):
    status, out, _ = run(*words, "wrong-4.txt", "wrong-30.txt")
    assert status == 0 and re.search(r"1 │ +1 │ wrong-4 +│ +5\.00 │ +[\d.]+ to [\d.]+ │", out)
    assert re.search(r"wrong-4 – wrong-30 │ +-32\.50 │ .* │ ≤ 0\.001 │ wrong-4", out)
    wide = run("compare", *demo("regression"))[1]
    assert "System Kendall" in wide and "…" not in wide and max(map(len, wide.splitlines())) <= 80


def test_names_stay_text_in_every_file(run, words, tmp_path):
    systems = "<b>x & y_1=wrong-4.txt", "+SUM(1)=wrong-30.txt"
    for name in ("t.tex", "t.CSV", "t.md"):
        assert run(*words, *systems, "--table", name, "--report", "r.html")[0] == 0
    assert r"x \& y\_1" in (tmp_path / "t.tex").read_text()
    assert (
        "| Rank | Rank range | System | WER" in (markdown := (tmp_path / "t.md").read_text()) and "<b>" not in markdown
    )
    assert [row["system"] for row in csv.DictReader((tmp_path / "t.CSV").open(encoding="utf-8-sig"))][1] == "'+SUM(1)"
    page = page_of(tmp_path / "r.html")
    assert not page.select("b, i") and "<b>x & y_1" in page.get_text()
    assert [each.text for each in page.select(".difference > summary")] == [f"u{n}" for n in range(4, 14)]


def test_files_of_one_name_go_by_their_folders_and_a_path_may_hold_an_equals_sign(run, words, tmp_path):
    for folder in ("runs/lr=0.1/out", "runs/base/out"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "hyp.txt").hardlink_to(tmp_path / "copy.txt")
    out = run(*words, "runs/lr=0.1/out/hyp.txt", "--json", "runs/base/out/hyp.txt", "copy.txt")[1]
    assert [each["name"] for each in json.loads(out)["systems"]] == ["lr=0.1", "base", "copy"]


def test_every_faulty_system_is_named_and_nothing_is_written(run, words, tmp_path):
    (tmp_path / "bad.txt").write_text("zz a\n")
    (tmp_path / "empty.txt").write_text("")
    status, out, errors = run(*words, "bad.txt", "copy.txt", "empty.txt", "--table", "t.md", "--json")
    assert (status, [each["valid"] for each in json.loads(out)["systems"]]) == (1, [False, True, False])
    assert errors.count("is invalid") == 2 and "bad.txt: line 1" in errors and not (tmp_path / "t.md").exists()


@pytest.mark.parametrize(
    ("more", "mention"),
    [
        (["copy.txt"], 'Two systems are called "copy"'),
        (["a=absent.txt"], 'no file or folder "absent.txt"'),
        (["--table", "t.pdf"], "must end in .csv"),
        (["--report", "copy.txt"], "would overwrite"),
        (["--rank-by", "bleu"], "Choose from: wer, cer"),
    ],
)
def test_wrong_usage_is_refused_before_any_scoring(run, words, more, mention):
    status, out, errors = run(*words, "copy.txt", *more)
    assert (status, out) == (2, "") and mention in errors


def test_another_metric_ranks_if_it_is_asked_for_or_the_tasks_own_needs_a_model(run):
    found = json.loads(run("compare", *demo("detection"), "--rank-by", "eer", "--json")[1])
    assert (found["ranking_metric"], found["systems"][0]["rank_range"]) == ("eer", [1, 1])
    _, out, errors = run("compare", *demo("s2st"), "--json")
    assert json.loads(out)["ranking_metric"] == "bleu" and "so bleu ranks" in errors
    assert run("compare", *demo("s2st"), "--rank-by", "asr_bleu")[0] == 2


@pytest.mark.parametrize("command", [["compare"], ["score", "--submission"]], ids=lambda words: words[0])
def test_a_reader_that_stops_early_costs_no_file(tmp_path, command):
    *shared, system, _ = demo("asr")
    reading, writing = os.pipe()
    os.close(reading)
    words = [command[0], *shared, "--report", tmp_path / "report.html", *command[1:], system]
    with os.fdopen(writing, "w") as closed:
        subprocess.run([Path(sys.executable).with_name("speechboard"), *words], stdout=closed, timeout=120)
    assert "WER" in page_of(tmp_path / "report.html").text


def test_a_full_disk_still_leaves_the_results_on_the_screen(run, tmp_path):
    require(Path("/dev/full").exists(), "needs /dev/full")
    (tmp_path / "table.csv").symlink_to("/dev/full")
    status, out, err = run("compare", *demo("asr"), "--table", tmp_path / "table.csv")
    assert status == 2 and "WER" in out and "could not be written" in err
