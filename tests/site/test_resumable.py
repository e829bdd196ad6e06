import base64
import errno
import os
import shutil
import time
import uuid
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from speechboard.core.errors import Conflict
from speechboard.submissions.contest.reveal import publish_if_ready
from speechboard.submissions.models import PartialUpload, Submission
from speechboard.submissions.uploads import resumable
from speechboard.teams.registration import join_team
from tests.site.cast import answers, change, drain, file, scored

CONTENT = b"id,answer\nq1,A\nq2,B\nq3,C\nq4,A\n"
SIZE = len(CONTENT)
TUS = {"Tus-Resumable": "1.0.0"}


def create(client, length=SIZE, content=b"", **metadata):
    pairs = ",".join(f"{key} {base64.b64encode(str(value).encode()).decode()}" for key, value in metadata.items())
    headers = TUS | {"Upload-Length": str(length), "Upload-Metadata": pairs}
    kind = "application/offset+octet-stream" if content else "text/plain"
    return client.post("/api/v1/uploads", content, kind, headers=headers)


def patch(client, url, offset, content):
    return client.patch(url, content, "application/offset+octet-stream", headers=TUS | {"Upload-Offset": str(offset)})


@pytest.fixture
def started(owner, phase, visit):
    client = visit(owner)
    url = create(client, phase=phase.pk, filename="答案.csv", system_name="Mine")["Location"]
    assert patch(client, url, 0, CONTENT[:10]).status_code == 204
    return client, url


def test_pieces_become_one_submission_once(started, rival, visit):
    client, url = started
    assert client.head(url, headers=TUS)["Upload-Offset"] == "10"
    assert client.head(url, headers=TUS)["Upload-Metadata"].endswith(",system_name TWluZQ==")
    assert visit(rival).head(url, headers=TUS).status_code == 404
    assert patch(client, url, 0, CONTENT).status_code == 409
    assert patch(client, url, 10, CONTENT).status_code == 413
    assert not Submission.objects.exists()
    last = patch(client, url, 10, CONTENT[10:])
    drain()
    submission = Submission.objects.get()
    assert (
        last["Speechboard-Submission"] == client.head(url, headers=TUS)["Speechboard-Submission"] == str(submission.pk)
    )
    assert (submission.file_name, submission.system_name) == ("答案.csv", "Mine")
    assert submission.evaluation.metrics["all"]["accuracy"] == 0.75


def test_last_byte_decides_even_if_the_process_died_before_the_receipt(started, phase):
    client, url = started
    resumable.append(PartialUpload.objects.get(), 10, SIZE - 10, [CONTENT[10:]])
    change(phase, closes_at=timezone.now())
    assert client.head(url, headers=TUS)["Speechboard-Submission"]
    assert Submission.objects.get().received_at < phase.closes_at


def test_upload_that_ends_after_the_deadline_is_refused(started, phase):
    client, url = started
    change(phase, closes_at=timezone.now() - timedelta(seconds=1))
    assert patch(client, url, 10, CONTENT[10:]).status_code == 403
    assert not PartialUpload.objects.exists()


def test_stalled_request_cannot_write_after_another_took_over(started):
    client, url = started

    def stalled():
        yield CONTENT[10:12]
        patch(client, url, 12, CONTENT[12:15])
        yield CONTENT[12:20]

    upload = PartialUpload.objects.get()
    with pytest.raises(Conflict):
        resumable.append(upload, 10, SIZE - 10, stalled())
    assert upload.path.read_bytes() == CONTENT[:15]


def test_what_would_be_refused_is_refused_before_any_byte(owner, stranger, phase, visit):
    client = visit(owner)
    assert create(client, 9 << 30, phase=phase.pk).status_code == 413
    assert create(client, "many", phase=phase.pk).status_code == 400
    assert create(client, phase=phase.pk, role="reference").status_code == 403
    assert create(visit(stranger), phase=phase.pk).status_code == 403
    assert create(Client(), phase=phase.pk).status_code == 401
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner)
    assert create(browser, phase=phase.pk).status_code == 403
    change(phase, total_quota=1)
    scored(owner, phase, "A")
    assert create(client, phase=phase.pk).status_code == 429
    assert create(client, phase=phase.pk, check_only="true").status_code == 201


def test_abandoned_parts_count_against_the_team_and_are_dropped(started, phase):
    client, _ = started
    assert [create(client, phase=phase.pk).status_code for _ in range(5)] == [201] * 4 + [429]
    PartialUpload.objects.update(created_at=timezone.now() - timedelta(days=2))
    stale = PartialUpload.objects.first()
    os.utime(stale.path, (0, 0))
    resumable.drop_abandoned_uploads()
    assert (PartialUpload.objects.count(), stale.path.exists()) == (4, False)
    client.post(f"/phases/{phase.pk}/submit/", {"discard": ""})
    assert not PartialUpload.objects.exists()


def test_organizer_replaces_a_reference(organizer, phase, visit):
    client = visit(organizer)
    patch(client, create(client, phase=phase.pk, role="reference", filename="new.csv")["Location"], 0, CONTENT)
    drain()
    phase.refresh_from_db()
    assert (phase.active_setup.reference_name, Submission.objects.count()) == ("new.csv", 0)


@pytest.mark.parametrize("known_ahead", [True, False])
def test_full_disk_is_a_clear_error_and_no_half_submission(started, phase, monkeypatch, known_ahead):
    def fail(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    client, url = started
    with monkeypatch.context() as full:
        if known_ahead:
            usage = shutil.disk_usage("/")._replace(free=1000)
            full.setattr(shutil, "disk_usage", lambda path: usage)
        else:
            full.setattr("django.core.files.storage.FileSystemStorage._save", fail)
        whole = client.post(f"/api/v1/phases/{phase.pk}/submissions", {"file": answers("ABCD")})
        for response in (whole, patch(client, url, 10, CONTENT[10:])):
            assert (response.status_code, "disk is full" in response.json()["detail"]) == (507, True)
    assert not Submission.objects.exists()
    offset = int(client.head(url, headers=TUS)["Upload-Offset"])
    patch(client, url, offset, CONTENT[offset:])
    assert Submission.objects.get().size == SIZE


def test_results_wait_for_a_whole_part_which_the_sweeper_hands_in(started, phase):
    part = PartialUpload.objects.get().path
    part.write_bytes(CONTENT)
    os.utime(part, (time.time() - 60,) * 2)
    change(phase, feedback="none", reveal_at=timezone.now())
    publish_if_ready(phase)
    assert not phase.is_revealed
    resumable.finish_left_uploads()
    drain()
    publish_if_ready(phase)
    assert (phase.is_revealed, Submission.objects.get().evaluation.status) == (True, "scored")


def test_whole_part_cannot_be_held_back_until_after_the_reveal(started, phase):
    client, url = started
    part = PartialUpload.objects.get().path
    part.write_bytes(CONTENT)
    os.utime(part, (time.time() - 3600,) * 2)
    change(phase, reveal_at=timezone.now(), revealed_at=timezone.now())
    assert client.head(url, headers=TUS).status_code == 403
    assert not Submission.objects.exists()


def test_discarding_spares_a_teammates_running_upload(started, phase, stranger, visit):
    upload = PartialUpload.objects.get()
    join_team(stranger, upload.team)
    visit(stranger).post(f"/phases/{phase.pk}/submit/", {"discard": ""})
    assert PartialUpload.objects.exists()
    os.utime(upload.path, (time.time() - 3600,) * 2)
    visit(stranger).post(f"/phases/{phase.pk}/submit/", {"discard": ""})
    assert not PartialUpload.objects.exists()


def test_a_repeated_file_is_told_that_it_counts_once(owner, phase, visit):
    first = scored(owner, phase, file(CONTENT), received_at=timezone.now() - timedelta(minutes=1))
    client = visit(owner)
    last = patch(client, create(client, phase=phase.pk)["Location"], 0, CONTENT)
    assert last["Speechboard-Submission"] == str(first.pk)
    assert "counts once" in last["Speechboard-Notice"]


def test_upload_is_cancelled_until_its_last_byte(started):
    client, url = started
    assert "Speechboard-Submission" not in client.delete(url, headers=TUS)
    assert (patch(client, url, 10, CONTENT[10:]).status_code, Submission.objects.count()) == (404, 0)


@pytest.mark.parametrize("was_answered", [True, False])
def test_cancel_after_the_last_byte_names_the_submission(started, was_answered):
    client, url = started
    resumable.append(PartialUpload.objects.get(), 10, SIZE - 10, [CONTENT[10:]])
    if was_answered:
        client.head(url, headers=TUS)
    named = [client.delete(url, headers=TUS)["Speechboard-Submission"] for _ in range(2)]
    assert named == [str(Submission.objects.get().pk)] * 2


def test_chosen_id_makes_one_upload_of_its_sender_or_none_if_cancelled_first(owner, rival, phase, visit):
    def send(user, upload_id):
        return create(visit(user), content=CONTENT, phase=phase.pk, check_only=True, upload_id=upload_id)

    kept, cancelled = uuid.uuid4(), uuid.uuid4()
    for _ in range(2):
        assert visit(owner).delete(f"/api/v1/uploads/{cancelled}", headers=TUS).status_code == 404
    assert [send(owner, each).status_code for each in (cancelled, "7", kept, kept)] == [400, 400, 201, 201]
    assert visit(rival).delete(f"/api/v1/uploads/{kept}", headers=TUS).status_code == 404
    assert (send(rival, kept).status_code, Submission.objects.count()) == (400, 1)
    assert resumable.waiting_reference(str(cancelled)) is None


def test_notes_that_are_too_long_are_refused_in_plain_words(owner, phase, visit):
    refusal = create(visit(owner), phase=phase.pk, description="x" * 2001).json()["detail"]
    assert refusal == "Notes: this may have 2000 characters at most."
