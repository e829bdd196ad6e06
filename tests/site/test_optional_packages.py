"""A site that lacks MeetEval says what to install, and neither refuses a team's file nor drops a metric."""

import sys

import pytest
from django.utils import timezone

from speechboard.core.jobs import Status
from speechboard.submissions.models import Certification, Evaluation
from tests.site.cast import drain, file, make_phase, scored

TURN = "s 1 a 0 10 one two\n"
INSTALL = "pip install meeteval"


def phase_with(challenge, **options):
    return make_phase(challenge, "tsa-asr", file(TURN, "ref.stm"), setup={"options": options})


def uninstall(monkeypatch):
    monkeypatch.setitem(sys.modules, "meeteval", None)


@pytest.mark.parametrize("options", [{"engine": "meeteval"}, {"orc": True}])
def test_a_new_setup_is_refused(challenge, monkeypatch, options):
    uninstall(monkeypatch)
    setup = phase_with(challenge, **options).setups.get()
    assert setup.status == Status.REJECTED
    assert INSTALL in setup.findings[0]["message"]


def test_an_upload_waits_until_it_is_installed(challenge, owner, monkeypatch):
    phase = phase_with(challenge, orc=True)
    uninstall(monkeypatch)
    scored(owner, phase, file(TURN, "hyp.stm"))
    waiting = Evaluation.objects.get()
    assert waiting.status == Status.QUEUED
    assert INSTALL in waiting.log

    monkeypatch.undo()
    Evaluation.objects.update(due_at=timezone.now())
    drain()
    assert Evaluation.objects.get().metrics["all"]["tcorcwer"] == 0


@pytest.mark.parametrize("is_only_the_worker", [False, True])
def test_certify_says_what_to_install(challenge, owner, organizer, visit, monkeypatch, is_only_the_worker):
    phase = phase_with(challenge)
    scored(owner, phase, file(TURN, "hyp.stm"))
    dashboard, admin = f"/admin/challenges/challenge/{challenge.pk}/dashboard/", visit(organizer)
    if not is_only_the_worker:
        uninstall(monkeypatch)
    admin.post(dashboard, {"action": f"certify {phase.pk}"})
    uninstall(monkeypatch)
    drain()
    assert INSTALL in admin.get(dashboard).text
    assert [each.status for each in Certification.objects.all()] == [Status.FAILED] * is_only_the_worker
