import re
import shlex
from pathlib import Path

import pytest

from speechboard.cli.main import main
from speechboard.config.resources import RESOURCES as ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = [
    command
    for page in PAGES
    for command in re.findall(
        r"^    (?:\.venv/bin/)?speechboard ((?:score|compare) .*)", page.read_text().replace("\\\n", ""), re.MULTILINE
    )
    if "fixtures/" in command and "--option asr=" not in command
]


@pytest.mark.parametrize("command", COMMANDS)
def test_score_command_in_the_docs_runs(command, tmp_path, monkeypatch):
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    monkeypatch.chdir(tmp_path)
    words = shlex.split(command, comments=True)
    assert main([str(path) for word in words for path in (sorted(Path().glob(word)) if "*" in word else [word])]) == 0


def test_the_readme_shows_what_its_comparison_prints(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "100")
    test_score_command_in_the_docs_runs(COMMANDS[0], tmp_path, monkeypatch)
    shown = re.findall(r"^    ([╭├╰│].*)", PAGES[0].read_text(), re.MULTILINE)
    assert shown and "\n".join(shown) in capsys.readouterr().out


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


def test_the_first_page_of_the_manual_leads_to_every_other():
    linked = {ROOT / "docs" / target for target in re.findall(r"\]\(([^)#]+)", (ROOT / "docs/index.md").read_text())}
    assert [page.name for page in PAGES[1:] if page not in linked] == ["changelog.md", "index.md"]


def test_pages_that_the_code_names_exist():
    files = [*ROOT.glob("*.yaml"), *(ROOT / "platform").rglob("*.py"), *(ROOT / "scoring").rglob("*.py")]
    named = {page for file in files for page in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert len(named) > 10
    assert [page for page in named if not (ROOT / page).exists()] == []
