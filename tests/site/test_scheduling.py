"""Workers are shared among phases by cost, and a short job does not wait for long ones."""

import time
from types import SimpleNamespace

import pytest

from speechboard.challenges.setups import add_setup
from speechboard.core.jobs import Status
from speechboard.submissions.models import Evaluation
from speechboard.submissions.uploads.submitting import submit
from speechboard.workers import keepers, runner
from speechboard.workers.runner import run_next, run_next_quick
from speechboard.workers.scheduling import Scheduler
from speechboard_scoring.tasks.slu import Slu
from tests.site.cast import QUESTIONS, answers, claim, drain, file, make_phase, member


@pytest.fixture
def other(challenge):
    return make_phase(challenge, track="two")


@pytest.fixture
def quick():
    yield lambda: run_next_quick(["check", "score"])
    keepers.quick_keeper.close()


def send(user, phase, count):
    return [submit(user, phase, file(QUESTIONS + "\n" * number)) for number in range(count)]


def serve(scheduler, seconds_by_phase, count):
    served = []
    for _ in range(count):
        job, phase_id = scheduler.claim(["check"])
        job.move(Status.CHECKED)
        scheduler.charge(phase_id, seconds_by_phase[phase_id])
        served.append(phase_id)
    return served


def test_phases_get_equal_time_and_not_equal_turns(phase, other, owner, rival):
    send(owner, phase, 3)
    send(rival, other, 8)
    heavy, light = phase.pk, other.pk
    assert serve(Scheduler(), {heavy: 3.5, light: 1}, 10) == [heavy, *[light] * 4, heavy, *[light] * 3, heavy]


def test_phase_neither_saves_up_while_idle_nor_pays_for_workers_that_were_free(phase, other, owner, rival):
    scheduler, seconds = Scheduler(), {phase.pk: 100, other.pk: 100}
    send(owner, phase, 6)
    serve(scheduler, seconds, 4)
    send(rival, other, 3)
    assert serve(scheduler, seconds, 4) == [other.pk, phase.pk, other.pk, phase.pk]


def test_worker_charges_a_phase_for_the_time_that_its_job_took(phase, other, owner, rival, monkeypatch):
    first, second = send(owner, phase, 2)
    small = send(rival, other, 2)
    monkeypatch.setattr(runner, "time", SimpleNamespace(monotonic=iter([0, 60, 60, 61, 61, 62]).__next__))
    for _ in range(3):
        run_next("check")
    assert [each.evaluation.status for each in (first, *small, second)] == ["queued"] * 3 + ["received"]


def test_place_in_the_queue_is_within_the_phase(phase, other, owner, rival):
    send(owner, phase, 3)
    assert [submit(user, other, answers("ABCD")).evaluation.place_in_queue for user in (owner, rival)] == [1, 2]


def test_setup_goes_before_the_uploads_of_its_phase(phase, owner):
    submit(owner, phase, answers("ABCD"))
    setup = add_setup(phase, file(QUESTIONS + "q5,A\n", "reference.csv"), {})
    assert claim("check") == setup


@pytest.mark.forks
def test_quick_worker_scores_a_short_job_while_its_team_holds_the_others(phase, other, owner, quick):
    send(owner, phase, 1)
    claim("check")
    small = submit(owner, other, answers("ABCA"))
    assert (run_next("check"), quick(), quick(), quick()) == (False, True, True, False)
    assert small.evaluation.metrics["all"]["accuracy"] == 0.75


@pytest.mark.forks
def test_quick_worker_leaves_a_long_job_to_the_others_at_no_cost(phase, owner, quick, monkeypatch):
    submission = submit(owner, phase, answers("ABCA"))
    run_next("check")
    with monkeypatch.context() as slow:
        slow.setattr(keepers, "QUICK_SECONDS", 0.1)
        slow.setattr(Slu, "score", lambda *arguments: time.sleep(30))
        assert (quick(), quick()) == (True, False)
    waiting = submission.evaluation
    assert (waiting.status, waiting.attempts, waiting.reason, waiting.place_in_queue) == ("queued", 0, "", 1)
    drain()
    assert submission.evaluation.status == "scored"


@pytest.mark.forks
@pytest.mark.parametrize(("padding", "left_as"), [(100, "received"), (0, "queued")], ids=["upload", "reference"])
def test_quick_worker_does_not_fetch_a_large_file(phase, owner, quick, monkeypatch, padding, left_as):
    monkeypatch.setattr(runner, "QUICK_BYTES", len(QUESTIONS) - 1)
    submit(owner, phase, file("id,answer\nq1,A\n" + "\n" * padding))
    while quick():
        pass
    assert list(Evaluation.objects.values_list("status", "is_long")) == [(left_as, True)]


def test_quick_worker_begins_with_small_files_and_lets_teams_take_turns_among_them(challenge, phase, owner, rival):
    large = submit(member("third", challenge), phase, file(QUESTIONS + "\n" * 1000))
    first, second = send(owner, phase, 2)
    larger = submit(rival, phase, file(QUESTIONS + "\n" * 9))
    scheduler = Scheduler(is_quick=True)
    assert [scheduler.claim(["check"]).job.submission for _ in range(4)] == [first, larger, second, large]
