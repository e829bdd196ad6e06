"""Filters by declaration, and what a board's links and files keep of the view that they come from."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from bs4 import BeautifulSoup

from tests.site.cast import ask, file, make_phase, member, scored, zipped


def page(client, phase, query=None):
    return BeautifulSoup(client.get(phase.get_absolute_url(), query).text, "html.parser")


def teams(client, phase, query):
    return [(row.rank, row.team) for row in client.get(phase.get_absolute_url(), query).context["rows"]]


def options(board, slug):
    return [each["value"] for each in board.select(f'[name="where.{slug}"] option')][1:]


def test_a_checkbox_that_was_left_out_filters_as_no(challenge, phase, owner, rival, organizer, client):
    ask(challenge, "streaming", "submission", "checkbox", is_public=True)
    scored(owner, phase, "ABCD", declarations={"streaming": "yes"})
    scored(rival, phase, "ABCA")
    scored(organizer, phase, "AAAA")
    assert options(page(client, phase), "streaming") == ["yes", "no"]
    assert teams(client, phase, {"where.streaming": "no"}) == [(1, "Team rival")]


def test_texts_that_differ_in_case_are_one_value_and_choices_are_not(challenge, phase, owner, rival, client):
    ask(challenge, "model", "submission", is_public=True)
    ask(challenge, "size", "submission", "choice", ["M", "m"], is_public=True)
    third = member("third", challenge)
    for user, model, size in ((owner, "whisper", "M"), (rival, "Ｗhisper", "m"), (third, "whisper", "m")):
        scored(user, phase, "ABCD", declarations={"model": model, "size": size})
    board = page(client, phase, {"where.model": "WHISPER"})
    assert (options(board, "model"), options(board, "size")) == (["whisper"], ["M", "m"])
    assert (len(board.select("tbody tr")), board.select_one("[selected]")["value"]) == (3, "whisper")
    assert teams(client, phase, {"where.size": "M"}) == [(1, "Team owner")]


def test_a_link_changes_only_what_it_names(challenge, owner, client):
    ask(challenge, "model", "submission", is_public=True)
    labels = "id,label\n1,a\n2,b\n"
    reference = zipped({"key.csv": labels, "attributes.csv": "id,place\n1,home\n2,cafe\n"})
    phase = make_phase(challenge, "classification", reference)
    scored(owner, phase, file(labels), declarations={"model": "a"})
    query = {"slice": "place: home", "sort": "uar", "where.model": "a", "q": "team"}
    board = page(client, phase, query)
    changes = {"Show all": {"where.model": None}, "End the search": {"q": None}, "cafe": {"slice": "place: cafe"}}
    for text, change in changes.items():
        link = urlsplit(board.find("a", string=text)["href"])
        assert dict(parse_qsl(link.query)) == {name: value for name, value in (query | change).items() if value}
        assert board.find(id=link.fragment)
    # On a phone, the results would otherwise begin below the screen.
    assert board.find(id=urlsplit(board.select_one("form.filters")["action"]).fragment).find_next("table")


def test_each_view_has_its_own_file_name_and_latex_label(challenge, phase, owner, client):
    values = ["粤语", "吴语", "C++", "C#", "-5 dB", "5 dB", "Home", "home"]
    for slug in ("streaming", "external"):
        ask(challenge, slug, "submission", "checkbox", is_public=True)
    scored(owner, phase, "ABCD").evaluations.update(slices={"all": {key: {"accuracy": 0.5} for key in values}})
    queries = [{}, {"where.streaming": "no"}, {"where.external": "no"}, *({"slice": each} for each in ["all", *values])]
    files = [client.get(f"/phases/{phase.pk}/leaderboard.tex", query) for query in queries]
    names = {unquote(each["Content-Disposition"]) for each in files}
    labels = {re.search(r"\\label\{(tab:[\w-]+)\}", each.getvalue().decode(), re.ASCII)[1] for each in files}
    assert len(names) == len(labels) == len(queries)
    assert any(name.endswith("cup-one-slu-dev-粤语.tex") for name in names)
