import re
from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.core.errors import NotAllowed, OverLimit
from speechboard.submissions.contest.choices import choose
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.uploads import quota
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.registration import team_of
from tests.site.admin_form import AdminForm
from tests.site.cast import ENOUGH_TO_SPLIT, answers, change, describe, edit, file, make_phase, scored

HOUR = timedelta(hours=1)


def board(client, phase, part="items"):
    rows = client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()[part]
    return [(row["rank"], row["role"], row["metrics"]["accuracy"]) for row in rows]


def test_draft_is_for_its_organizers_alone(challenge, phase, organizer, stranger, visit):
    edit(challenge, is_draft=True)
    for url in ("/challenges/cup/", f"/phases/{phase.pk}/", f"/api/v1/phases/{phase.pk}/leaderboard"):
        assert [visit(viewer).get(url).status_code for viewer in (organizer, None, stranger)] == [200, 404, 404]
    assert visit(stranger).get("/api/v1/phases").json()["items"] == []


def test_baseline_is_marked_takes_no_rank_and_needs_no_open_phase(phase, organizer, owner, client):
    scored(owner, phase, "AAAA")
    change(phase, closes_at=timezone.now(), total_quota=0)
    scored(organizer, phase, "ABCD", system_name="Oracle")
    assert board(client, phase) == [(None, "baseline", 1.0), (1, "counted", 0.25)]
    assert "Baseline" in client.get(phase.get_absolute_url()).text


def test_primary_counts_contrastive_stands_beside_it_and_both_lock(phase, owner, client, visit):
    best, middle, worst = (scored(owner, phase, letters) for letters in ("ABCD", "ABAA", "AAAA"))
    choose(worst, "primary")
    choose(middle, "primary")
    choose(best, "contrastive")
    assert board(client, phase) == [(None, "contrastive", 1.0), (1, "counted", 0.5)]
    assert "This one counts" in visit(owner).get(middle.get_absolute_url()).text
    change(phase, closes_at=timezone.now())
    assert "locked" in visit(owner).post(f"/submissions/{best.pk}/choose", {"role": "primary"}, follow=True).text
    assert board(client, phase)[1] == (1, "counted", 0.5)


def test_late_submissions_stand_apart(challenge, organizer, owner, client):
    phase = make_phase(challenge, feedback="none", takes_late=True, total_quota=1)
    scored(owner, phase, "AAAA")
    reveal_now(organizer, phase)
    phase.refresh_from_db()
    scored(owner, phase, "ABCD")
    assert (board(client, phase), board(client, phase, "late")) == ([(1, "counted", 0.25)], [(None, "late", 1.0)])


def test_final_rank_needs_a_description(challenge, phase, owner, rival, visit, client):
    change(challenge, requires_description=True)
    scored(owner, phase, "ABCD")
    scored(rival, phase, "AAAA")
    describe(visit(rival))
    edit(phase, reveal_at=timezone.now())
    assert "Choose a PDF" in describe(visit(owner), "PK", follow=True).text
    assert board(client, phase) == [(None, "undescribed", 1.0), (1, "counted", 0.25)]


def test_disqualification_needs_a_reason_which_the_team_reads(challenge, phase, owner, organizer, visit, client):
    scored(owner, phase, "ABCD")
    assert board(client, phase)
    form = AdminForm(organizer, team_of(owner, challenge))
    assert "Tell the team why" in form.save(status="disqualified").text
    form.save(reason="Trained on the test set.")
    assert board(client, phase) == []
    assert "Trained on the test set." in visit(owner).get("/challenges/cup/team/").text


def test_same_file_twice_in_a_row_counts_once(phase, owner):
    change(phase, total_quota=3)
    first = submit(owner, phase, answers("AAAA"))
    assert submit(owner, phase, answers("AAAA")) == first
    submit(owner, phase, answers("BBBB"))
    assert submit(owner, phase, answers("AAAA")) != first


def test_checks_and_rejections_have_limits_of_their_own(phase, owner, monkeypatch):
    monkeypatch.setattr(quota, "FREE_UPLOADS_AN_HOUR", 2)
    for content, details, kind in ((answers("A"), {"check_only": True}, "checks"), (file("junk"), {}, "rejected")):
        for _ in range(2):
            scored(owner, phase, content, **details)
        with pytest.raises(OverLimit, match=kind):
            submit(owner, phase, content, **details)


def test_allowance_gives_one_team_more_time_and_submissions(challenge, phase, owner, rival, organizer):
    change(phase, daily_quota=1, closes_at=timezone.now() - HOUR)
    team_of(owner, challenge).allowances.create(phase=phase, extra_submissions=1, closes_at=timezone.now() + HOUR)
    with pytest.raises(NotAllowed):
        submit(rival, phase, answers("A"))
    assert [submit(owner, phase, answers(letter)).is_extra for letter in "AB"] == [False, True]
    with pytest.raises(OverLimit):
        submit(owner, phase, answers("C"))
    reveal_now(organizer, phase, ending=phase.allowances.values_list("team", flat=True))
    with pytest.raises(NotAllowed):
        submit(owner, phase, answers("C"))


def test_organizer_is_warned_of_scores_without_a_private_subset(challenge, organizer, visit):
    probed = make_phase(challenge, feedback="scores")
    safe = make_phase(
        challenge, slug="safe", reference=file(ENOUGH_TO_SPLIT), feedback="scores", setup={"private_share": 0.5}
    )
    pages = [visit(organizer).get(f"/admin/challenges/phase/{phase.pk}/change/").text for phase in (probed, safe)]
    assert ["can probe" in page for page in pages] == [True, False]
    assert len(safe.active_setup.private_groups) == 5


@pytest.mark.parametrize(
    ("groups", "problem"), [(["q9"], "not a group"), (["q1", "q2", "q3", "q4"], "cannot be computed")]
)
def test_split_that_cannot_rank_is_refused(challenge, groups, problem):
    phase = make_phase(challenge, feedback="scores", setup={"private_groups": groups})
    assert phase.active_setup is None
    assert problem in phase.setups.get().findings[0]["message"]


def test_private_subset_stays_hidden_at_full_feedback(challenge, owner, organizer, client, visit):
    phase = make_phase(challenge, setup={"private_groups": ["q3", "q4"]})
    submission = scored(owner, phase, "ABAA")
    report = f"/submissions/{submission.pk}/report/"
    private_item = re.compile(r"\bq3\b")  # a whole word, as a CSRF token may hold these letters
    assert board(client, phase) == [(1, "counted", 1.0)]
    assert not private_item.search(visit(owner).get(report).text)
    reveal_now(organizer, phase)
    assert board(client, phase) == [(1, "counted", 0.0)]
    assert not private_item.search(visit(owner).get(report).text)
    edit(phase, items_released=True)
    assert private_item.search(visit(owner).get(report).text)


def test_latest_goes_by_the_time_of_receipt(phase, owner, client):
    change(phase, counting="latest")
    scored(owner, phase, "AAAA")
    scored(owner, phase, "ABCD", received_at=timezone.now() - HOUR)
    assert board(client, phase) == [(1, "counted", 0.25)]
