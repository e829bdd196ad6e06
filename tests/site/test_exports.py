import csv
import io
import re
import shutil
import subprocess
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from speechboard.display.sheets import Column, Origin, RankedScore, Sheet, SheetRow
from speechboard.display.writers import TABLE_FORMATS
from speechboard_scoring.printing.layout import one_line
from speechboard_scoring.statistics.metrics import Metric, mean
from tests.parts import require
from tests.site.cast import edit, make_phase, scored

ERROR = Metric("error", "Error_rate", "", mean("error"), better="lower", percent=True)
AWKWARD = [
    "[a]_b & 100% #1 $x$",
    r"*\input{x} ^^5c ~ <b>|",
    'Zoë "Dvořák" Łąka ß ș',
    "Lǚ Nguyễn -- `x` ’",
    "two\n\nlines\x00\\",
]


def sheet_of(names):
    rows = [
        SheetRow(name, [RankedScore(ERROR.format(place / 10), place, place / 10)], rank=place)
        for place, name in enumerate(names, 1)
    ]
    return Sheet(
        "a_b", "R&D", [Column("", ERROR)], rows, [Origin("a/b/c", "all", "x_y|n:1%", "f" * 64, "final")], is_board=True
    )


def written(sheet, extension):
    return TABLE_FORMATS[extension].write(sheet).decode("utf-8-sig")


def download(client, url):
    response = client.get(url)
    assert response.status_code == 200
    return response.getvalue().decode("utf-8-sig")


def records(client, url):
    return list(csv.DictReader(io.StringIO(download(client, url))))


def overview_links(client):
    return [
        a["href"] for a in BeautifulSoup(client.get("/challenges/cup/results/").text, "html.parser")("a", download=True)
    ]


def compile_latex(folder, tables):
    require(shutil.which("pdflatex"), "needs pdflatex (texlive-latex-recommended)")
    preamble = r"\usepackage[T1]{fontenc}\usepackage{booktabs}"
    document = rf"\documentclass{{article}}{preamble}\begin{{document}}x" + "\n".join(["", *tables, r"\end{document}"])
    (folder / "paper.tex").write_text(document)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=120)
    assert run.returncode == 0, run.stdout[-1500:]
    assert re.findall("(?:Float too large|Overfull).*", run.stdout) == []


def test_every_format_of_every_table_names_its_setup(phase, owner, client):
    scored(owner, phase, "ABCA")
    urls = [f"/phases/{phase.pk}/leaderboard.{extension}" for extension in TABLE_FORMATS] + overview_links(client)
    assert len(urls) >= 8
    for url in urls:
        text = download(client, url)
        assert phase.active_setup.signature in text
        assert phase.active_setup.reference_sha256 in text
        assert "Team owner" in text


def test_a_baseline_is_marked_and_the_best_ranked_row_is_bold(phase, owner, rival, organizer, client):
    for user, letters in ((owner, "ABCA"), (rival, "ABAA"), (organizer, "ABCD")):
        scored(user, phase, letters)
    latex = download(client, f"/phases/{phase.pk}/leaderboard.tex")
    assert set(re.findall(r"\\textbf\{(.*?)\}", latex)) == {"75.00"}
    assert re.search(r"^-- & .*\(baseline\).* 100\.00", latex, re.MULTILINE)


def test_intervals_and_rank_ranges_are_in_every_format():
    sheet = sheet_of([])
    sheet.rows.append(SheetRow("A", [RankedScore("10.00", 1, 0.1)], rank=1, rank_range=(1, 3), interval=(0.05, 0.15)))
    assert "| 1 | 1–3 | A | **10.00** | [5.00, 15.00] |" in written(sheet, "md")
    assert r"1 & 1--3 & A & \textbf{10.00} & {[}5.00, 15.00{]}" in written(sheet, "tex")
    assert ",0.05,0.15,1,3," in written(sheet, "csv")
    assert '"interval":[0.05,0.15],"rank_range":[1,3]' in "".join(written(sheet, "json").split())


def test_hidden_scores_reach_only_an_organizer_who_asks_and_is_audited(challenge, owner, organizer, visit):
    phase = make_phase(challenge, feedback="scores", setup={"private_groups": ["q3", "q4"]})
    scored(owner, phase, "ABCA")
    url, entries = f"/phases/{phase.pk}/leaderboard.csv", challenge.audit_entries.filter(action__contains="Downloaded")
    for user, query in ((None, "?view=organizer"), (owner, "?view=organizer"), (organizer, "")):
        assert [(row["accuracy"], row["subset"]) for row in records(visit(user), url + query)] == [("1.0", "public")]
    assert not entries.exists()
    assert records(visit(organizer), f"{url}?view=organizer")[0]["accuracy"] == "0.5"
    assert "organizers-only" in entries.get().action
    edit(phase, reveal_at=timezone.now() - timedelta(seconds=1))
    assert records(visit(), url)[0]["subset"] == "private"


def test_a_board_without_feedback_exports_names_alone(challenge, owner, client):
    phase = make_phase(challenge, feedback="none")
    scored(owner, phase, "ABCA")
    for extension in TABLE_FORMATS:
        text = download(client, f"/phases/{phase.pk}/leaderboard.{extension}")
        assert "Team owner" in text
        assert not re.search(r"0\.75|75\.00", text)


def test_a_slice_is_exported_with_its_own_scores(phase, owner, client):
    scored(owner, phase, "ABCA").evaluations.update(slices={"all": {"a&b": {"accuracy": 0.25}}})
    (row,) = records(client, f"/phases/{phase.pk}/leaderboard.csv?slice=a%26b")
    assert (row["accuracy"], row["slice"]) == ("0.25", "a&b")


def test_published_results_are_exported_with_their_source(phase, client):
    phase.task.published_results.create(system="Theirs", metrics={"accuracy": 0.99}, source="A paper")
    (row,) = records(client, overview_links(client)[0])
    assert row == {"system": "Theirs", "Track one: accuracy": "0.99", "source": "A paper", "url": ""}


@pytest.mark.parametrize("tail", ["leaderboard.xls", "leaderboard.csv?slice=none", "charts/ranking.svg"])
def test_what_does_not_exist_is_not_found(phase, client, tail):
    assert client.get(f"/phases/{phase.pk}/{tail}").status_code == 404


@pytest.mark.slow
def test_latex_compiles_with_awkward_names(phase, owner, client, tmp_path):
    scored(owner, phase, "ABCA", system_name="a_b")
    unranked = sheet_of([])
    unranked.rows.extend(SheetRow(name, [RankedScore()]) for name in AWKWARD)
    tables = [written(sheet, "tex") for sheet in (sheet_of(AWKWARD), unranked, sheet_of([]))]
    urls = [f"/phases/{phase.pk}/leaderboard.tex", *(url for url in overview_links(client) if url.endswith(".tex"))]
    compile_latex(tmp_path, tables + [download(client, url) for url in urls])


def test_latex_says_what_chinese_names_need():
    assert "LuaLaTeX" in written(sheet_of(["语音队"]), "tex")
    assert "LuaLaTeX" not in written(sheet_of(AWKWARD), "tex")


@given(st.lists(st.sampled_from([*"\\`*_[]()<>|~&#!:;= \na1语", "&lt;", "<b>", "http://a.b", "www.a.b"])).map("".join))
def test_a_name_stays_text_in_markdown_and_in_a_spreadsheet(name):
    page = BeautifulSoup(
        MarkdownIt().enable(["table", "strikethrough"]).render(written(sheet_of([name]), "md")), "html.parser"
    )
    _, team, _ = page.tbody("td")
    assert (team.text, team.find_all(True)) == (one_line(name), [])
    (row,) = csv.DictReader(io.StringIO(written(sheet_of([name]), "csv")))
    assert row["team"] == "'" * name.lstrip().startswith("=") + name
