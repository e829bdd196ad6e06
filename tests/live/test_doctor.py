import json
import shutil
import socket
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import pytest

from tests.live.parts import postgres, redis, s3
from tests.live.server import Server, wait_for
from tests.live.unserved import UnservedSite, already_migrated

SECRET = "s3cr3t-value"
SERVED_SETUP = """
import shutil
from speechboard_scoring.tasks.s2st import S2st
S2st.model_trials = lambda *_: {"llm": lambda: None}  # the servers were up when the setup was made
S2st.model_pins, S2st.seconds_an_item = lambda *_: {}, lambda *_: None
folder = os.environ["SPEECHBOARD_DATA_DIR"]
reference = pathlib.Path(shutil.make_archive(folder + "/reference", "zip", "fixtures/steb/references/zh-en"))
options = {"source_language": "zh", "target_language": "en", "asr": "whisper", "captioner": "ears", "llm": "judge"}
challenge = make_challenge("demo", person("olga"))
assert make_phase(challenge, "s2st", file(reference.read_bytes(), "r.zip"), setup={"options": options}).active_setup
"""


class Models(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.headers["Authorization"] == f"Bearer {SECRET}" else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"data": [{"id": "judge"}] if self.path == "/v1/models" else []}).encode())


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


@contextmanager
def serving(handler):
    with socketserver.TCPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield "{}:{}".format(*server.server_address)
        finally:
            server.shutdown()


@pytest.fixture
def refusing():
    """An address that is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield "{}:{}".format(*held.getsockname())


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    site = UnservedSite(already_migrated(tmp_path_factory.mktemp("doctor")))
    site.script(SERVED_SETUP)
    return site.folder


@pytest.fixture
def site(template, tmp_path):
    return UnservedSite(shutil.copytree(template, tmp_path / "data"))


def doctor(site, **variables):
    """The verdicts and texts by part."""
    done = site.run("doctor", **variables)
    assert SECRET not in done.stdout + done.stderr and "Traceback" not in done.stderr
    assert done.returncode == ("FAULT" in done.stdout), done.stderr
    parts = {}
    for line in done.stdout.splitlines():
        verdict, part, text = line.split(None, 2)
        parts[part] = parts.get(part, "") + f"{verdict} {text}\n"
    return parts


def test_a_site_that_is_served_on_real_parts_is_healthy(tmp_path, redis_server):
    with postgres() as database, s3() as bucket, redis(redis_server, tmp_path / "r"), serving(Smtp) as smtp:
        variables = bucket | {
            "DATABASE_URL": database,
            "REDIS_URL": f"unix://{tmp_path}/r",
            "EMAIL_URL": f"smtp://{smtp}",
        }
        with Server("serve", tmp_path, "--workers", "0", "--model-workers", "0", **variables) as server:
            site = UnservedSite(server.folder, **variables)
            parts = wait_for(lambda: "FAULT" not in (parts := doctor(site))["workers"] and parts, 60)
    for part in ("database", "redis", "storage", "mail", "workers", "models"):
        assert parts[part].startswith("ok"), parts
    assert "Queue score (workers: 0" in parts["workers"]


def test_each_part_that_is_down_is_named_with_its_setting(tmp_path, refusing):
    with s3() as bucket:
        parts = doctor(
            UnservedSite(tmp_path, **bucket | {"S3_URL": "s3://absent", "AWS_SECRET_ACCESS_KEY": SECRET}),
            DATABASE_URL=f"postgres://me:{SECRET}@{refusing}/site",
            REDIS_URL=f"redis://:{SECRET}@{refusing}",
            EMAIL_URL=f"smtp://me:{SECRET}@{refusing}",
        )
    for part, setting in {"database": "DATABASE_URL", "redis": "REDIS_URL", "mail": "EMAIL_URL"}.items():
        assert parts[part].startswith("FAULT Failed: the connection was refused") and setting in parts[part]
    assert parts["storage"].startswith("FAULT Failed: it does not exist. Check S3_URL")


def test_pending_migrations_are_reported_and_not_applied(site):
    site.script('from django.core.management import call_command; call_command("migrate", "sessions", "zero")')
    assert doctor(site)["database"].startswith("FAULT Migrations pending: 1.")


def test_missing_workers_and_wrong_model_servers_are_named(site, refusing):
    with serving(Models) as models:
        parts = doctor(
            site,
            SPEECHBOARD_LLM_URLS=f"http://{models},http://{models}/other,http://{refusing}",
            SPEECHBOARD_LLM_API_KEY=SECRET,
            SPEECHBOARD_CAPTIONER_URLS=f"http://{models}",
        )
    check, score, gpu = parts["workers"].splitlines()
    assert check.startswith("FAULT") and score.startswith("FAULT") and "speechboard worker gpu" in gpu
    captioner, right, other, down = parts["models"].splitlines()
    assert "SPEECHBOARD_CAPTIONER_API_KEY" in captioner and right.startswith("ok")
    assert "does not serve judge" in other and "the connection was refused" in down
    assert not list((site.folder / "files/doctor").iterdir())


def test_a_queue_whose_workers_are_never_woken_is_stalled(site):
    site.script("""
        from datetime import timedelta
        due_at = timezone.now() - timedelta(minutes=5)
        Setup.objects.update(due_at=due_at, status="received", queue="check", finished_at=None)
        WorkerSighting("another host, process 1", "check gpu", timezone.now()).save()
    """)
    parts = doctor(site)
    assert "FAULT Queue check (workers: 1, jobs: 1) is stalled" in parts["workers"]
    assert "FAULT" not in parts["models"] and "where the model worker runs" in parts["models"]
