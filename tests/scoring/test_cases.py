"""Conformance cases. Each folder's case.json names a pair of files and what scoring them must give."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from speechboard_scoring import Hooks, evaluate
from speechboard_scoring.evaluation import run_task, run_tasks
from speechboard_scoring.task import get_task

CASES = sorted(Path(__file__).parent.glob("cases/*/*/case.json"))


def assert_holds(actual, expected, tolerance=1e-6):
    """Each value that `expected` names. One that is absent counts as null."""
    for key, value in expected.items():
        if isinstance(value, dict):
            assert_holds(actual[key], value, tolerance)
        else:
            assert actual.get(key) == (None if value is None else pytest.approx(value, abs=tolerance)), key


def is_like(finding, expected):
    return (
        finding.severity == expected["severity"]
        and finding.line == expected.get("line", finding.line)
        and expected.get("mentions", "").lower() in finding.message.lower()
    )


def test_there_are_cases_to_run():
    assert {path.parent.parent.name for path in CASES} >= {"slu", "tsa-asr"}


@pytest.mark.parametrize("path", CASES, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_case_gives_its_expected_result(path):
    case = json.loads(path.read_text(encoding="utf-8"))
    expect, folder = case["expect"], path.parent

    result = evaluate(case["task"], folder / case["reference"], folder / case["submission"], case.get("options"))

    assert result.valid is expect["valid"], result.findings
    assert_holds(result.metrics, expect.get("metrics", {}), case.get("tolerance", 1e-6))
    assert_holds(result.slices, expect.get("slices", {}))
    if "finding" in expect:
        assert any(is_like(finding, expect["finding"]) for finding in result.findings), result.findings
    if expect.get("no_findings"):
        assert result.findings == []


@pytest.mark.parametrize("path", CASES, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_totals_alone_are_those_of_the_whole_table(path):
    case = json.loads(path.read_text(encoding="utf-8"))
    paths = path.parent / case["reference"], path.parent / case["submission"]
    given = get_task(case["task"]), *paths, case.get("options", {})
    task, reference, submission, options = given
    with run_tasks(task, reference, [submission], options, Hooks(), only_totals=True) as scoring:
        (light,), whole = scoring.results, run_task(*given, Hooks())
    assert (light.metrics, light.slices, light.findings) == (whole.metrics, whole.slices, whole.findings)


def test_the_meeting_scorer_gives_its_totals_without_importing_pandas(tmp_path):
    (stm := tmp_path / "a.stm").write_text("s1 1 A 0.00 1.00 hello there\n")
    command = ["-m", "speechboard", "score", "tsa-asr", "--reference", stm, "--submission", stm, "--json"]
    done = subprocess.run([sys.executable, "-X", "importtime", *command], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["metrics"]["tcpwer"] == 0
    assert ("| numpy" in " ".join(done.stderr.split()), " pandas" in done.stderr) == (True, False)
