"""An outage of the database at the worst moments of an upload. `tests/live/test_outages.py` stops a real one."""

import pytest
from django.db import OperationalError
from django.utils import timezone

from speechboard.challenges.models import Orphan
from speechboard.submissions.models import Arrival, Submission
from speechboard.submissions.uploads import submitting
from tests.site.cast import answers, stored_files


def fail_once(monkeypatch, owner, name):
    real = getattr(owner, name)

    def gone(*arguments):
        monkeypatch.setattr(owner, name, real)
        raise OperationalError("the server closed the connection")

    monkeypatch.setattr(owner, name, gone)


@pytest.mark.parametrize("check_only", [False, True])
def test_upload_that_was_recorded_just_before_the_outage_counts_once(owner, phase, visit, monkeypatch, check_only):
    def teammate_uploads():
        submitting.submit(owner, phase, answers("BBBB"))

    fail_once(monkeypatch, Arrival, "delete")
    monkeypatch.setattr("speechboard.web.held_uploads.pause_for_database", teammate_uploads)
    fields = {"file": answers("ABCD"), "check_only": check_only}
    answer = visit(owner).post(f"/api/v1/phases/{phase.pk}/submissions", fields)
    assert (answer.status_code, Submission.objects.count(), Arrival.objects.count()) == (202, 2, 0)


def test_copy_that_was_stored_and_never_recorded_goes_after_a_day(owner, phase, visit, monkeypatch):
    before = stored_files()
    fail_once(monkeypatch, submitting, "_record")
    assert visit(owner).post(f"/phases/{phase.pk}/submit/", {"file": answers("ABCD")}).status_code == 302
    assert len(stored_files() - before) == 2
    Orphan.objects.update(spared_until=timezone.now())
    assert stored_files() - before == {Submission.objects.get().file_key}
