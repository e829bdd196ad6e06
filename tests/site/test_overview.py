"""The Leaderboards page, which sets the tracks side by side."""

from speechboard.display.sheets import Column, RankedScore
from speechboard.results.boards.overview import Line, Overview, published_tables
from speechboard.teams.registration import team_of
from tests.site.cast import change, edit, make_phase, member, scored

OVERVIEW = "/challenges/cup/results/"


def test_team_with_a_baselines_name_keeps_its_rank_and_score(challenge, phase, owner, organizer, client):
    change(team_of(owner, challenge), name="Whisper (baseline)")
    edit(challenge, overall="mean_rank")
    edit(phase, overall_weight=1)
    scored(owner, phase, "ABCD")
    scored(organizer, phase, "AAAA", system_name="Whisper")
    overall, table = client.get(OVERVIEW).context["tables"]
    assert [(line.cells[0].rank, line.cells[0].value) for line in table.lines] == [(1, 1.0), (None, 0.25)]
    assert [[cell.value for cell in line.cells] for line in overall.lines] == [[1, 1.0]]


def test_winner_of_the_second_track_is_shown(challenge, phase, owner, client, monkeypatch):
    monkeypatch.setattr("speechboard.web.boards.OVERVIEW_LINES", 2)
    for name, letters in (("heron", "ABCD"), ("lark", "ABCA"), ("wren", "ABAA")):
        scored(member(name, challenge), phase, letters)
    scored(owner, make_phase(challenge, track="two"), "ABCD")
    page = client.get(OVERVIEW).text
    assert [name for name in ("heron", "lark", "wren", "owner") if f"Team {name}" in page] == ["heron", "lark", "owner"]


def test_a_mean_rank_says_what_a_missing_board_costs(challenge, phase, owner, rival, client):
    second = make_phase(challenge, track="two", overall_weight=1)
    edit(challenge, overall="mean_rank")
    edit(phase, overall_weight=1)
    for user, board in ((owner, phase), (rival, phase), (rival, second)):
        scored(user, board, "ABCD")
    assert [line.cells[0].value for line in client.get(OVERVIEW).context["tables"][0].lines] == [1, 1.5]
    for end in ("", "overall.md", "overall.json"):
        assert b"no rank on a board, its mean takes rank 2," in client.get(OVERVIEW + end).getvalue()


def test_all_who_share_a_first_place_are_shown():
    lines = [Line(f"{number}", [RankedScore(rank=rank)]) for number, rank in enumerate([1, 1, 1, 4])]
    assert Overview("", "", [Column("", None)], lines, "", []).first_lines(2, 0) == lines[:3]


def test_two_papers_on_one_system_both_show(challenge, phase):
    for source, value in (("One paper", 0.5), ("Another", 0.6)):
        phase.task.published_results.create(system="Whisper", metrics={"accuracy": value}, source=source)
    lines = published_tables(challenge)[0].lines
    assert [(*line.sources, line.cells[0].value) for line in lines] == [("One paper", 0.5), ("Another", 0.6)]
