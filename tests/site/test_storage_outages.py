"""Each way in which S3 fails for a while, through boto3 and a small bucket of our own on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.utils import timezone

from speechboard.core import storage
from speechboard.operations import doctor, health
from speechboard.operations.diagnosis import Check, run_checks
from speechboard.submissions.models import Evaluation, Submission
from speechboard.submissions.uploads.submitting import submit
from speechboard.web import held_uploads
from speechboard.workers.runner import run_next
from tests.site.cast import answers, drain, make_phase

REFUSALS = [
    (429, "TooManyRequests"),
    (503, "SlowDown"),
    (500, "InternalError"),
    (400, "RequestTimeout"),
    (400, "ExpiredToken"),
    (403, "RequestTimeTooSkewed"),
    (409, "OperationAborted"),
]


class Bucket(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        files, fault = self.server.files, self.server.fault
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, content = 200, b""
        if fault == "hangs up":
            self.close_connection = True
            return
        if isinstance(fault, tuple):
            status, content = fault[0], f"<Error><Code>{fault[1]}</Code></Error>".encode()
        elif self.command == "PUT":
            files[self.path] = sent
        elif self.command == "DELETE":
            files.pop(self.path, None)
        else:
            status, content = (200, files[self.path]) if self.path in files else (404, b"")
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", '"one"')
        self.end_headers()
        if self.command != "HEAD":
            self.close_connection = fault == "cuts files short" and bool(content)
            self.wfile.write(content[:-1] if self.close_connection else content)

    do_GET = do_HEAD = do_PUT = do_DELETE = answer

    def log_message(self, *words):
        pass


@pytest.fixture
def bucket(settings, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.files, server.fault = {}, None
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        options = {"bucket_name": "files", "access_key": "test", "secret_key": "test", "region_name": "us-east-1"}
        options["endpoint_url"] = f"http://127.0.0.1:{server.server_port}"
        settings.STORAGES = settings.STORAGES | {
            "default": {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
        }
        yield server
        server.shutdown()
    health._storage_trial.cache_clear()


def test_job_waits_and_uses_no_attempt(bucket, challenge, owner):
    submission = submit(owner, make_phase(challenge), answers("ABCD"))
    for bucket.fault in [*REFUSALS, "hangs up", "cuts files short"]:
        assert run_next("check")
        job = submission.evaluation
        assert (job.status, job.attempts, "storage cannot be reached" in job.reason) == ("received", 0, True), job.log
        Evaluation.objects.update(due_at=timezone.now())
    assert "RetriesExceededError" in job.log
    bucket.fault = None
    drain()
    assert submission.evaluation.status == "scored"


def test_upload_is_held_until_the_bucket_takes_it(bucket, challenge, owner, visit, monkeypatch):
    phase, faults = make_phase(challenge), [*REFUSALS, (404, "NoSuchBucket"), "hangs up", None]

    def next_fault():
        bucket.fault = faults.pop(0)

    next_fault()
    monkeypatch.setattr(held_uploads, "pause_for_database", next_fault)
    monkeypatch.setattr(held_uploads, "STORAGE_PAUSE_SECONDS", 0)
    answer = visit(owner).post(f"/api/v1/phases/{phase.pk}/submissions", {"file": answers("ABCD")})
    assert (answer.status_code, faults) == (202, [])
    assert storage.read_bytes(Submission.objects.get().file_key) == answers("ABCD").read()


def test_healthz_and_doctor_say_so_until_it_is_over(bucket, client):
    def verdicts():
        health._storage_trial.cache_clear()
        ((_, (verdict, text)),) = run_checks([Check("storage", doctor._storage, "")])
        return client.get("/healthz").json()["status"], verdict, text.strip()

    causes = {REFUSALS[0]: "it asks for fewer requests", REFUSALS[2]: "it is unavailable"}
    for bucket.fault, cause in (causes | {"cuts files short": "the connection broke"}).items():
        assert verdicts() == ("the storage takes no files", "FAULT", f"Failed: {cause}.")
    bucket.fault = None
    assert verdicts()[:2] == ("ok", "ok")


def test_a_missing_file_is_no_outage(bucket, challenge, owner):
    submission = submit(owner, make_phase(challenge), answers("ABCD"))
    bucket.files.clear()
    assert run_next("check")
    assert (submission.evaluation.attempts, submission.evaluation.waiting_since) == (1, None)
