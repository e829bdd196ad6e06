"""A phase that stays open as a permanent benchmark, and citing it."""

import re
import shutil
import subprocess

import pytest
from django.utils import timezone

from speechboard.core.errors import OverLimit
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.contest.voiding import void_submission
from tests.parts import require
from tests.site.admin_form import AdminForm
from tests.site.cast import answers, change, edit, file, make_phase, member, scored

PAPER, CODE = "https://example.org/paper", "https://example.org/code"
KEY = "ABCDAAAAAA"  # The last five are private.


@pytest.fixture
def contest(challenge, owner, rival, organizer):
    """The owner wins with 60. Its entry that did not count has 100, which stays hidden."""
    setup = {"private_groups": ["q6", "q7", "q8", "q9", "q10"]}
    phase = make_phase(
        challenge, reference=answers(KEY), feedback="scores", setup=setup, daily_quota=4, is_benchmark=True
    )
    scored(owner, phase, "DDDDDAAAAA")
    scored(owner, phase, "ABCDAAAADD", system_name="Winner")
    scored(rival, phase, "ABCDAADDDD", system_name="Second")
    return phase


@pytest.fixture
def benchmark(contest, organizer):
    reveal_now(organizer, contest)
    contest.refresh_from_db()
    return contest


def board(client, phase, name="benchmark"):
    return client.get(f"/api/v1/phases/{phase.pk}/leaderboard", {"board": name})


def ranking(client, phase, name="benchmark"):
    return [(row["rank"], row["system"], row["is_late"]) for row in board(client, phase, name).json()["items"]]


def link(client, submission, **urls):
    return client.post(f"/submissions/{submission.pk}/links", urls, follow=True)


def test_late_systems_are_ranked_beside_a_result_that_stays(benchmark, challenge, rival, client):
    frozen = board(client, benchmark, "").json()
    newcomer = member("newcomer", challenge)
    scored(newcomer, benchmark, "DDDDDDDDDD", system_name="Worse")
    scored(newcomer, benchmark, "DDDDDAAAAD", system_name="Better")
    scored(rival, benchmark, "DDDDDAAADD", system_name="Equal")

    assert ranking(client, benchmark) == [
        (1, "Better", True),
        (2, "Winner", False),
        (2, "Equal", True),
        (4, "Second", False),
    ]
    assert board(client, benchmark, "").json()["items"] == frozen["items"]
    assert (frozen["final"], board(client, benchmark).json()["final"]) == (True, False)
    page = client.get(benchmark.get_absolute_url(), {"board": "benchmark"})
    assert "Final results" not in page.text and "leaderboard.tex?board=benchmark" in page.text
    assert re.findall(r"<li><strong>([\d.]+)</strong> (Team \w+)", page.text) == [
        ("60.00", "Team owner"),
        ("80.00", "Team newcomer"),
    ]
    table = client.get(f"/phases/{benchmark.pk}/leaderboard.md", {"board": "benchmark"}).getvalue().decode()
    assert (
        "Team newcomer (late)" in table.replace("\\", "")
        and "permanent benchmark" in table
        and "are final" not in table
    )
    assert "Team owner" in client.get("/").text and "newcomer" not in client.get("/").text


def test_a_team_has_a_row_for_each_paper_with_its_links(benchmark, challenge, organizer, rival, visit, client):
    first = scored(rival, benchmark, "DDDDDAAAAD", system_name="First paper")
    second = scored(rival, benchmark, "DDDDDAAAAA", system_name="Second paper")
    assert len(ranking(client, benchmark)) == 3
    link(visit(rival), first, paper_url=PAPER)
    link(
        visit(rival), first, code_url=CODE, paper_url="", **{"initial-paper_url": ""}
    )  # from a tab that was opened before

    rows = board(client, benchmark).json()["items"]
    assert [(row["system"], row["links"]) for row in rows[:2]] == [
        ("Second paper", {}),
        ("First paper", {"paper": PAPER, "code": CODE}),
    ]
    assert f'href="{CODE}"' in client.get(benchmark.get_absolute_url(), {"board": "benchmark"}).text
    assert (
        f"{PAPER},{CODE}" in client.get(f"/phases/{benchmark.pk}/leaderboard.csv?board=benchmark").getvalue().decode()
    )
    void_submission(organizer, second, "Copied.")
    assert ranking(client, benchmark)[0] == (1, "First paper", True)
    edit(challenge, anonymous=True)
    assert "example.org" not in board(client, benchmark).text


def test_more_links_give_a_team_few_rows(benchmark, rival, visit, client):
    edit(benchmark, daily_quota=20)
    for letter, end in zip("ABCDABCD", ["", "/", "#a", "1", "2", "3", "4", "5"], strict=True):
        link(visit(rival), scored(rival, benchmark, letter + "D" * 9), paper_url=PAPER + end)
    papers = [row["links"]["paper"] for row in board(client, benchmark).json()["items"] if row["is_late"]]
    assert papers == [PAPER + end for end in ("", "1", "2", "3", "4")]


def test_poor_late_systems_buy_no_better_mean_rank(challenge, organizer, owner, rival, visit, client):
    phase = make_phase(challenge, "asr", file("u1 aaaa bbbb cccc dddd\n", "text"), daily_quota=9, is_benchmark=True)
    change(phase.task, ranking={"categories": [{"title": key, "metrics": [key]} for key in ("wer", "cer")]})
    scored(owner, phase, file("u1 xxxx bbbb cccc dddd\n", "text"))
    scored(rival, phase, file("u1 aaax bbbx cccc dddd\n", "text"))
    reveal_now(organizer, phase)
    phase.refresh_from_db()
    for letter in "pqr":
        link(
            visit(rival),
            scored(rival, phase, file(f"u1 aaa{letter} bbbx cccx dddd\n", "text")),
            paper_url=PAPER + letter,
        )
    assert [is_late for *_, is_late in ranking(client, phase)] == [False, False, True]


def test_the_chart_follows_the_entries_that_counted(challenge, organizer, owner, rival, client):
    phase = make_phase(challenge, counting="latest", daily_quota=4, is_benchmark=True)
    scored(owner, phase, "ABCD")
    scored(owner, phase, "AAAA")
    reveal_now(organizer, phase)
    phase.refresh_from_db()
    scored(rival, phase, "ABCA")
    page = client.get(phase.get_absolute_url(), {"board": "benchmark"}).text
    assert re.findall(r"<li><strong>([\d.]+)</strong>", page) == ["25.00", "75.00"]


@pytest.mark.parametrize("url", ["javascript://example.org/%0Aalert(1)", "ftp://example.org/a", "two words"])
def test_a_link_is_a_web_address_from_its_own_team(benchmark, owner, rival, visit, client, url):
    sent = scored(rival, benchmark, "DDDDDAAAAA")
    assert "Enter a valid URL" in link(visit(rival), sent, paper_url=url).text
    assert link(visit(owner), sent, paper_url=PAPER).status_code == 404
    assert board(client, benchmark).json()["items"][0]["links"] == {}


def test_a_benchmark_keeps_a_quota(benchmark, organizer, owner):
    assert "needs a daily quota" in AdminForm(organizer, benchmark).save(daily_quota=None).text
    with pytest.raises(OverLimit):
        for letter in "ABC":
            scored(owner, benchmark, letter * 10)
    assert benchmark.submissions.filter(is_late=True).count() == 2


def test_there_is_no_benchmark_before_the_reveal_or_without_the_tick(contest, organizer, visit):
    urls = [
        f"/phases/{contest.pk}/{end}?board=benchmark" for end in ("", "embed", "leaderboard.csv", "charts/progress.svg")
    ]
    urls.append(f"/api/v1/phases/{contest.pk}/leaderboard?board=benchmark")
    assert {visit().get(url).status_code for url in urls} == {404}
    reveal_now(organizer, contest)
    assert {visit().get(url).status_code for url in urls} == {200}
    edit(contest, is_benchmark=False)
    assert {visit().get(url).status_code for url in urls} == {404} and not contest.is_late(timezone.now())


def test_only_a_final_board_is_cited(contest, organizer, client, settings):
    settings.SITE_URL = "http://challenge.example.org"
    url = f"/phases/{contest.pk}/citation.bib"
    assert client.get(url).status_code == 404 and "@misc" not in client.get(contest.get_absolute_url()).text
    reveal_now(organizer, contest)

    entry = client.get(url).getvalue().decode()
    assert (
        entry.startswith("@misc{cup-one-slu-dev,")
        and rf"\url{{http://challenge.example.org/phases/{contest.pk}/}}" in entry
    )
    assert "@misc{cup-one-slu-dev," in client.get(contest.get_absolute_url()).text
    assert client.get(url, headers={"Accept-Language": "zh-CN"}).getvalue().decode() == entry


def test_the_organizers_own_entry_replaces_the_made_one(challenge, organizer, client):
    assert "Paste a whole BibTeX entry" in AdminForm(organizer, challenge).save(citation="@article{ours, title={A").text
    edit(challenge, citation="@article{ours,\r\n  title = {<A>}}")
    assert client.get("/challenges/cup/citation.bib").getvalue() == b"@article{ours,\n  title = {<A>}}\n"
    assert "title = {&lt;A&gt;}" in client.get("/challenges/cup/").text


def test_entries_with_an_awkward_title_pass_bibtex_and_latex(challenge, phase, organizer, client, tmp_path):
    require(shutil.which("bibtex") and shutil.which("pdflatex"), "TeX Live is not installed")
    change(challenge, title=r"R&D, and 100% } \input{x} #1_Cup é")
    reveal_now(organizer, phase)
    urls = "/challenges/cup/citation.bib", f"/phases/{phase.pk}/citation.bib"
    (tmp_path / "ours.bib").write_bytes(b"".join(client.get(url).getvalue() for url in urls))
    body = r"\nocite{*}\bibliographystyle{plain}\bibliography{ours}"
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage[T1]{{fontenc}}\usepackage{{url}}\begin{{document}}{body}\end{{document}}"
    )
    latex = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=batchmode", "paper"]
    said = [
        subprocess.run(each, cwd=tmp_path, check=True, capture_output=True).stdout
        for each in (latex, ["bibtex", "paper"], latex)
    ]
    assert b"Warning" not in said[1] and (tmp_path / "paper.bbl").read_text().count(r"\bibitem") == 2
