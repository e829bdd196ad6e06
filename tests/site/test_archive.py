import re
import shutil

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from speechboard.cli.main import main
from speechboard.web import board_rows
from tests.parts import require
from tests.site.cast import ask, edit, make_challenge, make_phase, scored


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.setattr("speechboard.cli.server.archive.start_django", lambda *_, **__: None)  # it runs already
    monkeypatch.setattr("speechboard.cli.server.archive.require_site", lambda _: None)

    def run():
        assert main(["archive", "cup", str(tmp_path / "site")]) == 0
        return tmp_path / "site"

    return run


def pages(folder):
    return {path.name: BeautifulSoup(path.read_text(), "html.parser") for path in folder.glob("*.html")}


@pytest.mark.slow
def test_an_archive_is_whole_and_works_from_a_folder(challenge, phase, owner, archive):
    scored(owner, phase, "ABCA").evaluations.update(slices={"all": {"../语 音": {"accuracy": 0.25}}})
    folder = archive()
    for page in pages(folder).values():
        assert not page.select("form, script, button")
        assert not re.search(r"Sign in|Sign up|Register|My team|Submit\b|\bOpen\b(?! a track)", page.text)
        for target in (each.get("href") or each["src"] for each in page.select("[href], [src]")):
            assert not target.startswith("/")
            assert target.startswith("#") or (folder / target.partition("#")[0]).is_file()
    assert {path.suffix for path in folder.glob("files/*")} == {
        ".csv",
        ".json",
        ".md",
        ".tex",
        ".svg",
        ".pdf",
        ".png",
        ".bib",
    }

    chromium = require(shutil.which("chromium"), "needs chromium")
    with sync_playwright() as playwright:
        tab, failed = playwright.chromium.launch(executable_path=chromium).new_page(), []
        tab.on("requestfailed", lambda request: failed.append(request.url))
        tab.goto((folder / "index.html").as_uri())
        tab.get_by_role("link", name="Leaderboard", exact=True).click()
        assert "75.00" in tab.locator("td.ranking").first.inner_text()
        assert tab.evaluate("document.fonts.load('1em Inter').then(fonts => fonts.length)") == 1
        tab.locator(".pills a", has_text="语 音").click()
        assert "25.00" in tab.locator("td.ranking").first.inner_text()
        assert failed == []


def test_an_archived_board_has_all_rows_on_one_page(phase, owner, rival, archive, monkeypatch):
    monkeypatch.setattr(board_rows, "PAGE_ROWS", 1)
    for user in (owner, rival):
        scored(user, phase, "ABCA")
    (board,) = [page for name, page in pages(archive()).items() if name.startswith("board-")]
    assert (len(board.select("tbody tr")), board.select(".pager")) == (2, [])


def test_an_archive_ranks_by_each_declared_value_and_combines_no_choices(
    challenge, phase, owner, rival, archive, monkeypatch, capsys
):
    for module in ("display.charts", "results.charts.files"):
        monkeypatch.setattr(f"speechboard.{module}.figure_file", lambda *_: b"chart")
    ask(challenge, "data", "submission", "choice", ["closed", "open"], is_public=True)
    ask(challenge, "model", "submission", is_public=True)
    for user, letters, data in ((owner, "ABCD", "open"), (rival, "ABCA", "closed")):
        sent = scored(user, phase, letters, declarations={"data": data, "model": user.name})
        sent.evaluations.update(slices={"all": {"home": {"accuracy": 0.5}}})
    folder = archive()
    found = pages(folder)

    def follow(page, text):
        return found[page.find("a", string=text)["href"].partition("#")[0]]

    def names(page):
        return [" ".join(row.text.split()[:3]) for row in page.select("tbody tr")]

    whole = found[f"board-one-slu-dev-{phase.pk}.html"]
    closed = follow(whole, "closed")
    assert names(closed) == ["1 Team rival"] and follow(closed, "Any") is whole
    assert "Team owner" not in (folder / closed.find("a", string="CSV")["href"]).read_text()
    assert (closed.find("a", string="SVG"), (folder / closed.find("a", string="PDF")["href"]).is_file()) == (None, True)
    assert follow(closed, "home") is follow(whole, "home")
    assert all("Accuracy" in page.thead.text for name, page in found.items() if name.startswith("board-"))
    assert not whole.find("a", string="owner")  # a text that one entry has declared ranks nothing
    assert "found so far" in capsys.readouterr().err


def test_an_archive_holds_only_what_a_visitor_sees_of_this_challenge(challenge, owner, organizer, archive):
    hidden = make_phase(challenge, feedback="none")
    scored(owner, hidden, "ABCA")
    other = make_phase(make_challenge("other", organizer))
    links = (
        f"[data](/challenges/cup/pages/data/) [other](/phases/{other.pk}/) [upload](/phases/{hidden.pk}/submit/) "
        f"![plan](/static/../x.png) [board](/phases/{hidden.pk}?view=organizer) [paper](https://example.org/a)"
    )
    challenge.pages.create(slug="front", title="Front", body=links)
    challenge.pages.create(slug="data", title="Data", body="a secret address", teams_only=True)
    folder = archive()
    prose = pages(folder)["index.html"].select_one(".prose")
    assert prose.text.split() == ["data", "other", "upload", "plan", "board", "paper"]
    assert [link["href"] for link in prose("a")] == [f"board-one-slu-dev-{hidden.pk}.html", "https://example.org/a"]
    everything = "".join(path.read_text() for path in [*folder.glob("*.html"), *folder.glob("files/*")])
    assert "Team owner" in everything
    assert not re.search(r"secret address|0\.75|75\.00", everything)


def test_a_draft_is_refused(challenge, archive, tmp_path):
    edit(challenge, is_draft=True)
    with pytest.raises(SystemExit, match="draft"):
        archive()
    assert not (tmp_path / "site").exists()


def test_no_file_is_overwritten(challenge, archive):
    archive()
    with pytest.raises(SystemExit, match="not empty"):
        archive()
