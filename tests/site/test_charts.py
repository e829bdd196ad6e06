import re
from datetime import UTC, datetime, timedelta

import pytest
from bs4 import BeautifulSoup
from django.contrib.auth.models import AnonymousUser
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from speechboard.http.loading import load_phase
from speechboard.results.boards.board import build_board
from speechboard.results.charts.inline import plot
from speechboard.results.charts.progress import Point, Timeline, best_over_time
from speechboard.results.visibility import access
from speechboard_scoring.statistics.metrics import Metric, mean
from tests.site.cast import change, edit, make_phase, scored

SPLIT = {"private_groups": ["q3", "q4"]}


def public_records(phase):
    allowed = access(AnonymousUser(), load_phase(AnonymousUser(), phase.pk))
    timeline = best_over_time(allowed, build_board(allowed))
    return timeline and [(point.label, point.value) for point in timeline.records]


def dots(client, url, kind):
    page = BeautifulSoup(client.get(url).text, "html.parser")
    return [re.search(r": ([\d.]+),", dot.text)[1] for dot in page.select(f"circle.timeline-{kind}")]


def test_the_board_charts_each_record(phase, owner, rival, client):
    for user, letters in ((owner, "ABAA"), (rival, "AAAA"), (rival, "ABBB"), (rival, "ABCA"), (owner, "ABCD")):
        scored(user, phase, letters)
    assert public_records(phase) == [("Team owner", 0.5), ("Team rival", 0.75), ("Team owner", 1)]
    assert dots(client, phase.get_absolute_url(), "record") == ["50.00", "75.00", "100.00"]


def test_baselines_late_submissions_and_disqualified_teams_set_no_record(challenge, owner, rival, organizer):
    phase = make_phase(challenge, takes_late=True)
    scored(owner, phase, "AAAA")
    scored(organizer, phase, "ABAA")
    change(scored(rival, phase, "ABCA").team, status="disqualified")
    edit(phase, reveal_at=timezone.now())
    assert scored(owner, phase, "ABCD").is_late
    assert public_records(phase) == [("Team owner", 0.25)]


def test_records_of_an_anonymous_challenge_go_by_alias(challenge, phase, owner):
    team = scored(owner, phase, "AAAA").team
    edit(challenge, anonymous=True)
    assert public_records(phase) == [(team.alias, 0.25)]


@pytest.mark.parametrize(("feedback", "before"), [("scores", [("Team owner", 0), ("Team owner", 1)]), ("none", None)])
def test_a_reveal_gives_out_only_the_counted_private_scores(challenge, owner, feedback, before):
    phase = make_phase(challenge, feedback=feedback, setup=SPLIT)
    scored(owner, phase, "DDCD")
    scored(owner, phase, "ABCA")
    assert public_records(phase) == before
    edit(phase, reveal_at=timezone.now())
    assert public_records(phase) == [("Team owner", 0.5)]


def test_records_take_four_queries(phase, owner, rival, django_assert_num_queries):
    for user, letters in ((owner, "AAAA"), (rival, "ABAA"), (owner, "ABCA")):
        scored(user, phase, letters)
    allowed = access(AnonymousUser(), load_phase(AnonymousUser(), phase.pk))
    board = build_board(allowed)
    with django_assert_num_queries(4):
        assert len(best_over_time(allowed, board).records) == 3


@pytest.mark.parametrize(("feedback", "best", "other"), [("scores", ["50.00", "100.00"], ["0.00"]), ("none", [], [])])
def test_a_team_sees_its_own_progress_as_far_as_feedback_allows(challenge, owner, rival, visit, feedback, best, other):
    phase = make_phase(challenge, feedback=feedback, setup=SPLIT)
    for user, letters in ((rival, "ABCD"), (owner, "AACD"), (owner, "DDCD"), (owner, "ABAA")):
        scored(user, phase, letters)
    url = f"/phases/{phase.pk}/submit/"
    assert (dots(visit(owner), url, "record"), dots(visit(owner), url, "other")) == (best, other)


@given(st.lists(st.tuples(st.integers(0, 10**9), st.floats(-1000, 1000)), min_size=1), st.booleans())
def test_every_dot_lies_within_labelled_axes(scores, percent):
    start = datetime(2026, 1, 1, tzinfo=UTC)
    points = [Point(start + timedelta(seconds=seconds), value, "") for seconds, value in sorted(scores)]
    drawn = plot(Timeline(Metric("m", "M", "", mean("m"), percent=percent), points, [], points[-1].moment, UTC))
    assert all(0 <= float(at[:-1]) <= 100 for _, dots in drawn.dots for dot in dots for at in (dot.x, dot.y))
    assert 2 <= len({text for _, text in drawn.y_ticks}) == len(drawn.y_ticks) <= 7
    assert 1 <= len(drawn.x_ticks) <= 5


@pytest.mark.parametrize(("extension", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_chart_files_name_their_setup_and_take_no_name_for_maths(phase, owner, client, extension, start):
    submission = scored(owner, phase, "ABCA")
    submission.evaluations.update(slices={"all": {r"$\bad$": {"accuracy": 0.25}}})
    change(submission.team, name=r"$\nothing{$ --> <b>")
    for chart in ("ranking", "progress", "heat"):
        content = client.get(f"/phases/{phase.pk}/charts/{chart}.{extension}").getvalue()
        assert content.startswith(start)
        assert phase.active_setup.reference_sha256.encode() in content
        assert extension != "svg" or phase.active_setup.signature in BeautifulSoup(content, "xml").text


def test_hidden_scores_have_no_chart_but_for_organizers(challenge, owner, organizer, visit):
    phase = make_phase(challenge, feedback="none")
    scored(owner, phase, "ABCA")
    url = f"/phases/{phase.pk}/charts/ranking.svg?view=organizer"
    assert (visit(owner).get(url).status_code, visit(organizer).get(url).status_code) == (404, 200)
