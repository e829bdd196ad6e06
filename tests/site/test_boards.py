import csv
import io
from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.registration import create_team
from tests.site.cast import answers, change, edit, file, make_phase, member, person, scored


def rows(client, phase):
    items = client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()["items"]
    return [(row["rank"], row["team"], row["metrics"] and row["metrics"]["accuracy"]) for row in items]


def test_one_row_a_team_with_equal_scores_sharing_a_rank(challenge, phase, owner, rival, client):
    for letters in ("AAAA", "ABCA", "ABAA"):
        scored(owner, phase, letters)
    scored(rival, phase, "ABDD")
    scored(member("zero", challenge), phase, "BCDA")
    scored(member("broken", challenge), phase, file("nonsense"))
    scored(member("checker", challenge), phase, "ABCD", check_only=True)
    submit(member("waiting", challenge), phase, answers("ABCD"))
    assert rows(client, phase) == [(1, "Team owner", 0.75), (1, "Team rival", 0.75), (3, "Team zero", 0.0)]


def test_latest_counts_where_the_phase_says_so(phase, owner, client):
    change(phase, counting="latest")
    scored(owner, phase, "ABCD")
    scored(owner, phase, "AAAA")
    assert rows(client, phase) == [(1, "Team owner", 0.25)]


def test_lower_is_better_and_other_columns_sort_without_moving_ranks(challenge, owner, rival, client):
    phase = make_phase(challenge, "tsa-asr", file("s 1 a 0 10 one two\n", "ref.stm"))
    scored(owner, phase, file("s 1 a 0 5 one two\n", "hyp.stm"))
    scored(rival, phase, file("s 1 a 0 10 one three\n", "hyp.stm"))
    for sort, expected in (("", [1, 2]), ("der", [2, 1]), ("nonsense", [1, 2])):
        page = client.get(phase.get_absolute_url(), {"sort": sort})
        assert [row.rank for row in page.context["rows"]] == expected
    assert page.context["rows"][0].team == "Team owner"


def test_hidden_scores_decide_neither_order_nor_the_counted_submission(challenge, owner, rival, client):
    phase = make_phase(challenge, feedback="none")
    scored(rival, phase, "ABCA")
    scored(owner, phase, "ABCD")
    scored(owner, phase, "AAAA")
    assert rows(client, phase) == [(None, "Team owner", None), (None, "Team rival", None)]
    edit(phase, reveal_at=timezone.now())
    assert rows(client, phase) == [(1, "Team rival", 0.75), (2, "Team owner", 0.25)]


def test_best_public_score_counts_on_the_private_subset(challenge, owner, client):
    phase = make_phase(challenge, feedback="scores", setup={"private_groups": ["q3", "q4"]})
    scored(owner, phase, "ABAA")
    scored(owner, phase, "AACD")
    assert rows(client, phase) == [(1, "Team owner", 1.0)]
    edit(phase, reveal_at=timezone.now() - timedelta(seconds=1))
    assert rows(client, phase) == [(1, "Team owner", 0.0)]


def test_overview_shows_teams_by_tracks_and_published_results_apart(challenge, phase, owner, rival, client):
    second = make_phase(challenge, track="two")
    phase.task.published_results.create(system="Paper system", metrics={"accuracy": 0.99}, source="A paper")
    scored(owner, phase, "ABCA")
    scored(owner, second, "AAAA")
    scored(rival, second, "ABCD")
    page = client.get("/challenges/cup/results/")
    lines = [(line.name, [cell.text for cell in line.cells]) for line in page.context["tables"][0].lines]
    assert lines == [("Team owner", ["75.00", "25.00"]), ("Team rival", ["–", "100.00"])]
    assert "A paper" in page.text
    assert "99.00" in client.get(phase.get_absolute_url()).text
    assert rows(client, phase) == [(1, "Team owner", 0.75)]


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "-2"])
def test_no_name_becomes_a_formula_in_the_export(challenge, phase, client, name):
    user = person("sly")
    create_team(user, challenge, name)
    scored(user, phase, "ABCA")
    content = client.get(f"/phases/{phase.pk}/leaderboard.csv").getvalue().decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(content))
    assert (row["rank"], row["team"], row["accuracy"]) == ("1", f"'{name}", "0.75")
    assert row["signature"] == phase.active_setup.signature


def test_pages_are_markdown_without_scripts(challenge, client):
    challenge.pages.create(slug="a", title="A", body="**bold** <script>alert(1)</script> <a href='javascript:x'>y</a>")
    text = client.get("/challenges/cup/").text
    assert "<strong>bold</strong>" in text
    assert "alert(1)" not in text
    assert "javascript:" not in text


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("mean_rank", [("Team rival", 1, 1.5), ("Team owner", 2, 1.75), ("Team partial", 3, 2.5)]),
        ("weighted_mean", [("Team rival", 1, 0.8125), ("Team owner", 2, 0.625)]),
    ],
)
def test_overall_ranking_weighs_boards_and_hides_with_them(challenge, phase, owner, rival, client, rule, expected):
    change(challenge, overall=rule)
    change(phase, overall_weight=1)
    second = make_phase(challenge, track="two", overall_weight=3)
    for user, on_first, on_second in ((owner, "ABCD", "ABAA"), (rival, "AAAA", "ABCD")):
        scored(user, phase, on_first)
        scored(user, second, on_second)
    scored(member("partial", challenge), phase, "ABCD")
    table = client.get("/challenges/cup/results/").context["tables"][0]
    assert [(line.name, line.cells[0].rank, line.cells[0].value) for line in table.lines] == expected
    edit(second, feedback="none")
    assert "Overall ranking" not in client.get("/challenges/cup/results/").text


def test_each_track_has_an_overall_ranking_of_its_own_phases(challenge, phase, owner, rival, client):
    phases = [phase, make_phase(challenge, slug="test"), make_phase(challenge, track="two")]
    for each, weight, winner, loser in zip(
        phases, (3, 1, 9), (owner, rival, rival), (rival, owner, owner), strict=True
    ):
        change(each, overall_weight=weight)
        scored(winner, each, "ABCD")
        scored(loser, each, "AAAA")
    edit(challenge, overall="mean_rank")
    edit(phase.task.track, overall="mean_rank")
    whole, track = client.get("/challenges/cup/results/").context["tables"][:2]
    assert whole.lines[0].name == "Team rival"
    assert [(line.name, line.cells[0].value) for line in track.lines] == [("Team owner", 1.25), ("Team rival", 1.75)]
    assert b"1.25" in client.get("/challenges/cup/results/overall-one.csv").getvalue()
