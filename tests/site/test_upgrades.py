"""A release corrects a scorer while phases are open."""

from importlib.metadata import version

import pytest
from django.utils import timezone

from speechboard.challenges.models import AuditEntry, Setup
from speechboard.challenges.setups import add_setup
from speechboard.core.errors import OverLimit
from speechboard.core.jobs import Status
from speechboard.operations.doctor import _scorers
from speechboard.results.reports.notifications import announce_reveals
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.evaluations.retrying import retry
from speechboard.submissions.models import Evaluation
from speechboard.submissions.uploads.submitting import submit
from speechboard.teams.models import Mail
from speechboard.workers.runner import run_next
from speechboard.workers.sweeper import follow_scorers
from speechboard_scoring.messages.findings import Unreadable
from speechboard_scoring.tasks.slu import Slu
from tests.site.cast import ENOUGH_TO_SPLIT, answers, change, claim, drain, file, make_phase, member, scored

SCORE = Slu.score
BEFORE = [("Team owner", 0.75), ("Team rival", 0.25)]
AFTER = [("Team rival", 0.75), ("Team owner", 0.25)]


@pytest.fixture(autouse=True)
def _first_version(monkeypatch):
    monkeypatch.setattr(Slu, "version", 1)


@pytest.fixture
def phase(challenge, _first_version):
    return make_phase(challenge)


@pytest.fixture
def release(monkeypatch):
    """Installs a scorer that turns every verdict round."""

    def score(*args):
        table = SCORE(*args)
        return table.assign(correct=1 - table["correct"])

    def install(version=2, moves_scores=True):
        monkeypatch.setattr(Slu, "version", version)
        monkeypatch.setattr(Slu, "score", score if moves_scores else SCORE)

    return install


@pytest.fixture
def running(phase, owner, rival, settings):
    scored(owner, phase, "ABCA")
    scored(rival, phase, "AAAA")
    settings.SENDS_MAIL = True
    return phase


def board(client, phase):
    rows = client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()["items"]
    return [(row["team"], row["metrics"]["accuracy"]) for row in rows]


def upgrade():
    follow_scorers()
    drain()


def step():
    return run_next("check") or run_next("score")


def test_board_switches_whole_and_by_itself(challenge, running, release, client):
    release()
    submit(member("third", challenge), running, answers("ABAA"))
    seen = [board(client, running)]
    while step():
        seen.append(board(client, running))
    switched = [AFTER[0], ("Team third", 0.5), AFTER[1]]
    assert (seen[0], seen[-1]) == (BEFORE, switched)
    assert all(rows in (BEFORE, switched) for rows in seen)
    assert client.get(f"/api/v1/phases/{running.pk}/leaderboard").json()["signature"] == "slu|v2"


def test_new_upload_gets_its_score_before_the_others_are_done(challenge, running, release, visit):
    release()
    third = member("third", challenge)
    submission = submit(third, running, answers("ABCD"))
    while submission.evaluation.status != "scored":
        step()
    page = visit(third).get(submission.get_absolute_url()).text
    assert "0.00" in page and "A corrected scorer gave these scores" in page
    assert "being scored again" in visit().get(running.get_absolute_url()).text
    assert board(visit(), running) == BEFORE


def test_organizers_are_told_once_what_moved(challenge, running, release, organizer, visit):
    release()
    upgrade()
    upgrade()
    entry, mail = AuditEntry.objects.get(actor="Speechboard"), Mail.objects.get()
    assert "Team rival: rank 2 → 1." in entry.action
    assert "of Team owner: Accuracy 75.00 → 25.00." in entry.action
    assert (mail.recipient, "2 submission(s)" in mail.body, "75.00" in mail.body) == (organizer.email, True, False)
    assert "See what changed" in visit(organizer).get(f"/admin/challenges/challenge/{challenge.pk}/dashboard/").text
    assert "75.00" in visit(organizer).get(f"/admin/challenges/phase/{running.pk}/setups/2/").text


def test_nobody_is_mailed_if_no_score_moved(running, release):
    release(moves_scores=False)
    upgrade()
    assert "No score differs" in AuditEntry.objects.get(actor="Speechboard").action
    assert not Mail.objects.exists()


def test_revealed_board_waits_for_preview_and_switch(running, release, organizer, owner, visit, client):
    change(running, takes_late=True)
    reveal_now(organizer, running)
    running.refresh_from_db()
    release()
    upgrade()
    assert scored(owner, running, "ABCD").evaluation.metrics == {"all": {"accuracy": 0.0}}
    upgrade()
    assert board(client, running) == BEFORE
    assert "until you switch" in Mail.objects.get(recipient=organizer.email).body
    url = f"/admin/challenges/phase/{running.pk}/setups/2/"
    assert [move.places_gained for move in visit(organizer).get(url).context["moves"]] == [1, -1]
    visit(organizer).post(url, {"switch": ""})
    assert board(client, running) == AFTER


def is_said_to_have_failed(client, phase):
    page = client.get(phase.get_absolute_url()).text
    has_failed = "scoring the submissions again has failed" in page
    assert ("are being scored again" in page) != has_failed
    return has_failed


def test_split_is_kept(challenge, owner, release):
    phase = make_phase(challenge, reference=file(ENOUGH_TO_SPLIT), feedback="scores", setup={"private_share": 0.5})
    private = phase.active_setup.private_groups
    release()
    upgrade()
    phase.refresh_from_db()
    assert (phase.active_setup.version, phase.active_setup.private_groups) == (2, private)


def test_upload_that_has_to_wait_keeps_its_slot(phase, owner, organizer, release, monkeypatch, visit):
    def refuse(*args):
        raise Unreadable("This release cannot read the reference.")

    change(phase, total_quota=1)
    release()
    with monkeypatch.context() as broken:
        broken.setattr(Slu, "read_reference", refuse)
        submission = submit(owner, phase, answers("AAAA"))
        for _ in range(5):
            upgrade()
            change(submission.evaluation, due_at=timezone.now())
    page = visit(owner).get(submission.get_absolute_url()).text
    assert ("keeps its quota slot" in page, "update of the scorer has failed" in page) == (True, True)
    assert is_said_to_have_failed(visit(), phase)
    with pytest.raises(OverLimit):
        submit(owner, phase, answers("BBBB"))
    assert [verdict for verdict, _ in _scorers()] == ["FAULT"]

    for _ in range(2):
        visit(organizer).post(f"/admin/challenges/phase/{phase.pk}/setups/1/", {"renew": ""})
    drain()
    assert (board(visit(), phase), Setup.objects.count()) == ([("Team owner", 0.75)], 3)


def test_upload_that_was_queued_before_the_release_is_scored_by_the_new_scorer(phase, owner, release, client):
    submit(owner, phase, answers("AAAA"))
    run_next("check")
    release()
    drain()
    assert board(client, phase) == [("Team owner", 0.75)]


def test_a_failed_rescore_holds_the_board_until_it_is_retried(running, release, organizer, client):
    release()
    follow_scorers()
    run_next("check")
    assert not is_said_to_have_failed(client, running)
    claim("check").move(Status.FAILED)
    upgrade()
    assert (board(client, running), is_said_to_have_failed(client, running)) == (BEFORE, True)
    assert "until you retry them" in Mail.objects.get().body
    retry(organizer, Evaluation.objects.get(status=Status.FAILED))
    run_next("check")
    assert not is_said_to_have_failed(client, running)
    drain()
    assert board(client, running) == AFTER


def test_organizers_are_reminded_of_a_reveal_that_waits_for_a_failed_upgrade(running, release, organizer):
    release()
    follow_scorers()
    claim("check").move(Status.FAILED)
    follow_scorers()
    reveal_now(organizer, running)
    announce_reveals()
    assert "could not be scored again" in Mail.objects.get(subject__contains="wait for you").body


def test_a_team_is_told_when_the_new_scorer_rejects_its_file(running, release, rival, monkeypatch, visit):
    check = Slu.check

    def stricter(self, files, inputs, options, findings):
        given = check(self, files, inputs, options, findings)
        if len(set(given.values())) == 1:
            findings.error("constant", "All answers are the same.")
        return given

    release(moves_scores=False)
    monkeypatch.setattr(Slu, "check", stricter)
    upgrade()
    assert board(visit(), running) == BEFORE[:1]
    assert "Team rival: rank 2 → none." in AuditEntry.objects.get(actor="Speechboard").action
    link = Mail.objects.get(recipient=rival.email).body.split()[-1]
    assert "was scored before" in visit(rival).get(link).text


def test_a_second_release_overtakes_the_first(challenge, running, release, client):
    release()
    third = submit(member("third", challenge), running, answers("ABAA"))
    while third.evaluation.status != "scored":
        step()
    release(version=3, moves_scores=False)
    upgrade()
    assert board(client, running) == [BEFORE[0], ("Team third", 0.5), BEFORE[1]]
    assert not Evaluation.objects.exclude(due_at=None).exists()


def test_going_back_to_the_old_release_loses_no_upload(challenge, running, release, client):
    release()
    third = submit(member("third", challenge), running, answers("ABAA"))
    while third.evaluation.status != "scored":
        step()
    release(version=1, moves_scores=False)
    upgrade()
    assert board(client, running) == [BEFORE[0], ("Team third", 0.5), BEFORE[1]]
    assert "being scored again" not in client.get(running.get_absolute_url()).text


def test_a_worker_with_an_older_release_leaves_the_upload_to_others(phase, owner, release):
    release()
    upgrade()
    release(version=1, moves_scores=False)
    evaluation = scored(owner, phase, "ABCD").evaluation
    assert (evaluation.status, evaluation.attempts, Setup.objects.count()) == ("received", 0, 2)


def test_a_changed_prompt_is_an_upgrade_though_the_version_is_not_raised(challenge, monkeypatch):
    monkeypatch.setattr(Slu, "signature_parts", lambda *_: {"prompts": "old"})
    phase = make_phase(challenge)
    monkeypatch.setattr(Slu, "signature_parts", lambda *_: {"prompts": "new"})
    upgrade()
    phase.refresh_from_db()
    assert phase.active_setup.signature == "slu|v1|prompts:new"


def test_an_organizers_correction_outlives_the_upgrade_and_is_not_switched_to(running, release, organizer, visit):
    add_setup(running, file("id,answer\nq1,A\nq2,A\nq3,A\nq4,A\n", "fixed.csv"), {})
    drain()
    release(moves_scores=False)
    upgrade()
    assert board(visit(), running) == BEFORE
    url = f"/admin/challenges/phase/{running.pk}/setups/{{}}/"
    assert "another version" in visit(organizer).post(url.format(2), {"switch": ""}, follow=True).text
    visit(organizer).post(url.format(2), {"renew": ""})
    drain()
    visit(organizer).post(url.format(4), {"switch": ""})
    assert board(visit(), running) == [("Team rival", 1.0), ("Team owner", 0.5)]


def test_a_score_names_the_libraries_that_computed_it(challenge, owner, organizer, visit):
    phase = make_phase(challenge, "tsa-asr", file("s 1 a 0 1 one\n", "ref.stm"))
    submission, installed = scored(owner, phase, file("s 1 a 0 1 one\n", "hyp.stm")), version("rapidfuzz")
    assert visit(owner).get(f"/api/v1/submissions/{submission.pk}").json()["libraries"]["rapidfuzz"] == installed
    assert f"rapidfuzz {installed}" in visit(owner).get(submission.get_absolute_url()).text
    scores = visit(organizer).get(f"/admin/challenges/challenge/{challenge.pk}/export/scores.csv").getvalue()
    assert f"rapidfuzz=={installed}".encode() in scores
