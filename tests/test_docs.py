import re
import shlex

import pytest

from speechboard.cli.main import main
from speechboard.config.resources import RESOURCES as ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = [
    command
    for page in PAGES
    for command in re.findall(
        r"^    (?:\.venv/bin/)?speechboard (score .*)", page.read_text().replace("\\\n", ""), re.MULTILINE
    )
    if "fixtures/" in command and "--option asr=" not in command
]


@pytest.mark.parametrize("command", COMMANDS)
def test_score_command_in_the_docs_runs(command, tmp_path, monkeypatch):
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(command, comments=True)) == 0


def test_links_between_pages_lead_somewhere():
    links = [(page, target) for page in PAGES for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert len(links) > 30
    assert COMMANDS
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []


def test_no_figure_is_cut_short_on_a_narrow_terminal(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "60")
    given = {"--reference": "reference", "--submission": "submissions/heron/runs.zip"}
    assert (
        main(["score", "stance", *(f"{flag}={ROOT}/fixtures/stancebench/{path}" for flag, path in given.items())]) == 0
    )
    printed = capsys.readouterr().out
    assert [line for line in printed.splitlines() if "│" in line and "…" in line] == []
    assert re.search(r"S0 +│ +0\.9\d\d ", printed)
