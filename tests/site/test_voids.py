import pytest

from speechboard.core.errors import NotAllowed, Refused
from speechboard.submissions.contest.choices import choose
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.contest.voiding import undo_void, void_entry, void_submission
from speechboard.submissions.models import Void
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.models import Mail
from speechboard.teams.registration import team_of
from tests.site.cast import answers, board_rows, change, export, failed, make_phase, scored


def accuracies(client, phase):
    return [row["metrics"]["accuracy"] for row in board_rows(client, phase)]


def test_next_submission_counts_until_the_void_is_undone(challenge, phase, owner, organizer, visit, client):
    scored(owner, phase, "ABAA")
    choose(best := scored(owner, phase, "ABCD"), "primary")
    url, admin = f"/admin/teams/team/{best.team_id}/voids/", visit(organizer)
    assert admin.post(url, {"what": f"submission {best.pk}", "reason": " "}).status_code == 200
    assert accuracies(client, phase) == [1]
    admin.post(url, {"what": f"submission {best.pk}", "reason": "Used the test labels."})
    assert accuracies(client, phase) == [0.5]
    for page in (best.get_absolute_url(), "/challenges/cup/team/", f"/api/v1/submissions/{best.pk}"):
        assert "Used the test labels." in visit(owner).get(page).text
    assert {row["role"] for row in export(admin, challenge, "scores.csv")} == {"void", "counted"}
    with pytest.raises(Refused, match="is void"):
        choose(best, "primary")
    admin.post(url, {"undo": Void.objects.get().pk})
    assert accuracies(client, phase) == [1]


def test_void_entry_covers_the_phases_of_one_task(challenge, phase, owner, organizer, client):
    phases = [phase, make_phase(challenge, slug="test"), make_phase(challenge, track="two")]
    for each in phases:
        scored(owner, each, "ABCD")
    void_entry(organizer, team_of(owner, challenge), phase.task, "Copied.")
    assert [accuracies(client, each) for each in phases] == [[], [], [1]]
    with pytest.raises(NotAllowed, match="Copied"):
        submit(owner, phase, answers("AAAA"))
    undo_void(organizer, Void.objects.get())
    assert [accuracies(client, each) for each in phases] == [[1], [1], [1]]


def test_second_click_tells_the_team_nothing_more(phase, owner, organizer, settings):
    sent = scored(owner, phase, "ABCD")
    settings.SENDS_MAIL = True
    for _ in range(2):
        void_submission(organizer, sent, "Copied.")
    void = Void.objects.get()
    for _ in range(2):
        undo_void(organizer, void)
    assert Mail.objects.filter(recipient=owner.email).count() == 2


def test_quota_stays_used(phase, owner, organizer, visit):
    change(phase, total_quota=2)
    void_submission(organizer, scored(owner, phase, "ABCD"), "Copied.")
    assert visit(owner).get("/api/v1/phases").json()["items"][0]["remaining"] == 1


def test_void_submission_does_not_hold_up_the_results(phase, owner, organizer, client):
    broken = failed(owner, phase, "ABCD")
    reveal_now(organizer, phase)
    url = f"/api/v1/phases/{phase.pk}/leaderboard"
    assert not client.get(url).json()["final"]
    void_submission(organizer, broken, "Not wanted.")
    assert client.get(url).json()["final"]


def test_void_score_leaves_the_chart_of_progress(phase, owner, organizer, client):
    scored(owner, phase, "AAAA")
    void_submission(organizer, scored(owner, phase, "ABCA"), "Copied.")
    page = client.get(phase.get_absolute_url()).text
    assert ("25.00" in page, "75.00" in page) == (True, False)
