"""One board, one model. Each worker here has a server of its own, which says what weights it has."""

import json
from contextlib import ExitStack
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from speechboard.challenges.bundles.legacy import kept_options
from speechboard.challenges.models import Setup
from speechboard.challenges.setups import add_setup, renew_setup, try_models_again
from speechboard.submissions.evaluations.rescoring import switch
from speechboard.submissions.models import Evaluation, PartJob, UnfitWorker, WorkerSighting
from speechboard.submissions.uploads.submitting import submit
from speechboard.workers.keepers import model_keeper
from speechboard_scoring.plugin import ModelMissing
from speechboard_scoring.tasks.slu import Slu
from tests.scoring.fake_model_server import FakeServer, Reply, lists
from tests.site.cast import board_rows, change, drain, make_phase, scored, zipped
from tests.site.test_parts import IDS, WORDS, speech

OPTIONS = {"asr": "ears", "asr_backend": "server"}
FAITHFUL, DEAF = " ".join(WORDS), "nothing"


@pytest.fixture
def worker(monkeypatch, settings):
    """Makes this process the worker of that name, alive from then on, and returns its server."""
    settings.PART_SECONDS = 6
    with ExitStack() as stack:

        def become(name, weights):
            server = stack.enter_context(FakeServer(Reply({"text": FAITHFUL if weights == "v1" else DEAF})))
            server.listing = lists("ears", f"/models/{weights}")
            monkeypatch.setenv("SPEECHBOARD_ASR_URLS", server.url)
            monkeypatch.setattr(WorkerSighting, "own_name", staticmethod(lambda: name))
            WorkerSighting(name, "gpu", timezone.now() + timedelta(hours=1)).save()
            model_keeper.close()
            return server

        yield become


@pytest.fixture
def phase(challenge, worker):
    worker("first", "v1")
    rows = "".join(json.dumps({"id": item, "translation": {"en": FAITHFUL}}) + "\n" for item in IDS)
    return make_phase(challenge, "s2st", zipped({"rows.jsonl": rows}), setup={"options": OPTIONS})


def clips(seed=0):
    return speech([10 + seed] * len(IDS))


def dashboard(client, phase):
    return client.get(f"/admin/challenges/challenge/{phase.challenge.pk}/dashboard/").text


def a_minute_passes():
    UnfitWorker.objects.update(tried_at=timezone.now() - timedelta(seconds=61))
    for kind in (PartJob, Evaluation):
        kind.objects.exclude(due_at=None).update(due_at=timezone.now())


def test_the_trial_pins_the_weights_and_leaves_the_options_as_they_were_given(phase):
    setup = phase.active_setup
    assert (setup.pins, "|asr:ears@served:v1|" in setup.signature) == ({"asr": "ears@served:v1"}, True)
    assert (setup.stated_options, setup.is_current) == (OPTIONS, True)


def test_a_worker_with_other_weights_leaves_the_job_to_one_that_has_them(phase, worker, owner, organizer, visit):
    other = worker("second", "v2")
    submission = scored(owner, phase, clips())
    assert (submission.evaluation.status, submission.evaluation.reason, other.requests) == ("queued", "", [])
    page = dashboard(visit(organizer), phase)
    assert "second leaves this setup to others" in page and "No model worker can run" not in page

    worker("first", "v1")
    drain()
    assert submission.evaluation.metrics["all"]["asr_bleu"] == pytest.approx(100)


def test_if_none_can_the_upload_waits_and_both_sides_are_told(phase, worker, owner, organizer, visit, settings):
    settings.MODEL_WAIT_SECONDS = 0
    worker("first", "v2")
    submission = submit(owner, phase, clips())
    for _ in range(5):
        PartJob.objects.update(waiting_since=timezone.now() - timedelta(days=1))
        drain()
        a_minute_passes()
    assert submission.evaluation.can_be_cancelled
    assert not PartJob.objects.exclude(waiting_since=None).exists()
    assert "keeps its quota slot" in visit(owner).get(submission.get_absolute_url()).text
    page = dashboard(visit(organizer), phase)
    assert "No model worker can run the exact models of setup 1" in page and "serves v2 as ears" in page

    worker("first", "v1")
    drain()
    assert (submission.evaluation.status, submission.evaluation.reason) == ("scored", "")
    assert "No model worker can run" not in dashboard(visit(organizer), phase)


def test_an_organizer_moves_the_whole_board_to_the_weights_that_are_there(
    phase, worker, owner, rival, organizer, visit
):
    scored(owner, phase, clips())
    worker("first", "v2")
    scored(rival, phase, clips(1))
    admin = visit(organizer)
    for _ in range(2):
        admin.post(f"/admin/challenges/phase/{phase.pk}/setups/1/decide", {"models": ""})
        drain()
    assert [setup.pins["asr"] for setup in phase.setups.all()] == ["ears@served:v2", "ears@served:v1"]
    assert [row["metrics"]["asr_bleu"] for row in board_rows(admin, phase)] == [pytest.approx(100)]

    switch(organizer, phase.setups.first())
    drain()
    assert [row["metrics"]["asr_bleu"] for row in board_rows(admin, phase)] == [0, 0]


def test_a_trial_is_rejected_only_once_every_worker_has_failed_it(phase, worker):
    worker("second", "v2")
    setups = [add_setup(phase, None, OPTIONS | {"asr": f"ears@served:{weights}"}) for weights in ("v3", "v1")]
    drain()
    assert [Setup.objects.get(pk=setup.pk).status for setup in setups] == ["queued", "queued"]
    worker("first", "v1")
    drain()
    assert [Setup.objects.get(pk=setup.pk).status for setup in setups] == ["rejected", "checked"]


def test_a_setup_of_an_earlier_release_is_pinned_at_its_next_job_and_its_board_stays(
    phase, worker, owner, rival, organizer, visit
):
    scored(owner, phase, clips())
    setup, admin = phase.active_setup, visit(organizer)
    change(setup, pins=None, seconds_an_item=None, signature="s2st|v2|asr:ears")
    before = board_rows(admin, phase)
    assert scored(rival, phase, clips(1)).evaluation.status == "scored"
    setup.refresh_from_db()
    assert (setup.pins, setup.signature, phase.setups.count()) == ({"asr": "ears@served:v1"}, "s2st|v2|asr:ears", 1)
    assert board_rows(admin, phase)[0]["metrics"] == before[0]["metrics"]
    assert "ears@served:v1" in admin.get(f"/admin/challenges/phase/{phase.pk}/change/").text

    worker("first", "v2")
    assert scored(owner, phase, clips(2)).evaluation.status == "queued"


def test_a_setup_of_an_earlier_release_is_not_pinned_to_a_model_that_does_not_run(phase, worker, owner):
    change(phase.active_setup, pins=None)
    worker("first", "v2").replies = [Reply("Down.", 404)]
    assert "is not served" in scored(owner, phase, clips()).evaluation.reason
    assert phase.setups.get().pins is None


def test_an_upgrade_keeps_the_pins_and_the_models_can_be_tried_again_beside_it(phase, worker, organizer):
    worker("first", "v2")
    upgrade = renew_setup(phase.active_setup)
    try_models_again(organizer, phase.active_setup)
    drain()
    assert phase.setups.first().pins == {"asr": "ears@served:v2"}
    upgrade.refresh_from_db()
    assert (upgrade.pins, upgrade.signature) == ({"asr": "ears@served:v1"}, phase.active_setup.signature)


def test_a_stored_setup_goes_on_leaving_the_sampling_to_its_server(phase, worker, owner):
    setup = phase.active_setup
    del setup.resolved_options["unset_sampling"], setup.signature_parts["unset_sampling"]
    setup.save()
    import_module("speechboard.challenges.migrations.0017_pins").keep_sampling(apps, None)
    setup.refresh_from_db()
    server = worker("first", "v1")
    scored(owner, phase, clips())
    assert server.requests and not any(b"repetition_penalty" in request.content for request in server.requests)
    assert (setup.is_current, kept_options(setup, OPTIONS)["unset_sampling"]) == (True, "server")


def test_a_task_without_parts_is_pinned_too(challenge, worker, owner, monkeypatch, tmp_path):
    def pin():
        if (tmp_path / "gone").exists():
            raise ModelMissing("It is gone.")
        return "pooled"

    monkeypatch.setattr(Slu, "queue", lambda self, options: "gpu")
    monkeypatch.setattr(Slu, "model_pins", lambda self, options: {"average": pin})
    worker("first", "v1")
    phase = make_phase(challenge)
    (tmp_path / "gone").touch()
    submission = scored(owner, phase, "ABCD")
    assert (submission.evaluation.status, "No model worker has" in submission.evaluation.reason) == ("queued", True)
    (tmp_path / "gone").unlink()
    a_minute_passes()
    drain()
    assert submission.evaluation.status == "scored"


def test_the_organizer_is_told_how_long_a_submission_takes_on_the_workers_that_are_there(
    phase, worker, organizer, visit
):
    assert 0 < phase.active_setup.seconds_an_item < 60
    change(phase.active_setup, seconds_an_item=6, item_count=1200)
    admin = visit(organizer)
    assert "about 2.0 hours on the model worker" in dashboard(admin, phase)
    for name in ("second", "third"):
        worker(name, "v1")
    assert "about 40 minutes on the 3 model workers" in admin.get(f"/admin/challenges/phase/{phase.pk}/change/").text
    WorkerSighting.objects.all().delete()
    assert "No model worker is running" in dashboard(admin, phase)
