"""Finding a row on a large board, and the fragments of its page that readers share."""

import csv
import io
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import timedelta

import lxml.html
import pytest
from django.test import Client
from django.utils import timezone

from speechboard.challenges.terms import set_terms
from speechboard.core import latest
from speechboard.results.boards import scores
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.descriptions import hand_in
from speechboard.teams.registration import team_of
from speechboard.web import board_rows, boards
from tests.live.server import wait_for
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


def test_search_keeps_the_rank(phase, teams, client):
    for search in ("PLOVER", "team he thong", "语音", "ｐｌｏｖｅｒ"):
        assert shown(client, phase, q=search) == [["4", "Team", "plover"]], search


def test_search_finds_no_real_name_on_an_anonymous_board(challenge, phase, owner, client):
    scored(owner, phase, "ABCD")
    assert len(shown(client, phase, q="owner")) == 1
    edit(challenge, anonymous=True)
    assert shown(client, phase, q="owner") == []


def test_each_team_finds_its_own_row_and_no_other_is_marked(phase, teams, visit):
    first, second = ["1", "Team", "heron"], ["2", "Team", "kestrel"]
    assert shown(visit(teams[0]), phase) == [[*first, "You"], second]
    assert shown(visit(teams[1]), phase) == [first, [*second, "You"]]
    assert shown(visit(teams[4]), phase) == [first, second, ["5", "Team", "wren", "You", "on", "page", "3"]]
    assert shown(visit(teams[3]), phase) == [first, second, ["4", "Team", "plover", "You", "on", "page", "2"]]
    assert shown(visit(), phase) == [first, second]
    for user in teams[2:4]:
        assert [row[2] for row in shown(visit(user), phase, page="all") if "You" in row] == [user.name]


def test_second_reader_renders_only_its_own_row(phase, teams, visit):
    shown(visit(teams[3]), phase)
    rendered = [each.name for each in visit(teams[4]).get(phase.get_absolute_url()).templates]
    assert rendered.count("boards/_rows.html") == 1
    assert not {"challenges/_tabs.html", "boards/_filters.html", "boards/_pager.html"} & set(rendered)


def test_a_reader_gets_their_own_page_again_until_something_on_it_changes(challenge, phase, teams, visit):
    reader, url = visit(teams[0]), phase.get_absolute_url()
    *_, rendered, kept = (reader.get(url) for _ in range(3))  # The first answer sets the CSRF cookie.
    assert (bool(rendered.templates), kept.templates, kept.text) == (True, [], rendered.text)
    reader.post("/accounts/profile/", {"name": "Heron"})
    assert ["Your name is saved." in reader.get(url).text for _ in range(2)] == [True, False]
    change(teams[0], is_staff=True)
    assert ['href="/admin/"' in page.text for page in (kept, reader.get(url))] == [False, True]
    teams[0].memberships.update(left_at=timezone.now())
    assert [row for row in shown(reader, phase) if "You" in row] == []
    assert reader.post(url).status_code == 405


def test_cached_page_follows_the_clock(phase, owner, visit, monkeypatch):
    now = timezone.now()
    change(phase, opens_at=now + timedelta(hours=1), closes_at=now + timedelta(hours=3))
    readers = visit(), visit(owner)
    for hours, state in ((0, "upcoming"), (2, "open"), (4, "closed")):
        monkeypatch.setattr(timezone, "now", lambda hours=hours: now + timedelta(hours=hours))
        for reader in readers:
            page = reader.get(phase.get_absolute_url()).text
            assert (f'class="badge {state}"' in page, "/example" in page) == (True, hours > 0)


def test_each_page_has_the_token_of_its_reader(phase, owner, rival):
    for user in (owner, rival):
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


@pytest.mark.parametrize(("versions", "or_newer", "count"), [([0] * 8, False, 1), (range(8), True, 2)])
def test_callers_that_wait_for_a_build_share_it_or_the_next(versions, or_newer, count, monkeypatch):
    cache, builds, waiting, done = latest.Latest(10, lambda value: 1), [], set(), threading.Event()
    monkeypatch.setattr(latest, "outside_page_slot", lambda: nullcontext(waiting.add(threading.get_ident())))

    def build():
        builds.append(1)
        done.wait(30)
        return len(builds)

    with ThreadPoolExecutor(8) as pool:
        first = pool.submit(cache.get, "key", versions[0], build, or_newer=or_newer)
        wait_for(lambda: builds, 10)
        others = [pool.submit(cache.get, "key", version, build, or_newer=or_newer) for version in versions[1:]]
        wait_for(lambda: len(waiting) == 7, 10)
        done.set()
    assert (first.result(), {each.result() for each in others}) == (1, {count})
    assert cache.get("key", "next", build, or_newer=or_newer) == count + 1


def test_rights_that_grow_during_a_request_reach_no_shared_fragment(challenge, phase, owner, rival, visit, monkeypatch):
    for slug in ("front", "secret"):
        challenge.pages.create(slug=slug, title=slug, teams_only=slug == "secret")
    set_terms(challenge, "Be fair.")
    render = boards.render

    def accept_and_render(*arguments):
        challenge.current_terms.acceptances.get_or_create(user=owner)
        return render(*arguments)

    monkeypatch.setattr(boards, "render", accept_and_render)
    pages = [visit(user).get(phase.get_absolute_url()).text for user in (owner, owner, rival)]
    assert ["/secret/" in page for page in pages] == [False, True, False]


def test_long_board_says_above_its_table_where_the_readers_team_is(phase, teams, visit, monkeypatch):
    monkeypatch.setattr(boards, "MIN_SEARCHABLE_ROWS", 5)
    for page, link in ((1, "?page=3#row-4"), (3, "#row-4")):
        (line,) = lxml.html.fromstring(visit(teams[4]).get(phase.get_absolute_url(), {"page": page}).text).find_class(
            "own-place"
        )
        assert (line.findtext("strong"), line.find("a").get("href")) == ("5", link)


def test_organizers_view_of_real_names_says_so_after_the_reveal(challenge, phase, owner, organizer, visit):
    scored(owner, phase, "ABCD")
    edit(challenge, anonymous=True)
    reveal_now(organizer, phase)
    page = visit(organizer).get(phase.get_absolute_url(), {"view": "organizer"}).text
    assert "Team owner" in page and "Only organizers see this view" in page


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
