"""A reveal waits for the files that a web process holds, and for no longer than it holds them."""

import os
import signal
import uuid
from datetime import timedelta

import pytest
from botocore.exceptions import EndpointConnectionError
from django.utils import timezone

from speechboard.results import visibility
from speechboard.results.reports.notifications import announce_reveals
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.models import Arrival, PartialUpload
from speechboard.submissions.uploads import submitting
from speechboard.submissions.uploads.arrivals import (
    ANY_PHASE,
    arriving,
    arriving_count,
    drop_abandoned_arrivals,
    marked_on_disk,
)
from speechboard.web.admission import _target
from tests.site.cast import answers, change
from tests.site.test_resumable import CONTENT, create

HOUR = timedelta(hours=1)


@pytest.fixture(autouse=True)
def marks(settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path
    return lambda: list(tmp_path.glob("held-*"))


def be_killed_while_holding(received_at):
    if (child := os.fork()) == 0:
        with marked_on_disk(received_at, ANY_PHASE):
            os.kill(os.getpid(), signal.SIGKILL)
    os.waitpid(child, 0)


def sweep():
    drop_abandoned_arrivals()
    announce_reveals()


def test_killed_web_process_holds_no_reveal_and_the_board_follows(phase, organizer, client, marks, monkeypatch):
    monkeypatch.setattr(visibility, "RECOUNT_SECONDS", 1e-6)

    def board():
        found = client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()
        return found["final"], found["uploads_left"]

    killed, living = timezone.now(), timezone.now() - timedelta(seconds=1)
    be_killed_while_holding(killed)
    Arrival.objects.create(phase=phase, received_at=killed, tried_at=killed)
    with arriving(phase, living):
        reveal_now(organizer, phase)
        assert board() == (False, 2)
        sweep()
        assert board() == (False, 1)
    sweep()
    assert (board(), marks()) == ((True, None), [])


def test_file_that_is_still_held_is_awaited_however_long_it_takes(phase, organizer, challenge, visit):
    with marked_on_disk(timezone.now() - HOUR, str(phase.pk)):
        reveal_now(organizer, phase)
        sweep()
        dashboard = visit(organizer).get(f"/admin/challenges/challenge/{challenge.pk}/dashboard/").text
    assert "wait for 1 file that arrived in time and is still being stored" in dashboard


def test_upload_holds_only_the_reveal_of_its_own_phase(phase, owner, visit):
    def holds(path):
        with marked_on_disk(timezone.now(), _target(path)):
            return arriving_count(phase, timezone.now())

    begun = "/api/v1/uploads/" + create(visit(owner), phase=phase.pk)["Location"].rpartition("/")[2]
    own = [f"/phases/{phase.pk}/submit/", f"/api/v1/phases/{phase.pk}/submissions", begun, "/api/v1/uploads"]
    others = [f"/phases/{phase.pk + 1}/submit/", f"/api/v1/uploads/{uuid.uuid4()}"]
    assert list(map(holds, own + others)) == [1, 1, 1, 1, 0, 0]


def test_upload_that_met_an_outage_is_awaited_until_its_request_gives_up(phase, owner, monkeypatch):
    def down(*arguments):
        raise EndpointConnectionError(endpoint_url="the bucket")

    monkeypatch.setattr(submitting, "store_under", down)
    with marked_on_disk(last_byte := timezone.now(), ANY_PHASE):
        with pytest.raises(EndpointConnectionError):
            submitting.submit(owner, phase, answers("ABCD"), received_at=last_byte)
        drop_abandoned_arrivals()
        assert Arrival.objects.count() == 1
    drop_abandoned_arrivals()
    assert arriving_count(phase, timezone.now()) == 0


def test_other_machines_still_see_a_whole_resumable_upload_whose_process_was_killed(phase, owner, visit):
    create(visit(owner), phase=phase.pk)
    upload = PartialUpload.objects.get()
    upload.path.write_bytes(CONTENT)
    be_killed_while_holding(upload.last_byte_at)
    row = Arrival.objects.create(phase=phase, received_at=upload.last_byte_at, tried_at=timezone.now())
    drop_abandoned_arrivals()
    assert Arrival.objects.get() == row


def test_machine_that_is_lost_holds_a_reveal_for_a_while_only(phase):
    row = Arrival.objects.create(phase=phase, received_at=timezone.now() - HOUR, tried_at=timezone.now())
    drop_abandoned_arrivals()
    assert arriving_count(phase, timezone.now()) == 1
    change(row, tried_at=timezone.now() - HOUR)
    assert arriving_count(phase, timezone.now()) == 0
