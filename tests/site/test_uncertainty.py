from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.site.cast import edit, file, make_phase, member, scored

SIZE = 60


def right(count):
    return "A" * count + "B" * (SIZE - count)


@pytest.fixture
def large(challenge):
    return make_phase(challenge, reference=file("id,answer\n" + "".join(f"q{n + 1},A\n" for n in range(SIZE))))


def test_close_teams_share_a_range_and_a_distant_one_does_not(challenge, large, owner, rival, client):
    scored(owner, large, right(50))
    scored(rival, large, right(49)[::-1])
    scored(member("far", challenge), large, right(10))
    rows = client.get(f"/api/v1/phases/{large.pk}/leaderboard").json()["items"]
    assert [row["rank_range"] for row in rows] == [[1, 2], [1, 2], [3, 3]]
    assert all(row["interval"][0] < row["metrics"]["accuracy"] < row["interval"][1] for row in rows)
    assert client.get(large.get_absolute_url()).text.count('<td class="interval">') == 3


def test_small_test_set_is_too_few_to_tell(phase, owner, rival, client):
    scored(owner, phase, "ABCD")
    scored(rival, phase, "BCDA")
    row = client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()["items"][0]
    assert (row["interval"], row["rank_range"]) == (None, None)
    for url in (phase.get_absolute_url(), f"/phases/{phase.pk}/compare/"):
        assert "Too few to tell" in client.get(url, follow=True).text


def test_comparison_takes_board_rows_and_own_submissions_only(large, owner, rival, visit):
    weak, strong, rivals = (
        scored(owner, large, right(10)),
        scored(owner, large, right(50)),
        scored(rival, large, right(49)),
    )
    url = f"/phases/{large.pk}/compare/"
    page = visit(owner).get(url, {"first": weak.pk, "second": strong.pk})
    contrast = page.context["contrasts"][0]
    assert (contrast.difference, contrast.winner) == (pytest.approx(-40 / SIZE), 1)
    assert contrast.test.p_value < 0.01

    page = visit(rival).get(url, {"first": weak.pk, "second": rivals.pk})
    assert ("no longer on the board" in page.text, "contrasts" in page.context) == (True, False)
    assert "No clear winner" in visit(rival).get(url, {"first": strong.pk, "second": rivals.pk}).text


def test_queries_do_not_grow_with_teams_and_a_new_score_shows_at_once(challenge, large, client):
    counts = []
    for number in range(1, 5):
        scored(member(f"t{number}", challenge), large, right(number))
        with CaptureQueriesContext(connection) as queries:
            assert f"Team t{number}" in client.get(large.get_absolute_url()).text
        counts.append(len(queries))
    assert counts[1] == counts[-1]
    with CaptureQueriesContext(connection) as queries:
        etag = client.get(large.get_absolute_url())["ETag"]
    assert len(queries) == 1
    assert client.get(large.get_absolute_url(), headers={"If-None-Match": etag}).status_code == 304


def test_cached_board_follows_a_reveal_by_the_clock_and_its_etag_hides_scores(large, owner, client, monkeypatch):
    edit(large, feedback="none")
    scored(owner, large, right(30))
    etag = client.get(large.get_absolute_url())["ETag"]
    scored(owner, large, right(45))
    assert client.get(large.get_absolute_url())["ETag"] == etag

    edit(large, reveal_at=timezone.now() + timedelta(hours=1))
    assert "75.00" not in client.get(large.get_absolute_url()).text
    monkeypatch.setattr(timezone, "now", lambda: large.reveal_at)
    assert "75.00" in client.get(large.get_absolute_url()).text
