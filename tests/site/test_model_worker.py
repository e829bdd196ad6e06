"""The worker's handling of models, with a scorer that stands in for one."""

import os
from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.submissions.evaluations.model_results import drop_unused_results
from speechboard.submissions.models import ModelResult
from speechboard.submissions.uploads.quota import quota_of
from speechboard.submissions.uploads.submitting import submit
from speechboard.workers.runner import run_next
from speechboard_scoring import ModelUnavailable
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.tasks.slu import Slu
from tests.site.cast import answers, change, claim, drain, scored


@pytest.fixture
def model(phase, monkeypatch, tmp_path):
    """Notes each item that it computes, and with which process. It is down from the item named in `down`."""
    real_score, calls, down = Slu.score, tmp_path / "calls", tmp_path / "down"

    def compute(items):
        for index, item in enumerate(items):
            if down.exists() and item >= down.read_text():
                raise ModelUnavailable("The judge is not answering.") from OSError("http://secret-host")
            with calls.open("a") as file:
                print(item, os.getpid(), file=file)
            yield {index: "text with \0 in it"}

    def score(self, reference, given, options, hooks):
        run_stage(hooks, Stage("judging", 1, "Judging"), "model", sorted(given), str, compute)
        return real_score(self, reference, given, options, hooks)

    monkeypatch.setattr(Slu, "queue", lambda self, options: "gpu")
    monkeypatch.setattr(Slu, "score", score)
    return down, lambda: [line.split() for line in calls.read_text().splitlines()]


def test_one_process_serves_all_jobs_and_pays_only_for_new_items(owner, phase, model):
    _, calls = model
    scored(owner, phase, "AB")
    assert scored(owner, phase, "ABC").evaluation.status == "scored"
    items, processes = zip(*calls(), strict=True)
    assert items == ("q1", "q2", "q3")
    assert len(set(processes)) == 1
    assert int(processes[0]) != os.getpid()


def test_results_are_dropped_only_after_half_a_year_without_use(owner, phase, model):
    _, calls = model
    scored(owner, phase, "ABC")
    ModelResult.objects.update(used_on=timezone.localdate() - timedelta(days=180))
    drop_unused_results()
    assert ModelResult.objects.count() == 3

    ModelResult.objects.update(used_on=timezone.localdate() - timedelta(days=181))
    scored(owner, phase, "AB")
    drop_unused_results()
    assert scored(owner, phase, "ABD").evaluation.status == "scored"
    assert [item for item, _ in calls()] == ["q1", "q2", "q3", "q3"]


def test_outage_makes_the_job_wait_with_its_reason_and_then_resume(owner, phase, model, visit):
    down, calls = model
    down.write_text("q3")
    submission = submit(owner, phase, answers("ABCD"))
    for _ in range(5):
        drain()
        assert (submission.evaluation.status, submission.evaluation.metrics) == ("queued", {})
        change(submission.evaluation, due_at=timezone.now())
    page = visit(owner).get(submission.get_absolute_url()).text
    assert "The judge is not answering." in page
    assert "secret-host" not in page
    assert "secret-host" in submission.evaluation.log

    down.unlink()
    drain()
    assert (submission.evaluation.metrics, submission.evaluation.reason) == ({"all": {"accuracy": 1.0}}, "")
    assert [item for item, _ in calls()] == ["q1", "q2", "q3", "q4"]


def test_long_outage_fails_the_job_without_using_quota(owner, phase, model):
    change(phase, total_quota=1)
    model[0].write_text("q1")
    submission = scored(owner, phase, "ABCD")
    change(submission.evaluation, due_at=timezone.now(), waiting_since=timezone.now() - timedelta(hours=1))
    drain()
    assert (submission.evaluation.status, submission.evaluation.metrics) == ("failed", {})
    assert quota_of(submission.team, phase, timezone.now()).remaining == 1
    assert not ModelResult.objects.exists()


def test_page_shows_the_stage_and_an_estimate(owner, phase, model, visit):
    submission = submit(owner, phase, answers("ABCD"))
    run_next("check")
    began = timezone.now() - timedelta(minutes=10)
    claim("gpu").write(stage="Transcribing", stage_done=100, stage_total=400, stage_began_at=began)
    client = visit(owner)
    assert "100 of 400, about 30 minutes left" in client.get(submission.get_absolute_url()).text
    result = client.get(f"/api/v1/submissions/{submission.pk}").json()
    assert (result["progress"]["stage"], result["metrics"]) == ("Transcribing", None)
