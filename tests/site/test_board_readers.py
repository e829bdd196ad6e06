"""Boards for participants only, boards in other sites' frames, and API reads from other origins."""

import pytest
from django.test import Client

from speechboard.challenges.terms import set_terms
from speechboard.teams.registration import team_of
from speechboard.web.archive import archive_files
from tests.site.admin_form import AdminForm
from tests.site.cast import change, edit, member, scored

ALLOW = "Access-Control-Allow-Origin"


def board_urls(phase):
    ends = ("", "compare/", "leaderboard.csv", "charts/ranking.svg")
    tables = (
        "/challenges/cup/results/",
        "/challenges/cup/results/overall.csv",
        f"/challenges/cup/results/slu-dev-{phase.pk}.csv",
    )
    return [
        *(f"/phases/{phase.pk}/{end}" for end in ends),
        f"/api/v1/phases/{phase.pk}/leaderboard",
        *tables,
        "/",
        "/challenges/cup/",
    ]


def showing(client, phase):
    return [url for url in board_urls(phase) if b"Team owner" in client.get(url, follow=True).getvalue()]


def test_a_board_for_participants_shows_nobody_else_a_row(challenge, phase, organizer, owner, rival, stranger, visit):
    change(challenge, overall="mean_rank")
    change(phase, overall_weight=1)
    scored(owner, phase, "ABCA")
    scored(rival, phase, "DDDD")
    change(team_of(waiting := member("waiting", challenge), challenge), status="pending")
    everywhere = showing(visit(), phase)
    assert len(everywhere) >= len(board_urls(phase)) - 1  # A chart may draw its letters as shapes.
    edit(phase, participants_only=True)

    assert [showing(visit(user), phase) for user in (organizer, rival)] == [everywhere] * 2
    assert [showing(visit(user), phase) for user in (None, stranger, waiting)] == [[]] * 3
    assert [visit().get(url).status_code for url in board_urls(phase)[:5]] == [403, 404, 404, 404, 403]
    assert "Sign in" in visit().get(phase.get_absolute_url()).text
    assert visit(rival).get(f"/phases/{phase.pk}/embed").status_code == 404
    assert not any(b"Team owner" in content for _, content in archive_files(challenge))
    set_terms(challenge, "New terms")
    assert showing(visit(rival), phase) == []
    assert "Everyone can see this board." in AdminForm(organizer, phase).save(participants_only=False).text


def test_an_embedded_board_is_a_visitors_whoever_looks(challenge, phase, organizer, owner, visit):
    change(phase, feedback="none")
    change(challenge, anonymous=True)
    scored(owner, phase, "ABCA")
    url = f"/phases/{phase.pk}/embed?view=organizer"
    visit(organizer).get(f"{phase.get_absolute_url()}?view=organizer")

    (page,) = {visit(user).get(url).text for user in (organizer, owner, None)}
    assert team_of(owner, challenge).alias in page and "Scores are hidden" in page
    assert not any(text in page for text in ("Team owner", "75.00", "<form", "<script", "Sign in", "/submissions/"))
    edit(challenge, is_draft=True)
    assert [visit(user).get(url).status_code for user in (organizer, None)] == [404, 404]


def test_an_embedded_board_follows_new_scores_and_its_language(phase, owner, client):
    url = f"/phases/{phase.pk}/embed?lang=zh-hans"
    assert (
        'lang="zh-Hans"' in client.get(url).text
        and url in Client(headers={"Accept-Language": "zh-CN"}).get(phase.get_absolute_url()).text
    )
    scored(owner, phase, "ABCA")
    page = client.get(url)
    assert "75.00" in page.text and "准确率" in page.text and page["Content-Language"] == "zh-hans"
    again = client.get(url, headers={"If-None-Match": page["ETag"]})
    for response in (page, again):
        assert "X-Frame-Options" not in response and "frame-ancestors" not in response["Content-Security-Policy"]
    assert again.status_code == 304


@pytest.mark.parametrize("end", ["phases", "phases/{}/leaderboard", "phases/{}/example", "phases/0/leaderboard"])
def test_a_visitors_read_is_open_to_any_origin_and_ignores_cookies(phase, owner, organizer, visit, end):
    url, browser = f"/api/v1/{end.format(phase.pk)}", Client(headers={"Origin": "https://elsewhere.example"})
    change(phase, feedback="none", daily_quota=3)
    scored(owner, phase, "ABCA")
    browser.force_login(owner)

    response = browser.get(url)
    assert response[ALLOW] == "*" and "Access-Control-Allow-Credentials" not in response
    assert response.getvalue() == visit().get(url).getvalue()
    assert ALLOW not in visit(owner).get(url) and ALLOW not in browser.options(url)


def test_nothing_else_is_open_to_other_origins(phase, client):
    responses = [
        client.post(f"/api/v1/phases/{phase.pk}/submissions"),
        client.options("/api/v1/uploads"),
        client.get(phase.get_absolute_url()),
    ]
    assert not any(ALLOW in response for response in responses)
