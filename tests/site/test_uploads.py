import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from speechboard.core.errors import NotAllowed, OverLimit, Refused
from speechboard.submissions.contest.choices import cancel
from speechboard.submissions.models import Submission
from speechboard.submissions.uploads.quota import quota_of
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.registration import team_of
from tests.site.cast import answers, change, drain, file, scored


def remaining(user, phase):
    return quota_of(team_of(user, phase.challenge), phase, timezone.now()).remaining


def test_upload_is_stored_with_its_hash_and_scored(owner, phase):
    submission = scored(owner, phase, file("id,answer\nq1,A\n"))
    assert submission.sha256 == hashlib.sha256(b"id,answer\nq1,A\n").hexdigest()
    assert submission.evaluation.status == "scored"
    assert submission.evaluation.metrics == {"all": {"accuracy": 0.25}}


@pytest.mark.parametrize(
    "content", [b"", b"\x00\xff\xfe" * 50, b"PK\x03\x04broken", b"id,answer\nq9\x00\x1b,A\n", b"{"]
)
def test_malformed_file_is_rejected_with_findings_and_costs_nothing(owner, phase, visit, content):
    change(phase, total_quota=1)
    submission = scored(owner, phase, file(content))
    assert submission.evaluation.status == "rejected"
    assert submission.evaluation.findings[0]["severity"] == "error"
    assert remaining(owner, phase) == 1
    assert "cannot be scored" in visit(owner).get(submission.get_absolute_url()).text


@pytest.mark.parametrize("name", ["../../x.csv", "C:\\work\\x.csv", "结" * 200 + ".csv", ".x.csv", 'a"\r\nb.csv'])
def test_any_file_name_is_scored_and_can_be_downloaded(owner, phase, visit, name):
    submission = scored(owner, phase, file("id,answer\nq1,A\n", name))
    assert submission.evaluation.status == "scored"
    response = visit(owner).get(f"/submissions/{submission.pk}/file")
    assert response["Content-Disposition"].startswith("attachment")
    assert response.getvalue() == b"id,answer\nq1,A\n"


def test_check_only_is_free_unscored_and_works_without_quota(owner, phase):
    change(phase, total_quota=1)
    scored(owner, phase, "AAAA")
    evaluation = scored(owner, phase, "ABC", check_only=True).evaluation
    assert (evaluation.status, evaluation.metrics) == ("checked", {})
    assert "q4" in evaluation.findings[0]["message"]


def test_daily_quota_returns_the_next_day_and_total_quota_does_not(owner, phase):
    change(phase, daily_quota=1, total_quota=2)
    for letters, refusal in (("AAAA", "today's"), ("BBBB", "all its")):
        submit(owner, phase, answers(letters))
        with pytest.raises(OverLimit, match=refusal):
            submit(owner, phase, answers("CCCC"))
        Submission.objects.update(received_at=timezone.now() - timedelta(days=1))
    assert remaining(owner, phase) == 0


def test_cancelling_gives_the_slot_back_until_it_is_scored(owner, phase):
    change(phase, total_quota=1)
    cancel(submit(owner, phase, answers("AAAA")))
    assert remaining(owner, phase) == 1
    with pytest.raises(Refused):
        cancel(scored(owner, phase, "BBBB"))


@pytest.mark.parametrize(("field", "hours"), [("opens_at", 1), ("closes_at", -1), ("reveal_at", -1)])
def test_phase_outside_its_dates_takes_nothing(owner, phase, field, hours):
    change(phase, **{field: timezone.now() + timedelta(hours=hours)})
    with pytest.raises(NotAllowed, match="This phase"):
        submit(owner, phase, answers("ABCD"))
    assert not Submission.objects.exists()


def test_person_without_a_team_cannot_upload(stranger, phase):
    with pytest.raises(NotAllowed, match="team"):
        submit(stranger, phase, answers("ABCD"))


@pytest.mark.django_db(transaction=True)
def test_simultaneous_uploads_cannot_exceed_the_quota(owner, phase):
    change(phase, total_quota=3)
    start = Barrier(12)

    def upload(letter):
        with closing(connection):
            start.wait()
            try:
                return bool(submit(owner, phase, answers(letter * 4)))
            except OverLimit:
                return False

    with ThreadPoolExecutor(12) as pool:
        assert sum(pool.map(upload, "ABCDEFGHIJKL")) == Submission.objects.count() == 3


def test_form_works_without_scripts(owner, phase, visit):
    response = visit(owner).post(
        f"/phases/{phase.pk}/submit/", {"file": answers("ABCD"), "system_name": "<b>x"}, follow=True
    )
    assert "Place in the queue: 1" in response.text
    assert "&lt;b&gt;x" in response.text


def test_oversized_request_is_refused_before_it_is_read(owner, phase, visit):
    response = visit(owner).post(f"/api/v1/phases/{phase.pk}/submissions", CONTENT_LENGTH=str(9 << 30))
    assert response.status_code == 413
    assert "8 GiB" in response.json()["detail"]


def test_warnings_stand_above_the_scores_that_they_explain(phase, owner, visit):
    page = visit(owner).get(scored(owner, phase, "AB").get_absolute_url()).text
    assert page.index("Warning") < page.index("50.00")


def test_checked_file_is_submitted_without_sending_it_again(phase, owner, rival, organizer, visit):
    change(phase, total_quota=1)
    valid, other, broken = (scored(owner, phase, each, check_only=True) for each in ("ABCD", "AAAA", file("?")))
    for user, checked in ((rival, valid), (organizer, valid), (owner, broken)):
        visit(user).post(f"/submissions/{checked.pk}/score")
    assert not Submission.objects.filter(check_only=False).exists()
    for checked in (valid, valid, other):
        page = visit(owner).post(f"/submissions/{checked.pk}/score", follow=True)
    assert "used all its submissions" in page.text
    drain()
    made = Submission.objects.get(check_only=False)
    assert made.evaluation.metrics["all"]["accuracy"] == 1
    assert made.received_at > broken.received_at
