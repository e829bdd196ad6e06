"""Which of a team's submissions counts, and what the team is told of that."""

from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.core.errors import Refused
from speechboard.core.jobs import Status
from speechboard.submissions.contest.choices import cancel, choose
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.evaluations.retrying import retry
from speechboard.submissions.uploads.quota import quota_of
from speechboard.submissions.uploads.submitting import submit
from tests.site.cast import answers, change, claim, drain, file, make_phase, scored


@pytest.fixture
def phase(challenge):
    return make_phase(challenge, counting="latest")


@pytest.fixture
def counted(phase, client):
    def systems():
        return [
            row["system"] for row in client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()["items"] if row["rank"]
        ]

    return systems


@pytest.fixture
def team_page(owner, visit):
    return lambda: visit(owner).get("/challenges/cup/team/").text


@pytest.mark.parametrize("is_primary", [True, False])
def test_queued_upload_cannot_be_taken_back_after_the_deadline(phase, owner, organizer, visit, counted, is_primary):
    scored(owner, phase, "ABCD", system_name="early")
    queued = submit(owner, phase, answers("AAAA"), "queued")
    if is_primary:
        choose(queued, "primary")
    reveal_now(organizer, phase)
    page = visit(owner).post(f"/submissions/{queued.pk}/cancel", follow=True).text
    assert ("can no longer be taken back" in page, "Cancel this submission" in page) == (True, False)
    drain()
    assert counted() == ["queued"]


def test_after_the_deadline_a_check_can_be_cancelled_and_an_organizer_cancels_on_record(phase, owner, organizer):
    check, queued = submit(owner, phase, answers("A"), check_only=True), submit(owner, phase, answers("B"))
    change(phase, closes_at=timezone.now())
    cancel(check)
    cancel(queued, organizer)
    assert [each.evaluation.status for each in (check, queued)] == ["cancelled"] * 2
    assert f"Cancelled submission {queued.pk}" in phase.challenge.audit_entries.first().action
    with pytest.raises(Refused, match="nothing to cancel"):
        cancel(queued, organizer)


@pytest.mark.parametrize("end", ["rejected", "cancelled"])
def test_earlier_primary_returns_when_the_new_one_gets_no_score(phase, owner, counted, team_page, end):
    choose(scored(owner, phase, "ABCD", system_name="chosen"), "primary")
    scored(owner, phase, "AAAA", system_name="latest")
    waiting = submit(owner, phase, file("junk"), "waiting")
    choose(waiting, "primary")
    assert counted() == ["chosen"]
    assert "will count once it is scored" in team_page()
    if end == "cancelled":
        cancel(waiting)
    drain()
    assert (waiting.evaluation.status, counted()) == (end, ["chosen"])
    assert "counts, as your primary" in team_page()
    assert team_page().count(">Primary<") == 1


def test_team_that_drops_its_primary_does_not_get_an_earlier_one(phase, owner, counted, team_page):
    first, second, _ = (scored(owner, phase, letters, system_name=letters) for letters in ("A", "B", "C"))
    for each in (second, first, second):
        choose(each, "primary")
        assert counted() == [each.system_name]
    choose(second, "")
    assert counted() == ["C"]
    assert "counts, as your latest" in team_page()


def test_lone_contrastive_submission_says_why_it_is_ranked(phase, owner, visit, team_page):
    lone = scored(owner, phase, "ABCD")
    choose(lone, "contrastive")
    page = visit(owner).get(lone.get_absolute_url()).text
    assert ("This one counts" in page, "no other scored submission" in page) == (False, True)
    assert "for want of another" in team_page()


def test_name_and_notes_are_edited_by_the_team_alone(phase, owner, rival, organizer, visit, counted):
    url = f"/submissions/{scored(owner, phase, 'ABCD', system_name='Typo').pk}/describe"
    assert counted() == ["Typo"]
    assert [visit(other).post(url, {"system_name": "Theirs"}).status_code for other in (rival, organizer)] == [404, 404]
    assert "at most 80" in visit(owner).post(url, {"system_name": "x" * 81}, follow=True).text
    assert (
        "Two passes"
        in visit(owner).post(url, {"system_name": "Cascade", "description": "Two passes"}, follow=True).text
    )
    assert counted() == ["Cascade"]


def test_same_file_under_a_corrected_name_renames_it_at_no_cost(phase, owner, counted):
    change(phase, total_quota=1)
    first = scored(owner, phase, "ABCD", system_name="Typo", description="Notes")
    assert counted() == ["Typo"]
    again = scored(owner, phase, "ABCD", system_name="Cascade")
    assert (again, again.description, counted()) == (first, "Notes", ["Cascade"])


def test_check_links_to_its_submission_and_makes_no_second_one(phase, owner, visit):
    check, client = scored(owner, phase, "ABCD", check_only=True), visit(owner)
    made = client.post(f"/submissions/{check.pk}/score").url
    scored(owner, phase, "AAAA")
    assert client.post(f"/submissions/{check.pk}/score").url == made
    assert f'href="{made}"' in client.get(check.get_absolute_url()).text


@pytest.mark.parametrize(
    ("limits", "left_today", "resets"),
    [
        ({"daily_quota": 1, "total_quota": 2}, 0, True),
        ({"daily_quota": 5, "total_quota": 1}, 0, False),
        ({"daily_quota": 5, "total_quota": 3}, 2, True),
    ],
)
def test_daily_reset_is_promised_only_if_it_brings_more(phase, owner, visit, limits, left_today, resets):
    change(phase, **limits)
    scored(owner, phase, "ABCD")
    page = visit(owner).get(f"/phases/{phase.pk}/submit/").text
    assert (f"{left_today} of {phase.daily_quota} left today" in page, "quota resets" in page) == (True, resets)


def test_no_reset_is_promised_after_the_deadline(phase, owner):
    team, now = scored(owner, phase, "ABCD").team, timezone.now()
    change(phase, daily_quota=1, closes_at=now + timedelta(microseconds=1))
    assert "gets no more before its deadline" in quota_of(team, phase, now).refusal


def test_signed_out_browser_is_told_to_sign_in(client):
    answer = client.post("/api/v1/uploads", headers={"Tus-Resumable": "1.0.0", "X-CSRFToken": "stale"})
    assert (answer.status_code, answer.json()["detail"][:19]) == (401, "You are signed out.")


@pytest.mark.parametrize(("has_sent_another", "winner"), [(True, "another"), (False, "primary")])
def test_retried_primary_counts_unless_the_team_has_gone_on(phase, owner, organizer, counted, has_sent_another, winner):
    primary = submit(owner, phase, answers("ABCD"), "primary")
    choose(primary, "primary")
    running = claim("check")
    scored(owner, phase, "BBBB", system_name="before the failure")
    running.move(Status.FAILED)
    if has_sent_another:
        scored(owner, phase, "AAAA", system_name="another")
    retry(organizer, primary.evaluation)
    drain()
    assert counted() == [winner]
