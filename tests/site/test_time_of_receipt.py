"""An upload's time is that of its last byte, whatever the database and other requests are doing."""

import socket
import sys
import threading
from datetime import timedelta

import pytest
from botocore.exceptions import ClientError
from django.db import OperationalError, connection
from django.test import RequestFactory
from django.utils import timezone

from speechboard.challenges.models import Phase
from speechboard.core import capacity
from speechboard.http.arrival import UploadBody, last_byte_of, upload_body
from speechboard.submissions.contest.reveal import publish_if_ready
from speechboard.submissions.models import PartialUpload, Submission
from speechboard.submissions.uploads import submitting
from speechboard.web import admission, held_uploads
from tests.live.server import wait_for
from tests.site.cast import answers, change, drain, scored
from tests.site.test_resumable import CONTENT, create, patch

WAYS = ["form", "api", "tus", "tus with its creation", "checked file"]


@pytest.fixture(params=WAYS)
def send(request, owner, phase, visit):
    """The one request that ends an upload, in each way that there is to send one."""
    client = visit(owner)
    if request.param == "tus":
        url = create(client, phase=phase.pk)["Location"]
        return lambda: patch(client, url, 0, CONTENT)
    if request.param == "tus with its creation":
        return lambda: create(client, content=CONTENT, phase=phase.pk)
    if request.param == "checked file":
        url = f"/submissions/{scored(owner, phase, 'ABCA', check_only=True).pk}/score"
        return lambda: client.post(url, "a=b", "application/x-www-form-urlencoded")
    url = f"/phases/{phase.pk}/submit/" if request.param == "form" else f"/api/v1/phases/{phase.pk}/submissions"
    return lambda: client.post(url, {"file": answers("ABCA")})


def at_first_query(act):
    is_first = [True]

    def wrapper(execute, *query):
        if is_first and is_first.pop():
            act()
        return execute(*query)

    return connection.execute_wrapper(wrapper)


def marks(settings):
    return list(settings.FILE_UPLOAD_TEMP_DIR.glob("held-*"))


def test_deadline_and_reveal_that_pass_during_the_first_query_do_not_lose_the_upload(send, phase, settings):
    def slow_database():
        wait_for(lambda: marks(settings), 5)
        change(phase, closes_at=timezone.now(), reveal_at=timezone.now())
        publish_if_ready(phase)

    with at_first_query(slow_database):
        answer = send()
    assert (answer.status_code < 400, "Speechboard-Notice" in answer, marks(settings)) == (True, False, [])
    drain()
    submission = Submission.objects.get(check_only=False)
    assert (submission.received_at < phase.closes_at, submission.evaluation.status) == (True, "scored")
    publish_if_ready(phase)
    assert Phase.objects.get().is_revealed


def test_upload_after_the_deadline_is_refused(send, phase):
    change(phase, closes_at=timezone.now())
    send()
    assert not Submission.objects.filter(check_only=False).exists()


def test_upload_does_not_wait_for_pages(send, phase, client, monkeypatch):
    monkeypatch.setattr(capacity, "_slots", threading.Semaphore(0))
    monkeypatch.setattr(capacity, "WAIT_SECONDS", 0)
    assert [client.get(url).status_code for url in ("/", "/healthz", "/livez")] == [503, 200, 200]
    assert (send().status_code < 400, Submission.objects.filter(check_only=False).count()) == (True, 1)


def test_pages_cannot_take_the_threads_of_uploads(send, client, monkeypatch, settings):
    taken = set(range(settings.PAGE_THREADS + settings.DOWNLOAD_THREADS))
    monkeypatch.setattr(admission, "_other_threads", taken)
    assert (client.get("/").status_code, client.get("/livez").status_code, send().status_code < 400) == (503, 200, True)
    taken.pop()
    assert [client.get("/").status_code for _ in range(2)] == [200, 200]


@pytest.mark.parametrize("send", ["form", "api", "tus with its creation"], indirect=True)
def test_upload_is_held_through_an_outage_of_the_storage(send, phase, monkeypatch):
    real = submitting.store_under

    def throttled(*arguments):
        monkeypatch.setattr(submitting, "store_under", real)
        change(phase, closes_at=timezone.now())
        raise ClientError({"ResponseMetadata": {"HTTPStatusCode": 429}}, "PutObject")

    monkeypatch.setattr(submitting, "store_under", throttled)
    monkeypatch.setattr(held_uploads, "STORAGE_PAUSE_SECONDS", 0)
    assert (send().status_code < 400, Submission.objects.get().received_at < phase.closes_at) == (True, True)
    assert not PartialUpload.objects.filter(finished=False).exists()


def test_upload_that_outwaits_the_hold_is_told_so(send, monkeypatch):
    def gone(*query):
        raise OperationalError("the server closed the connection")

    monkeypatch.setattr(held_uploads, "MAX_HOLD", timedelta(0))
    with connection.execute_wrapper(gone):
        answer = send()
    assert (answer.status_code, "database" in answer.json()["detail"]) == (503, True)


def test_first_piece_that_comes_with_the_creation_is_continued(owner, phase, visit):
    client = visit(owner)
    begun = create(client, content=CONTENT[:10], phase=phase.pk)
    assert (begun.status_code, begun["Upload-Offset"]) == (201, "10")
    assert patch(client, begun["Location"], 10, CONTENT[10:])["Speechboard-Submission"]
    assert create(client, 5, content=CONTENT, phase=phase.pk).status_code == 413
    assert not PartialUpload.objects.filter(finished=False).exists()


def test_large_body_is_refused_where_no_file_belongs_or_from_a_stranger(phase, owner, visit):
    large = "x" * (2 << 20)
    assert visit(owner).put("/api/v1/submissions/1/role", large, "application/json").status_code == 413
    assert visit().post(f"/phases/{phase.pk}/submit/", {"description": large}).status_code == 403
    assert visit().post(f"/api/v1/phases/{phase.pk}/submissions", {"description": large}).status_code == 401


@pytest.fixture
def connected():
    """A request whose body comes from a socket, and the sender's end of that."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as sender,
        listener.accept()[0] as ours,
        ours.makefile("rb") as stream,
    ):
        parts = {"wsgi.input": stream, "gunicorn.socket": ours, "CONTENT_LENGTH": "4"}
        parts["wsgi.input"] = UploadBody(parts, 4)
        yield RequestFactory().generic("POST", "/", **parts), sender


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells when a socket's data came")
def test_time_is_right_even_if_the_process_was_too_busy_to_read(connected):
    request, sender = connected
    before, delay = timezone.now(), timedelta(seconds=0.04)
    sender.sendall(b"body")
    sent_at = timezone.now()
    wait_for(lambda: timezone.now() > sent_at + delay)  # The kernel's clock cannot be mocked.
    with upload_body(request).receiving():
        assert request.read() == b"body"
        assert before - delay / 2 < last_byte_of(request) < sent_at + delay / 2


def test_body_that_breaks_off_gives_what_came_and_has_no_time(connected, settings):
    request, sender = connected
    sender.sendall(b"bo")
    sender.close()
    with upload_body(request).receiving():
        assert request.read(4) == b"bo"
        with pytest.raises(OSError, match="hung up"):
            request.read(4)
        assert (last_byte_of(request), marks(settings)) == (None, [])
