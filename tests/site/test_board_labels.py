"""A page says what its figures are, and a download is the table that it shows."""

import csv
import io
import json
import re

import lxml.html
import pytest

from speechboard.submissions.contest.choices import choose
from speechboard.submissions.contest.reveal import reveal_now
from speechboard_scoring.tasks.s2st.metrics import DURATION_RATIO
from tests.site.cast import change, describe, edit, make_phase, member, scored, zipped

OVERVIEW = "/challenges/cup/results/"


@pytest.fixture
def hidden(challenge, owner, rival):
    """One phase in each of two tracks, with an overall ranking."""
    change(challenge, overall="mean_rank")
    rules = {"feedback": "scores", "setup": {"private_groups": ["q3", "q4"]}, "overall_weight": 1}
    phases = [make_phase(challenge, track=track, **rules) for track in ("one", "two")]
    for phase in phases:
        scored(owner, phase, "ABCD")
        scored(rival, phase, "ABCA")
    return phases


def download(client, page, extension):
    link = re.findall(rf'href="([^"]+\.{extension}(?:\?[^"]*)?)"', page.text)[-1]
    return client.get(link.replace("&amp;", "&")).getvalue().decode("utf-8-sig")


def test_scores_are_labelled_and_no_overall_ranking_is_made_of_a_mix(hidden, organizer, client):
    def standings():
        return [[column.standing for column in table.columns] for table in client.get(OVERVIEW).context["tables"]]

    public, private = "provisional, public subset", "final, private subset"
    assert standings() == [["provisional", public, public], [public, public]]
    reveal_now(organizer, hidden[0])
    assert standings() == [[], [private, public]]
    page = client.get(OVERVIEW)
    assert ("once all are." in page.text, client.get(f"{OVERVIEW}overall.csv").status_code) == (True, 404)
    for extension in ("csv", "json", "md"):
        assert private in download(client, page, extension)
    reveal_now(organizer, hidden[1])
    assert standings()[0] == ["final", private, private]


def test_score_without_a_rank_says_why_and_is_not_bold(challenge, hidden, rival, organizer, visit, client):
    change(challenge, requires_description=True)
    describe(visit(rival))
    for phase in hidden:
        reveal_now(organizer, phase)
    page = client.get(OVERVIEW)
    for text in (page.text, *(download(client, page, extension) for extension in ("csv", "json", "md", "tex"))):
        assert "no system description" in text
    assert re.findall(r"\*\*([\d.]+)", download(client, page, "md")) == ["50.00", "50.00"]


def test_links_to_a_table_outlast_a_reveal(challenge, owner, organizer, client):
    blind, shown = make_phase(challenge, feedback="none"), make_phase(challenge, track="two")
    for phase in (blind, shown):
        scored(owner, phase, "ABCD")
    before = client.get(OVERVIEW).context["tables"][0].slug
    reveal_now(organizer, blind)
    assert client.get(OVERVIEW).context["tables"][0].slug == before


def test_leader_is_named_only_where_scores_are_public(challenge, phase, owner, rival, organizer, visit):
    scored(rival, phase, "ABCA")
    scored(owner, make_phase(challenge, slug="test", feedback="none"), "ABCD")
    for url in ("/", "/challenges/cup/"):
        page = visit(organizer).get(url).text
        assert ("Team rival" in page, "75.00%" in page, "Team owner" in page) == (True, True, False)
    edit(challenge, anonymous=True)
    assert "Team rival" not in visit(organizer).get("/").text


def test_board_of_late_entries_alone_says_so(challenge, owner, organizer, client):
    reveal_now(organizer, phase := make_phase(challenge, feedback="none", takes_late=True))
    phase.refresh_from_db()
    scored(owner, phase, "ABCD")
    page = client.get(phase.get_absolute_url())
    assert ("No scored submissions" in page.text, "came after the deadline" in page.text) == (False, True)
    assert "Team owner" in download(client, page, "csv")


def test_ratio_sorts_by_its_distance_from_one_on_the_page_and_in_downloads(challenge, phase, client):
    for name, ratio in (("long", 1.4), ("short", 0.7), ("near", 1.1)):
        sent = scored(member(name, challenge), phase, "ABCD")
        sent.evaluations.update(metrics={"all": {"accuracy": 1, "duration_ratio": ratio}})
    change(phase.active_setup, metric_descriptions=[*phase.active_setup.metric_descriptions, DURATION_RATIO.describe()])
    page = client.get(phase.get_absolute_url(), {"sort": "duration_ratio"})
    for text in (page.text, *(download(client, page, extension) for extension in ("csv", "json", "md", "tex"))):
        assert re.findall(r"Team (long|short|near)", text)[:3] == ["near", "short", "long"]


def test_choices_of_a_comparison_differ_on_an_anonymous_board(challenge, phase, owner, client):
    edit(challenge, anonymous=True)
    for letters in ("AAAA", "BBBB"):
        choose(scored(owner, phase, letters), "contrastive")
    scored(owner, phase, "ABCD")
    assert len(set(client.get(f"/phases/{phase.pk}/compare/", follow=True).context["labels"].values())) == 3


@pytest.fixture
def sliced(challenge, owner, rival):
    """The teams are equal as a whole. One is right at home, and the other outside."""
    numbers = range(1, 25)
    key = "id,answer\n" + "".join(f"q{number},A\n" for number in numbers)
    places = "id,place\n" + "".join(f"q{number},{'home' if number <= 12 else 'outside'}\n" for number in numbers)
    phase = make_phase(challenge, reference=zipped({"key.csv": key, "attributes.csv": places}))
    scored(owner, phase, "A" * 12 + "B" * 12, system_name="语音")
    scored(rival, phase, "B" * 12 + "A" * 12)
    return phase


def test_comparison_from_a_slice_is_of_that_slice(sliced, client):
    board = lxml.html.fromstring(client.get(sliced.get_absolute_url(), {"slice": "place: outside"}).text)
    page = client.get(board.xpath("//a[.='Compare two systems']/@href")[0])
    contrast = page.context["contrasts"][0]
    assert (contrast.difference, contrast.winner, "<strong>outside</strong> alone" in page.text) == (1, 0, True)
    whole = client.get(f"/phases/{sliced.pk}/compare/", follow=True)
    assert (whole.context["contrasts"][0].winner, "On the whole test set" in whole.text) == (None, True)


def test_downloads_have_the_columns_of_the_heat_map_where_the_page_has(sliced, client):
    page = client.get(sliced.get_absolute_url())
    row = next(csv.DictReader(io.StringIO(download(client, page, "csv"))))
    assert (row["accuracy"], row["place: home: accuracy"], row["place: outside: accuracy"]) == ("0.5", "1.0", "0.0")
    assert json.loads(download(client, page, "json"))["rows"][0]["slices"]["place: home"] == {"accuracy": 1}
    plain = client.get(sliced.get_absolute_url(), {"slice": "all"})
    for extension in ("md", "tex"):
        assert ["outside" in download(client, each, extension) for each in (page, plain)] == [True, False]


def test_page_names_the_engine_that_its_table_needs(sliced, client):
    pages = [client.get(url) for url in (sliced.get_absolute_url(), OVERVIEW)]  # only a board names systems
    assert ["needs LuaLaTeX" in page.text for page in pages] == [True, False]
    assert ["LuaLaTeX" in download(client, page, "tex") for page in pages] == [True, False]
