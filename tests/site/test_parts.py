"""A speech submission whose model work is shared among workers, with a served recognizer that is a fake."""

import io
import json
import zipfile
from datetime import timedelta

import numpy as np
import pytest
import soundfile
from django.core.files.storage import default_storage
from django.utils import timezone

from speechboard.challenges.setups import add_setup
from speechboard.core.jobs import Status
from speechboard.core.storage import read_bytes
from speechboard.submissions.contest.choices import cancel
from speechboard.submissions.evaluations.parts import drop_unwanted_parts
from speechboard.submissions.models import Evaluation, ModelResult, PartJob
from speechboard.submissions.uploads.quota import quota_of
from speechboard.submissions.uploads.submitting import submit
from speechboard.workers.runner import run_next
from speechboard_scoring.inference.served import pool
from tests.scoring.fake_model_server import FakeServer, Reply
from tests.site.cast import change, claim, drain, make_phase, scored, zipped

WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
IDS = [f"u{number}" for number in range(6)]


def speech(lengths):
    """The fake hears as many words in a clip as it has tenths of a second."""
    members = {}
    for number, (item, tenths) in enumerate(zip(IDS, lengths, strict=False)):
        soundfile.write(clip := io.BytesIO(), np.full(1600 * tenths, 0.1 + number / 100), 16_000, format="WAV")
        members[f"{item}.wav"] = clip.getvalue()
    return zipped(members)


@pytest.fixture
def server(monkeypatch):
    def transcribe(request):
        if started.is_down and b"mended" not in request.content:
            return Reply("Down.", 404)
        return Reply({"text": " ".join(WORDS[: len(request.content) // 3200])})

    monkeypatch.setattr(pool, "FIRST_BACKOFF", 0.005)
    with FakeServer(transcribe) as started:
        started.is_down = False
        monkeypatch.setenv("SPEECHBOARD_ASR_URLS", started.url)
        yield started


@pytest.fixture
def phase(challenge, server, settings):
    settings.PART_SECONDS = 6  # two utterances
    rows = "".join(json.dumps({"id": item, "translation": {"en": " ".join(WORDS)}}) + "\n" for item in IDS)
    made = make_phase(
        challenge, "s2st", zipped({"rows.jsonl": rows}), setup={"options": {"asr": "ears", "asr_backend": "server"}}
    )
    server.requests.clear()
    return made


def split(user, phase, lengths=(10, 9, 8, 7, 6, 5)):
    submission = submit(user, phase, speech(lengths))
    while run_next("check") or run_next("score"):
        pass
    return submission


def test_score_is_the_same_however_it_was_split(phase, owner, rival, organizer, server, settings):
    results = []
    for user, seconds, count in ((owner, 6, 3), (rival, 1, 6), (organizer, 600, 1)):
        settings.PART_SECONDS = seconds
        ModelResult.objects.all().delete()
        submission = split(user, phase)
        keys = list(PartJob.objects.values_list("file_key", flat=True))
        drain()
        assert (len(keys), PartJob.objects.count()) == (count, 0)
        results.append((submission.evaluation.metrics, read_bytes(submission.evaluation.statistics_key)[10:]))
    assert results[0] == results[1] == results[2]
    assert results[0][0]["all"]["asr_bleu"] == pytest.approx(100 * np.exp(1 - 60 / 45))
    assert len(server.requests) == 3 * 6


def test_part_holds_only_its_own_clips(phase, owner):
    split(owner, phase)
    for part, tenths in zip(PartJob.objects.order_by("id"), [(10, 9), (8, 7), (6, 5)], strict=True):
        with zipfile.ZipFile(io.BytesIO(read_bytes(part.file_key))) as archive:
            assert tuple(each.file_size // 3200 for each in archive.infolist()[1:]) == tenths


def test_idle_workers_share_one_submission_and_a_lost_part_is_redone_alone(phase, owner, server, visit):
    submission = split(owner, phase)
    lost = claim("gpu")
    drain()
    assert (submission.evaluation.status, len(server.requests)) == ("scoring", 4)
    assert "4 of 6" in visit(owner).get(submission.get_absolute_url()).text

    change(lost, due_at=timezone.now())
    drain()
    assert (submission.evaluation.status, len(server.requests)) == ("scored", 6)


def test_another_teams_upload_does_not_wait_for_all_parts(phase, owner, rival):
    large = split(owner, phase)
    run_next("gpu")
    small = split(rival, phase, [3])
    assert small.evaluation.place_in_queue == 2
    for queue in ("gpu", "gpu", "score"):
        run_next(queue)
    assert (small.evaluation.status, large.evaluation.status) == ("scored", "scoring")


def test_resubmission_has_parts_only_where_clips_changed(phase, owner, rival, server):
    scored(owner, phase, speech([10, 9, 8, 7, 6, 5]))
    assert split(rival, phase).evaluation.status == "scored"
    split(owner, phase, [10, 9, 8, 7, 6, 10])
    assert PartJob.objects.count() == 1


def test_evaluation_that_is_looked_at_early_rests_again_and_a_lost_wake_up_loses_nothing(phase, owner, monkeypatch):
    submission = split(owner, phase)
    for _ in range(5):
        change(submission.evaluation, due_at=timezone.now())
        run_next("score")
    assert (submission.evaluation.status, PartJob.objects.count()) == ("queued", 3)
    monkeypatch.setattr("speechboard.workers.runner.follow_parts", lambda part: None)
    drain()
    change(submission.evaluation, due_at=timezone.now())
    drain()
    assert submission.evaluation.status == "scored"


def test_results_that_leave_the_cache_are_computed_again_but_not_for_ever(phase, owner, rival):
    for user, losses, outcome in ((owner, 1, "scored"), (rival, 3, "failed")):
        ModelResult.objects.all().delete()
        submission = split(user, phase)
        for _ in range(losses):
            while run_next("gpu"):
                ModelResult.objects.all().delete()
            run_next("score")
        drain()
        assert submission.evaluation.status == outcome


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("has_model_worker", [True, False])
def test_cancelled_upload_costs_no_model_time_and_leaves_no_file(phase, owner, server, has_model_worker):
    cancel(split(owner, phase))
    keys = list(PartJob.objects.values_list("file_key", flat=True))
    (drain if has_model_worker else drop_unwanted_parts)()
    assert (server.requests, PartJob.objects.count(), list(map(default_storage.exists, keys))) == ([], 0, [False] * 3)


def test_outage_shows_on_the_submission_and_in_the_end_fails_it_at_no_cost(
    challenge, phase, owner, organizer, server, visit
):
    change(phase, total_quota=1)
    server.is_down = True
    submission = split(owner, phase)
    drain()
    assert "is not served" in visit(owner).get(submission.get_absolute_url()).text
    dashboard = visit(organizer).get(f"/admin/challenges/challenge/{challenge.pk}/dashboard/").context
    assert list(dashboard["failures"]) == [submission.evaluation]
    assert [queue.waiting + queue.running for queue in dashboard["queues"]] == [0, 0, 1]

    change(PartJob.objects.first(), due_at=timezone.now(), waiting_since=timezone.now() - timedelta(hours=1))
    drain()
    assert (submission.evaluation.status, "is not served" in submission.evaluation.reason) == ("failed", True)
    assert (PartJob.objects.count(), quota_of(submission.team, phase, timezone.now()).remaining) == (0, 1)


def test_upload_whose_parts_wait_follows_a_mended_setup(phase, owner, server):
    server.is_down = True
    submission = split(owner, phase)
    drain()
    mended = add_setup(phase, None, {"asr": "mended", "asr_backend": "server"})
    drain()
    assert Evaluation.objects.get(submission=submission, status=Status.SCORED).setup == mended
    assert not PartJob.objects.exists()
