"""Finding a row on a large board, and the page that signed-in people share."""

import csv
import io
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import lxml.html
import pytest
from django.test import Client

from speechboard.challenges.terms import set_terms
from speechboard.core.latest import Latest
from speechboard.results.boards import scores
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.descriptions import hand_in
from speechboard.teams.registration import team_of
from speechboard.web import board_rows, boards
from tests.site.cast import answers, change, drain, edit, file, member, scored
from tests.site.cast import board_rows as api_rows


@pytest.fixture
def teams(challenge, phase, monkeypatch):
    """Best first, two to a page."""
    monkeypatch.setattr(board_rows, "PAGE_ROWS", 2)
    people = [member(name, challenge) for name in ("heron", "kestrel", "lark", "plover", "wren")]
    for user, letters in zip(people, ("ABCD", "ABCA", "ABAA", "AAAA", "DAAA"), strict=True):
        scored(user, phase, letters, system_name="Hệ thống 语音" if user.name == "plover" else "")
    return people


def shown(client, phase, **query):
    page = lxml.html.fromstring(client.get(phase.get_absolute_url(), query).text)
    return [
        " ".join(row.xpath("./td[1]/text() | ./th//text()[not(parent::span)]")).split()
        for row in page.xpath("//tbody/tr")
    ]


def test_pages_hold_each_row_once_and_the_api_and_downloads_hold_all(phase, teams, client):
    pages = [[rank for rank, *_ in shown(client, phase, page=page)] for page in ("x", 2, 99, "all")]
    assert pages == [["1", "2"], ["3", "4"], ["5"], ["1", "2", "3", "4", "5"]]
    table = client.get(f"/phases/{phase.pk}/leaderboard.csv", {"page": 2, "q": "lark"}).getvalue().decode()
    assert len(api_rows(client, phase)) == len(list(csv.DictReader(io.StringIO(table)))) == 5


@pytest.mark.parametrize("search", ["PLOVER", "team he thong", "语音", "ｐｌｏｖｅｒ"])
def test_search_keeps_the_rank(phase, teams, client, search):
    assert shown(client, phase, q=search) == [["4", "Team", "plover"]]


def test_search_finds_no_real_name_on_an_anonymous_board(challenge, phase, teams, client):
    edit(challenge, anonymous=True)
    assert shown(client, phase, q="plover") == []


def test_each_team_finds_its_own_row_on_a_page_that_is_made_once(phase, teams, visit, django_assert_num_queries):
    first, last = visit(teams[0]), visit(teams[4])
    assert shown(first, phase) == [["1", "Team", "heron", "You"], ["2", "Team", "kestrel"]]
    with django_assert_num_queries(3):  # the session, its account, and what that may see
        rows = shown(last, phase)
    assert rows == [["1", "Team", "heron"], ["2", "Team", "kestrel"], ["5", "Team", "wren", "You", "on", "page", "3"]]
    assert "You" not in str(shown(visit(), phase))


def test_shared_page_has_the_token_of_its_reader(phase, teams):
    for user in teams[:2]:
        (browser := Client(enforce_csrf_checks=True)).force_login(user)
        token = re.search(r'"csrfmiddlewaretoken" value="(\w+)"', browser.get(phase.get_absolute_url()).text)[1]
        assert browser.post("/accounts/logout/", {"csrfmiddlewaretoken": token}).status_code == 302


def test_page_is_shared_only_with_those_who_may_see_the_same(challenge, phase, teams, stranger, organizer, visit):
    change(challenge, registration="approval")
    for slug in ("front", "secret"):
        challenge.pages.create(slug=slug, title=slug, teams_only=slug == "secret")
    set_terms(challenge, "Be fair.")
    for user in teams[:3]:
        challenge.current_terms.acceptances.create(user=user)
    change(team_of(teams[1], challenge), status="pending")
    change(team_of(teams[2], challenge), in_all_tracks=False)
    pages = [visit(user).get(phase.get_absolute_url()).text for user in (organizer, *teams[:4], stranger)]
    seen = [{part for part in ("/dashboard/", "/secret/", "/example") if part in page} for page in pages]
    assert seen == [
        {"/dashboard/", "/secret/", "/example"},
        {"/secret/", "/example"},
        set(),
        {"/secret/"},
        {"/example"},
        set(),
    ]


def test_new_score_shows_at_once_to_those_who_are_signed_in(phase, teams, visit):
    client = visit(teams[4])
    shown(client, phase)
    scored(teams[4], phase, "ABCD")
    assert shown(client, phase)[1] == ["1", "Team", "wren", "You"]


def test_score_of_an_old_upload_is_not_missed(phase, owner, rival, client, monkeypatch):
    monkeypatch.setattr(scores, "RECENT", 1)
    waiting = submit(owner, phase, answers("ABCD")).evaluation
    due_at = waiting.due_at
    change(waiting, due_at=None)
    scored(rival, phase, "AAAA")
    assert len(api_rows(client, phase)) == 1
    change(waiting, due_at=due_at)
    drain()
    assert [row["team"] for row in api_rows(client, phase)] == ["Team owner", "Team rival"]


@pytest.mark.parametrize(("versions", "or_newer", "most"), [([1] * 8, False, 1), (range(8), True, 2)])
def test_many_callers_at_once_cause_one_making(versions, or_newer, most):
    latest, made, together = Latest(10, lambda value: 1), [], threading.Barrier(8)

    def make():
        time.sleep(0.3)
        made.append(time.monotonic())
        return len(made)

    def ask(version):
        together.wait()
        return latest.get("key", version, make, or_newer=or_newer)

    with ThreadPoolExecutor(8) as pool:
        assert max(pool.map(ask, versions)) == len(made) <= most
    assert latest.get("key", "next", make, or_newer=or_newer) == most + 1


def test_page_that_was_made_while_its_readers_rights_grew_is_not_shared(challenge, phase, teams, visit, monkeypatch):
    for slug in ("front", "secret"):
        challenge.pages.create(slug=slug, title=slug, teams_only=slug == "secret")
    set_terms(challenge, "Be fair.")
    render = boards._board_page

    def accept_and_render(*arguments):
        challenge.current_terms.acceptances.get_or_create(user=teams[0])
        return render(*arguments)

    monkeypatch.setattr(boards, "_board_page", accept_and_render)
    assert ["/secret/" in visit(user).get(phase.get_absolute_url()).text for user in teams[:2]] == [True, False]


def test_long_board_says_above_its_table_where_the_readers_team_is(phase, teams, visit, monkeypatch):
    monkeypatch.setattr(boards, "FEWEST_SEARCHED", 5)
    for page, link in ((1, "?page=3#row-4"), (3, "#row-4")):
        (line,) = lxml.html.fromstring(visit(teams[4]).get(phase.get_absolute_url(), {"page": page}).text).find_class(
            "own-place"
        )
        assert (line.findtext("strong"), line.find("a").get("href")) == ("5", link)


def test_organizers_view_of_real_names_says_so_after_the_reveal(challenge, phase, teams, organizer, visit):
    edit(challenge, anonymous=True)
    reveal_now(organizer, phase)
    page = visit(organizer).get(phase.get_absolute_url(), {"view": "organizer"}).text
    assert "Team heron" in page and "Only organizers see this view" in page


def test_overall_table_lists_a_team_without_a_description_and_says_why(
    challenge, phase, owner, rival, organizer, client
):
    change(challenge, overall="mean_rank", requires_description=True)
    change(phase, overall_weight=1)
    for user in (owner, rival):
        scored(user, phase, "ABCD")
    hand_in(rival.memberships.get(), file("%PDF-1.7", "a.pdf"), [phase.task])
    reveal_now(organizer, phase)
    rows = client.get("/challenges/cup/results/overall.json").getvalue()
    found = [(row["name"], row["ranks"][0], row["notes"][1]) for row in json.loads(rows)["rows"]]
    assert found == [("Team rival", 1, None), ("Team owner", None, "no system description")]
