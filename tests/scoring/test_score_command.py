import io
import json
import os
import pty
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from speechboard.cli.main import main
from speechboard.cli.score.hooks import command_hooks
from speechboard_scoring import ModelUnavailable
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.tasks.s2st import S2st
from tests.terminal import read_screen

CASES = Path(__file__).parent / "cases" / "tsa-asr"
SPEECH = CASES.parent / "s2st" / "zh-en"
SPEECH_ARGUMENTS = ["score", "s2st", "--reference", str(SPEECH / "ref"), "--submission", str(SPEECH / "hyp")]


def arguments(folder, *more, reference="ref.stm", task="tsa-asr"):
    return ["score", task, "--reference", str(folder / reference), "--submission", str(folder / "hyp.stm"), *more]


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")

    def run(argv):
        try:
            status = main(argv)
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_json_is_one_object_with_metrics_slices_and_signature(run):
    status, out, _ = run(arguments(CASES / "basic", "--json", "--option", "collar=15", "--option", "der_collar=0"))
    report = json.loads(out)
    assert status == 0
    assert list(report) == ["task", "valid", "metrics", "slices", "findings", "signature"]
    assert report["metrics"]["tcpwer"] == 15 / 53
    assert list(report["slices"]) == ["session", "speakers", "overlap"]
    assert report["signature"].startswith("tsa-asr|v3|collar:15.0|der_collar:0.0|")


def test_invalid_submission_exits_1_with_its_findings(run):
    status, out, _ = run(arguments(CASES / "bad-time", "--json"))
    report = json.loads(out)
    assert (status, report["valid"], report["metrics"]) == (1, False, {})
    assert report["findings"][0] | {"message": ""} == {
        "severity": "error",
        "message": "",
        "file": "hyp.stm",
        "line": 3,
        "code": "not-a-time",
    }


@pytest.mark.parametrize(
    ("argv", "mention"),
    [
        (arguments(CASES / "basic", task="tsa"), 'no task "tsa"'),
        (arguments(CASES / "basic", "--option", "colar=5"), 'no option "colar"'),
        (arguments(CASES / "basic", "--option", "collar"), "KEY=VALUE"),
        (arguments(CASES / "basic", "--option-file", "collar=absent.txt"), "absent.txt"),
        (arguments(CASES / "basic", "--items", "absent/items.jsonl"), "cannot be written"),
        (arguments(CASES / "basic", "--summary", str(CASES / "basic" / "hyp.stm")), "would overwrite"),
        ([*SPEECH_ARGUMENTS, "--items", str(SPEECH / "hyp" / "items.jsonl")], "being scored"),
        (arguments(CASES / "basic", reference="absent.stm"), "absent.stm"),
        (arguments(CASES / "bad-time", "--json", reference="hyp.stm"), "reference is invalid.\n  hyp.stm: line 3: "),
    ],
)
def test_wrong_usage_or_a_bad_reference_exits_2_with_the_reason(run, argv, mention):
    status, out, err = run(argv)
    assert (status, out) == (2, "")
    assert mention in err


def test_person_sees_percentages_and_findings(run):
    status, out, _ = run(arguments(CASES / "missing-session"))
    assert status == 0
    assert all(text in out for text in ("71.70", "47.17", "77.73", "By session", "warning", "1 session is missing"))


def test_person_sees_the_place_of_an_error_and_no_score(run):
    status, out, _ = run(arguments(CASES / "bad-time"))
    assert status == 1
    assert "hyp.stm:3" in out
    assert "tcpWER" not in out


def test_ids_are_shown_as_text_and_never_act_on_the_terminal(run, tmp_path):
    (tmp_path / "ref.stm").write_text("[/b]:smile: 1 A 0 1 a\n[red]\x1b[2J 1 A 0 1 a\n")
    (tmp_path / "hyp.stm").write_text("[red]\x1b[2J 1 A 0 1 a\n")
    status, out, _ = run(arguments(tmp_path))
    assert status == 0
    assert out.count("[/b]:smile:") == 2  # in the table and in the warning
    assert "[red]" in out
    assert "\x1b[2J" not in out


def test_terminal_without_chinese_still_gets_the_report(capsys):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "ascii")) as terminal:
        assert main(arguments(CASES / "unsplit-chinese")) == 0
    terminal.seek(0)
    assert ("101.89" in terminal.read(), capsys.readouterr().err) == (True, "")


def test_transcripts_are_refused_without_loading_pandas(tmp_path):
    (tmp_path / "ref.stm").write_text("a 1 p 0 4 one\n")
    (tmp_path / "hyp.stm").write_text("a 1 p 4 0 one\n")
    script = "import sys; from speechboard.cli.main import main; sys.exit(main() + 9 * ('pandas' in sys.modules))"
    flags = ["--reference", tmp_path / "ref.stm", "--submission", tmp_path / "hyp.stm", "--json"]
    done = subprocess.run([sys.executable, "-c", script, "score", "tsa-asr", *flags], capture_output=True, text=True)
    assert done.returncode == 1
    assert "before it begins" in done.stdout


def test_json_run_is_silent_on_stderr_and_loads_neither_django_nor_rich():
    script = (
        "import sys; from speechboard.cli.main import main; main(sys.argv[1:]); "
        "sys.exit(sorted({'django', 'rich', 'speechboard_scoring.statistics.resampling'} & set(sys.modules)) or 0)"
    )
    command = [sys.executable, "-c", script, *arguments(CASES / "self-overlap", "--json")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["valid"]


def test_option_is_read_from_a_file_as_windows_saves_it(run, tmp_path):
    (tmp_path / "collar.txt").write_text("15", encoding="utf-16")
    _, out, _ = run(arguments(CASES / "basic", "--json", "--option-file", f"collar={tmp_path / 'collar.txt'}"))
    assert "|collar:15.0|" in json.loads(out)["signature"]


def test_items_and_summary_have_stebs_field_names(run, tmp_path):
    status, out, _ = run([*SPEECH_ARGUMENTS, "--items", str(tmp_path / "items"), "--summary", str(tmp_path / "all")])
    items = [json.loads(line) for line in (tmp_path / "items").read_text().splitlines()]
    summary = json.loads((tmp_path / "all").read_text())
    assert status == 0
    assert "Not computed: ASR-BLEU" in out
    assert items[0].items() >= {"id": "u1", "tgt_lang": "en", "has_audio": True, "duration_ratio": 1.1}.items()
    assert (items[0]["slc_0.2"] is True, items[4]["error"], items[4]["bleu"]) == (True, "out of memory", 0)
    assert summary.items() >= {"n_total": 6, "n_audio": 4, "slc_0.4_pass_rate": 0.5, "bleu_asr_corpus": None}.items()
    assert summary["bleu_corpus"] == pytest.approx(42.80798956884242)
    assert summary["bleu_mean"] == pytest.approx(sum(item["bleu"] for item in items) / 6)


def test_outage_exits_3_with_its_cause_and_the_next_run_resumes_from_the_cache(run, tmp_path, monkeypatch):
    computed, score = [], S2st.score

    def compute(numbers):
        for index, number in enumerate(numbers):
            computed.append(number)
            if len(computed) == 3:
                raise ModelUnavailable("The recognizer cannot be reached.") from OSError("connection refused")
            yield {index: {"square": number**2}}

    def score_after_a_stage(self, reference, answers, options, hooks):
        assert run_stage(hooks, Stage("squaring", 1, "Squaring"), None, [1, 2, 3], str, compute) == [
            {"square": n} for n in (1, 4, 9)
        ]
        return score(self, reference, answers, options, hooks)

    monkeypatch.setattr(S2st, "score", score_after_a_stage)
    argv = [*SPEECH_ARGUMENTS, "--json", "--cache", str(tmp_path / "cache.db")]
    status, out, err = run(argv)
    assert (status, out) == (3, "")
    assert "cannot be reached.\n  Cause: connection refused" in err
    assert run(argv)[0] == 0
    assert computed == [1, 2, 3, 3]


def test_file_that_is_no_cache_is_refused_and_left_as_it_was(run, tmp_path):
    (tmp_path / "notes").write_text("my notes\n" * 20)
    status, _, err = run(arguments(CASES / "basic", "--cache", str(tmp_path / "notes")))
    assert (status, (tmp_path / "notes").read_text()) == (2, "my notes\n" * 20)
    assert "cannot be used" in err


def test_bars_are_drawn_on_a_terminal_and_nowhere_else(capsys, monkeypatch):
    def listen():
        with command_hooks(None, 0) as hooks:
            hooks.progress("Listening", 0, 7)
            hooks.progress("Listening", 7, 7)

    monkeypatch.setenv("TERM", "xterm")
    listen()
    screen, terminal = pty.openpty()
    with os.fdopen(terminal, "w") as stderr, redirect_stderr(stderr):
        listen()
    drawn = read_screen(screen)
    assert tuple(capsys.readouterr()) == ("", "")
    assert "Listening" in drawn
    assert "7/7" in drawn


@pytest.fixture
def meetings(tmp_path):
    """Twelve sessions of ten words. hyp.stm loses 0 to 2 words of each, and other.stm 2 to 5."""
    for name, lost in {"ref": lambda n: 0, "hyp": lambda n: n % 3, "other": lambda n: 2 + n % 4}.items():
        lines = [f"s{n} 1 A 0 5 {' '.join('abcdefghij'[lost(n) :])}\n" for n in range(12)]
        (tmp_path / f"{name}.stm").write_text("".join(lines))
    return tmp_path


def test_json_gains_only_the_parts_that_were_asked_for(run, meetings):
    report = json.loads(run(arguments(meetings, "--json", "--intervals"))[1])
    low, high = report["intervals"]["tcpwer"]
    assert 0 < low < report["metrics"]["tcpwer"] < high < 0.2
    assert "comparison" not in report

    status, out, _ = run(arguments(meetings, "--json", "--compare", str(meetings / "other.stm")))
    report = json.loads(out)
    gap = report["comparison"]["tcpwer"]
    assert (status, "intervals" in report) == (0, False)
    assert (gap["other"], gap["difference"]) == pytest.approx((0.35, -0.25))
    assert gap["interval"][0] < -0.25 < gap["interval"][1] < 0 < gap["p_value"] < 0.05


@pytest.mark.parametrize(
    ("other", "verdict"), [("other", "better"), ("ref", "worse"), ("hyp", "not clearly different")]
)
def test_comparison_says_which_submission_is_better(run, meetings, other, verdict):
    _, out, _ = run(arguments(meetings, "--intervals", "--compare", str(meetings / f"{other}.stm")))
    total, compared = [line for line in out.splitlines() if line.startswith("│ tcpWER %")]
    assert " to " in total
    assert f"│ {verdict} " in compared
    assert "too few" not in out.lower()


def test_a_small_reference_is_too_few_to_tell(run):
    argv = arguments(CASES / "basic", "--intervals", "--compare", str(CASES / "basic" / "ref.stm"))
    status, out, _ = run(argv)
    assert status == 0
    assert "Too few to tell. It takes 10 groups, and the reference has" in out
    report = json.loads(run([*argv, "--json"])[1])
    assert report["intervals"]["tcpwer"] is None
    assert report["comparison"]["tcpwer"] == {"other": 0, "difference": report["metrics"]["tcpwer"]} | dict.fromkeys(
        ["interval", "p_value"]
    )


def test_an_invalid_second_submission_exits_1_and_keeps_the_first_ones_scores(run, meetings):
    (meetings / "other.stm").write_text("s0 1 A zero 5 a\n")
    status, out, err = run(arguments(meetings, "--json", "--compare", str(meetings / "other.stm")))
    report = json.loads(out)
    assert (status, report["metrics"]["tcpwer"], report["comparison"]) == (1, 0.1, None)
    assert "nothing was compared" in err
    assert "other.stm: line 1" in err


def test_an_invalid_submission_has_no_intervals(run):
    argv = arguments(CASES / "bad-time", "--intervals", "--compare", str(CASES / "bad-time" / "ref.stm"))
    assert run(argv)[0] == 1
    report = json.loads(run([*argv, "--json"])[1])
    assert (report["intervals"], report["comparison"]) == (None, None)


def test_the_second_submission_is_never_overwritten(run, meetings):
    other = str(meetings / "other.stm")
    status, _, err = run(arguments(meetings, "--compare", other, "--summary", other))
    assert (status, "would overwrite" in err) == (2, True)


def test_warnings_about_the_reference_are_shown_apart(tmp_path, capsys):
    (tmp_path / "ref.stm").write_text("s 1 a 0 1 你好\n")
    (tmp_path / "hyp.stm").write_text("s 1 a 0 1 你 好\n")
    main(["score", "tsa-asr", f"--reference={tmp_path}/ref.stm", f"--submission={tmp_path}/hyp.stm", "--json"])
    out, err = capsys.readouterr()
    assert "warning about the reference: ref.stm: line 1" in err
    assert (json.loads(out)["findings"], len(json.loads(out)["reference_findings"])) == ([], 1)


@pytest.mark.parametrize("flag", ["--submission", "--reference", "--compare", "--option"])
def test_what_takes_one_value_is_not_given_two(capsys, flag):
    folder = CASES / "basic"
    values = ("collar=1", "collar=2") if flag == "--option" else (str(folder / "ref.stm"),) * 2
    with pytest.raises(SystemExit) as stop:
        sys.exit(main(arguments(folder, flag, values[0], flag, values[1])))
    assert (stop.value.code, "is given twice" in capsys.readouterr().err) == (2, True)
