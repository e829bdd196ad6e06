import re

import pytest
from django.test import Client
from django.utils import timezone

from speechboard.accounts.models import ApiToken
from tests.site.cast import answers, change, drain, file, make_phase, scored


def test_example_can_be_uploaded_and_its_result_read(owner, phase, visit):
    change(phase, daily_quota=1)
    api = visit(owner)
    (listed,) = api.get("/api/v1/phases").json()["items"]
    expected = {"id": phase.pk, "challenge": "cup", "track": "one", "kind": "slu", "open": True, "remaining": 1}
    assert listed.items() >= expected.items()

    example = api.get(f"/api/v1/phases/{phase.pk}/example")
    assert 'filename="answers.csv"' in example["Content-Disposition"]
    url = f"/api/v1/phases/{phase.pk}/submissions"
    created = api.post(url, {"file": file(example.getvalue())})
    assert (created.status_code, created.json()["status"], created.json()["metrics"]) == (202, "received", None)
    drain()
    result = api.get(f"/api/v1/submissions/{created.json()['id']}").json()
    assert (result["status"], result["findings"], result["metrics"]) == ("scored", [], {"accuracy": 0.25})

    assert api.post(url, {"file": answers("ABCD")}).status_code == 429
    assert api.post(url, {"file": answers("ABCD"), "check_only": "true"}).status_code == 202


def test_submission_is_404_for_outsiders(owner, rival, stranger, organizer, phase, visit):
    pk = scored(owner, phase, "ABCD").pk
    for url in (f"/api/v1/submissions/{pk}", f"/submissions/{pk}/", f"/submissions/{pk}/file"):
        assert [visit(who).get(url).status_code for who in (owner, organizer, rival, stranger)] == [200, 200, 404, 404]


@pytest.mark.parametrize("fields", [{}, {"file": "text"}, {"system_name": "x" * 81}, {"system_name": "a\0b"}])
def test_bad_request_is_named_and_no_crash(owner, phase, visit, fields):
    upload = {"file": answers("A")} if "system_name" in fields else {}
    assert visit(owner).post(f"/api/v1/phases/{phase.pk}/submissions", upload | fields).status_code == 422


def test_token_is_shown_once_stored_hashed_and_can_be_revoked(owner, phase, client):
    client.force_login(owner)
    secret = re.search(r"sb_[\w-]+", client.post("/accounts/tokens/", {"name": "laptop"}).text)[0]
    assert secret not in client.get("/accounts/tokens/").text + str(ApiToken.objects.values().get())
    api = Client(headers={"Authorization": f"Bearer {secret}"})
    assert api.get("/api/v1/phases").status_code == 200
    client.post(f"/accounts/tokens/{ApiToken.objects.get().pk}/revoke")
    assert api.get("/api/v1/phases").status_code == 401


def test_browser_session_does_not_open_the_api(owner, phase, client):
    client.force_login(owner)
    assert client.post(f"/api/v1/phases/{phase.pk}/submissions", {"file": answers("A")}).status_code == 401


def test_huge_id_is_404(owner, visit):
    assert visit(owner).get(f"/api/v1/submissions/{10**30}").status_code == 404


def test_openapi_lists_the_routes_and_its_page_needs_no_cdn(client):
    assert "/api/v1/phases/{phase_id}/leaderboard" in client.get("/api/v1/openapi.json").json()["paths"]
    assert "https://" not in client.get("/api/v1/docs").text


def test_team_lists_its_submissions_and_chooses_its_primary(phase, owner, rival, organizer, visit):
    best, other = scored(owner, phase, "ABCD"), scored(owner, phase, "AAAA")
    scored(rival, phase, "BBBB")

    def listed():
        items = visit(owner).get(f"/api/v1/phases/{phase.pk}/submissions").json()["items"]
        return [(each["id"], each["counts"], each["role"]) for each in items]

    def mark(user, submission):
        url = f"/api/v1/submissions/{submission.pk}/role"
        return visit(user).put(url, {"role": "primary"}, "application/json").status_code

    assert listed() == [(other.pk, False, ""), (best.pk, True, "")]
    assert [mark(user, other) for user in (rival, organizer, owner)] == [404, 404, 200]
    change(phase, closes_at=timezone.now())
    assert (mark(owner, best), listed()) == (403, [(other.pk, True, "primary"), (best.pk, False, "")])


def test_only_organizers_list_teams_and_hidden_scores(challenge, owner, organizer, visit):
    scored(owner, make_phase(challenge, feedback="none", setup={"private_groups": ["q3", "q4"]}), "ABAA")
    teams, scores = (f"/api/v1/challenges/cup/{name}" for name in ("teams", "scores"))
    assert [visit(user).get(url).status_code for url in (teams, scores) for user in (None, owner)] == [401, 404] * 2
    (team,), (score,) = (visit(organizer).get(url).json()["items"] for url in (teams, scores))
    assert (team["name"], team["tracks"], team["members"][0]["email"]) == ("Team owner", ["one"], owner.email)
    assert (score["rank"], score["subset"], score["metrics"]["private"]["accuracy"]) == (1, "private", 0)
