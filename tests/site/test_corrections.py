import csv
import io
import zipfile

import pytest
from django.utils import timezone

from speechboard.challenges.setups import add_setup
from speechboard.core.errors import Refused
from speechboard.submissions.evaluations.rescoring import switch
from speechboard.submissions.evaluations.retrying import retry
from speechboard.submissions.models import Certification, Evaluation
from speechboard.submissions.uploads.quota import quota_of
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.models import Mail
from speechboard.teams.moderation import set_status
from speechboard.workers.runner import run_next
from speechboard_scoring.plugin import Unit
from speechboard_scoring.tasks.slu import Slu
from tests.site.cast import answers, change, drain, failed, file, make_phase, member, scored

CORRECTED = "id,answer\nq1,B\nq2,B\nq3,B\n"


def order(client, phase):
    return [row["team"] for row in client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()["items"]]


def test_correction_is_previewed_switched_to_and_switched_back(
    challenge, phase, owner, rival, organizer, visit, client
):
    change(phase, total_quota=2)
    scored(owner, phase, "ABC")
    scored(rival, phase, "BBB")
    doomed = scored(member("third", challenge), phase, file("id,answer\nq4,D\n"))
    setup = add_setup(phase, file(CORRECTED, "fixed.csv"), {})
    run_next("check")
    setup.refresh_from_db()
    with pytest.raises(Refused, match="not yet scored"):
        switch(organizer, setup)
    fresh = submit(owner, phase, answers("CCC"))
    assert fresh.evaluation.place_in_queue == 1
    drain()
    assert order(client, phase) == ["Team owner", "Team rival", "Team third"]

    url, admin = f"/admin/challenges/phase/{phase.pk}/setups/{{}}/", visit(organizer)
    preview = admin.get(url.format(2)).context
    moves = [(move.team, move.places_gained) for move in preview["moves"]]
    assert moves == [("Team rival", 1), ("Team owner", -1), ("Team third", None)]
    assert [each.submission for each in preview["losses"]] == [doomed]
    admin.post(url.format(2), {"switch": ""})
    assert order(client, phase) == ["Team rival", "Team owner"]
    assert quota_of(doomed.team, phase, timezone.now()).remaining == 1

    phase.refresh_from_db()
    scored(rival, phase, "ABC")
    admin.post(url.format(1), {"rescore": ""})
    drain()
    admin.post(url.format(1), {"switch": ""})
    rows = client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()["items"]
    assert [row["metrics"]["accuracy"] for row in rows] == [0.75, 0.75, 0.25]


def test_upload_in_flight_during_a_switch_reaches_the_new_board(phase, owner, rival, organizer, client):
    scored(rival, phase, "AAA")
    setup = add_setup(phase, file(CORRECTED, "fixed.csv"), {})
    drain()
    setup.refresh_from_db()
    submit(owner, phase, answers("BBB"))
    switch(organizer, setup)
    drain()
    assert order(client, phase) == ["Team owner", "Team rival"]


def test_certification_records_agreement_and_disagreement(challenge, owner, rival, organizer, visit, client):
    phase = make_phase(challenge, "tsa-asr", file("s 1 a 0 10 one two\n", "ref.stm"))
    scored(owner, phase, file("s 1 a 0 5 one\n", "hyp.stm"))
    dashboard, admin = f"/admin/challenges/challenge/{challenge.pk}/dashboard/", visit(organizer)
    admin.post(dashboard, {"action": f"certify {phase.pk}"})
    drain()
    assert "engine:meeteval" in Certification.objects.get(agrees=True).signature
    assert "Certified" in client.get(phase.get_absolute_url()).text

    tampered = scored(rival, phase, file("s 1 a 0 5 two\n", "hyp.stm")).evaluation
    change(tampered, metrics={"all": tampered.metrics["all"] | {"tcpwer": 0.1}})
    admin.post(dashboard, {"action": f"certify {phase.pk}"})
    drain()
    assert "the scores differ" in admin.get(dashboard).text
    assert "Certified" not in client.get(phase.get_absolute_url()).text


def test_dashboard_shows_failures_with_their_log_and_retries_them(
    challenge, phase, owner, organizer, visit, monkeypatch
):
    change(phase, total_quota=1)
    with monkeypatch.context() as broken:
        broken.setattr(Slu, "score", lambda *args: 1 / 0)
        submission = submit(owner, phase, answers("ABCD"))
        while run_next("check") or run_next("score"):
            Evaluation.objects.exclude(due_at=None).update(due_at=timezone.now())
    dashboard, admin = f"/admin/challenges/challenge/{challenge.pk}/dashboard/", visit(organizer)
    assert "ZeroDivisionError" in admin.get(dashboard).text
    admin.post(dashboard, {"action": "retry all"})
    assert admin.get(dashboard).context["queues"][0].waiting == 1
    drain()
    assert submission.evaluation.status == "scored"
    assert quota_of(submission.team, phase, timezone.now()).remaining == 0


def test_exports_are_complete_and_audited(challenge, phase, owner, rival, organizer, visit):
    scored(owner, phase, "AAAA")
    twins = [scored(user, phase, "ABCD") for user in (owner, rival)]
    base, admin = f"/admin/challenges/challenge/{challenge.pk}", visit(organizer)

    def rows(name):
        return list(csv.DictReader(io.StringIO(admin.get(f"{base}/export/{name}").getvalue().decode("utf-8-sig"))))

    assert [row["email"] for row in rows("teams.csv")] == [owner.email, rival.email]
    assert [(row["accuracy"], row["role"]) for row in rows("scores.csv")] == [("0.25", ""), *[("1.0", "counted")] * 2]
    with zipfile.ZipFile(io.BytesIO(admin.get(f"{base}/export/counted-files.zip").getvalue())) as archive:
        assert list(map(archive.read, archive.namelist())) == [answers("ABCD").read()] * 2
    admin.get(f"/submissions/{twins[0].pk}/file")
    log = admin.get("/admin/challenges/auditentry/").text
    assert "Downloaded scores.csv" in log
    assert f"Downloaded submission {twins[0].pk}" in log


def test_score_that_was_rolled_back_is_tried_again_and_not_announced(phase, owner, monkeypatch, settings):
    settings.SENDS_MAIL = True
    monkeypatch.setattr("speechboard.submissions.evaluations.rescoring.catch_up", lambda *args: 1 / 0)
    evaluation = scored(owner, phase, "ABCD").evaluation
    assert (evaluation.status, evaluation.lease, Mail.objects.count()) == ("queued", None, 0)


def test_retrying_scores_no_more_than_the_quota(challenge, phase, owner, organizer, visit):
    change(phase, total_quota=1)
    first, second = (failed(owner, phase, letters) for letters in ("AAAA", "BBBB"))
    dashboard, admin = f"/admin/challenges/challenge/{challenge.pk}/dashboard/", visit(organizer)
    assert f"{second} was not retried" in admin.post(dashboard, {"action": "retry all"}, follow=True).text
    drain()
    assert [each.evaluation.status for each in (first, second)] == ["scored", "failed"]

    first.team.allowances.create(phase=phase, extra_submissions=1)
    retry(organizer, second.evaluation)
    drain()
    assert (second.evaluation.status, quota_of(first.team, phase, timezone.now()).remaining) == ("scored", 0)


def test_a_download_leaves_the_cached_boards_alone(challenge, phase, organizer, visit):
    before = phase.revision
    for path in (f"challenge/{challenge.pk}/export/scores.csv", f"phase/{phase.pk}/setups/1/reference"):
        assert visit(organizer).get(f"/admin/challenges/{path}").getvalue()
    phase.refresh_from_db()
    assert (phase.revision, challenge.audit_entries.count()) == (before, 2)


def test_scores_export_has_the_final_rank_and_the_teams_status(challenge, owner, rival, organizer, visit):
    phase = make_phase(challenge, feedback="scores", setup={"private_groups": ["q3", "q4"]})
    set_status(organizer, scored(owner, phase, "ABCD").team, "disqualified", "Copied.")
    scored(rival, phase, "ABCA")
    content = visit(organizer).get(f"/admin/challenges/challenge/{challenge.pk}/export/scores.csv").getvalue()
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert [(row["team"], row["subset"], row["rank"]) for row in rows if row["rank"]] == [
        ("Team rival", "private", "1")
    ]
    assert {(row["team"], row["team_status"]) for row in rows} == {
        ("Team owner", "disqualified"),
        ("Team rival", "approved"),
    }


def test_limits_that_have_become_tighter_take_no_score_off_the_board(phase, owner, rival, monkeypatch):
    earlier = scored(owner, phase, "ABC")
    monkeypatch.setattr(Slu, "upload_limits", lambda *_: {Unit.BYTES: 10})
    assert scored(rival, phase, "ABC").evaluation.findings[0]["code"] == "upload-limit"
    setup = add_setup(phase, file(CORRECTED, "fixed.csv"), {})
    drain()
    assert earlier.evaluations.get(setup=setup).status == "scored"
