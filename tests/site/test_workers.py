import errno
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import psutil
import pytest
from botocore.exceptions import EndpointConnectionError
from django.db import OperationalError, connection
from django.utils import timezone

from speechboard.challenges.setups import add_setup
from speechboard.core.jobs import Status, Superseded
from speechboard.submissions.models import Evaluation
from speechboard.submissions.uploads.quota import quota_of
from speechboard.submissions.uploads.submitting import submit
from speechboard.workers.keepers import cpu_keeper
from speechboard.workers.runner import run_next
from speechboard.workers.sandbox import Crashed
from speechboard_scoring import Hooks
from speechboard_scoring.tasks.slu import Slu
from tests.site.cast import answers, change, claim, drain, file, make_phase, member, scored

pytestmark = pytest.mark.forks


def let_time_pass():
    Evaluation.objects.exclude(due_at=None).update(due_at=timezone.now())


def test_expired_lease_is_taken_over_and_its_holder_can_write_no_more(owner, phase):
    submit(owner, phase, answers("ABCD"))
    stalled = claim("check")
    assert claim("check") is None
    let_time_pass()
    successor = claim("check")
    with pytest.raises(Superseded):
        stalled.move(Status.REJECTED)
    successor.move(Status.QUEUED, queue="score")
    drain()
    assert Evaluation.objects.get().status == "scored"


def test_illegal_change_of_state_is_refused(owner, phase):
    with pytest.raises(Superseded):
        submit(owner, phase, answers("ABCD")).evaluation.move(Status.SCORED)


@pytest.mark.django_db(transaction=True)
def test_each_row_is_claimed_once(challenge, phase):
    for letter in "ABCDEFGHIJ":
        submit(member(letter, challenge), phase, answers(letter))

    def claim_all(_):
        with closing(connection):
            return [job.pk for job in iter(lambda: claim("check"), None)]

    with ThreadPoolExecutor(4) as pool:
        claimed = [pk for each in pool.map(claim_all, range(4)) for pk in each]
    assert sorted(claimed) == list(Evaluation.objects.values_list("pk", flat=True))


@pytest.mark.django_db(transaction=True)
def test_lease_is_renewed_while_the_scorer_works(owner, phase, settings, monkeypatch):
    settings.LEASE_SECONDS = 1
    real = Slu.score
    monkeypatch.setattr(Slu, "score", lambda *args: time.sleep(1.5) or real(*args))
    submit(owner, phase, answers("ABCD"))
    run_next("check")

    def steal():
        with closing(connection):
            time.sleep(1.3)
            return claim("score")

    with ThreadPoolExecutor(1) as pool:
        stolen = pool.submit(steal)
        run_next("score")
    assert stolen.result() is None
    assert Evaluation.objects.get().status == "scored"


def test_teams_take_turns(owner, rival, phase):
    burst = [submit(owner, phase, answers(letter)) for letter in "ABC"]
    single = submit(rival, phase, answers("A"))
    assert [each.evaluation.place_in_queue for each in (*burst, single)] == [1, 3, 4, 2]
    assert [claim("check").submission for _ in range(2)] == [burst[0], single]


def test_team_holds_one_worker_of_a_queue_and_leaves_the_next_to_others(owner, rival, phase):
    first, second = (submit(owner, phase, answers(letter)) for letter in "AB")
    slow = claim("check")
    assert (slow.submission, claim("check")) == (first, None)
    assert scored(rival, phase, "ABCD").evaluation.status == "scored"
    slow.move(Status.QUEUED, queue="score")
    assert [claim(queue).submission for queue in ("score", "check")] == [first, second]


@pytest.mark.parametrize("seconds", [40, -40])
def test_worker_with_a_wrong_clock_neither_takes_nor_loses_a_live_job(owner, phase, monkeypatch, seconds):
    def claim_with_that_clock():
        real = timezone.now
        with monkeypatch.context() as wrong:
            wrong.setattr(timezone, "now", lambda: real() + timedelta(seconds=seconds))
            return claim("check")

    submit(owner, phase, answers("ABCD"))
    assert claim_with_that_clock()
    assert claim("check") is None
    let_time_pass()
    assert claim("check")
    assert claim_with_that_clock() is None


def test_worker_whose_clock_is_ahead_does_not_publish_early(owner, phase, monkeypatch):
    real = timezone.now
    change(phase, feedback="none", reveal_at=real() + timedelta(seconds=35))
    submit(owner, phase, answers("ABCD"))
    monkeypatch.setattr(timezone, "now", lambda: real() + timedelta(seconds=40))
    drain()
    phase.refresh_from_db()
    assert (Evaluation.objects.get().status, phase.revealed_at) == ("scored", None)


def raise_with_a_secret(*args):
    raise KeyError("hidden answer")


def die(*args):
    os.kill(os.getpid(), signal.SIGKILL)


def hog(*args):
    kept = b"x" * (150 << 20)
    time.sleep(30)
    return kept


@pytest.mark.parametrize(
    ("scorer", "limits", "attempts", "reason"),
    [
        (raise_with_a_secret, {}, 3, "on our side"),
        (die, {}, 3, "on our side"),
        (lambda *args: sum(range(10**12)), {"JOB_SECONDS": 1}, 1, "longer than the limit of 1 second"),
        (hog, {"JOB_MEMORY_MB": 140}, 1, "more memory"),
    ],
)
def test_faulty_scorer_fails_without_using_quota(
    owner, phase, visit, settings, monkeypatch, scorer, limits, attempts, reason
):
    change(phase, total_quota=1)
    submission = submit(owner, phase, answers("ABCD"))
    run_next("check")
    monkeypatch.setattr(Slu, "score", scorer)
    for name, value in limits.items():
        setattr(settings, name, value)
    while run_next("score"):
        let_time_pass()
    evaluation = submission.evaluation
    assert (evaluation.status, evaluation.attempts, evaluation.metrics) == ("failed", attempts, {})
    assert reason in evaluation.reason
    assert quota_of(submission.team, phase, timezone.now()).remaining == 1
    assert "hidden answer" not in visit(owner).get(submission.get_absolute_url()).text


def test_file_that_stops_its_worker_every_time_ends_as_failed(owner, phase):
    submission = submit(owner, phase, answers("ABCD"))
    for _ in range(3):
        claim("check")
        let_time_pass()
    drain()
    assert submission.evaluation.status == "failed"


def test_invalid_reference_is_never_used_and_a_mended_one_is(challenge):
    phase = make_phase(challenge, "tsa-asr", file("a 1 x 2 1 hello\n", "ref.stm"))
    assert (phase.state, phase.setups.get().findings[0]["line"]) == ("upcoming", 1)
    add_setup(phase, file("a 1 x 1 2 hello\n", "ref.stm"), {})
    drain()
    phase.refresh_from_db()
    assert (phase.state, phase.active_setup.version) == ("open", 2)


def test_job_waits_for_unreachable_storage_and_uses_no_attempt(owner, phase, monkeypatch):
    def unreachable(*args):
        raise EndpointConnectionError(endpoint_url="the bucket")

    monkeypatch.setattr("speechboard.workers.workspace.fetch", unreachable)
    evaluation = scored(owner, phase, "ABCD").evaluation
    assert (evaluation.status, evaluation.attempts) == ("received", 0)
    assert "storage cannot be reached" in evaluation.reason


def no_space(*args):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("where", ["storing", "scoring", "nearly full"])
def test_job_waits_for_disk_space_however_long_it_takes(owner, phase, monkeypatch, client, where):
    submission = submit(owner, phase, answers("ABCD"))
    run_next("check")
    with monkeypatch.context() as full:
        if where == "storing":
            full.setattr("speechboard.workers.handlers.store_bytes", no_space)
        elif where == "scoring":
            full.setattr(Slu, "score", no_space)
        else:
            usage = shutil.disk_usage("/")._replace(free=1 << 20)
            full.setattr(shutil, "disk_usage", lambda path: usage)
            full.setattr(Slu, "score", lambda *args: time.sleep(30))
            assert (client.get("/healthz").status_code, client.get("/livez").status_code) == (503, 200)
        for _ in range(4):
            assert run_next("score")
            Evaluation.objects.update(due_at=timezone.now(), waiting_since=timezone.now() - timedelta(days=2))
    waiting = submission.evaluation
    assert (waiting.status, waiting.attempts, "disk is full" in waiting.reason) == ("queued", 0, True)
    drain()
    assert (submission.evaluation.status, submission.evaluation.reason) == ("scored", "")


def test_job_that_meets_an_outage_of_the_database_starts_again_and_uses_no_attempt(owner, phase, monkeypatch):
    def gone(*args):
        raise OperationalError("the connection is closed")

    submission = submit(owner, phase, answers("ABCD"))
    monkeypatch.setattr("speechboard.workers.workspace.fetch", gone)
    assert run_next("check")
    waiting = submission.evaluation
    assert (waiting.status, waiting.attempts, claim("check")) == ("received", 0, waiting)


def test_worker_keeps_its_sandbox_until_a_job_fails_in_it_or_leaves_it_large(tmp_path, monkeypatch):
    def run(step):
        with cpu_keeper.lend() as sandbox:
            return sandbox.run(tmp_path, Hooks(), step)

    monkeypatch.setattr(cpu_keeper, "reuses", True)
    first, again, growing, after_growth = map(run, (process_id, process_id, hoard, process_id))
    with pytest.raises(Crashed):
        run(crash)
    last = run(process_id)
    cpu_keeper.close()
    assert first == again == growing
    assert len({first, after_growth, last}) == 3
    assert not any(map(psutil.pid_exists, (first, after_growth, last)))


def process_id(hooks):
    return os.getpid()


def hoard(hooks):
    hoard.kept = b"x" * (250 << 20)
    return os.getpid()


def crash(hooks):
    raise ValueError
