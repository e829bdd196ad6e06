"""A worker that nothing restarts, when Redis goes away."""

import subprocess
import tempfile
from pathlib import Path

import pytest
from redis import Redis
from rq import Queue
from rq.serializers import JSONSerializer

from tests.live import parts
from tests.live.server import SPEECHBOARD, environment, wait_for
from tests.live.unserved import already_migrated


@pytest.fixture
def path():
    with tempfile.TemporaryDirectory() as short:
        yield Path(short) / "redis.sock"


@pytest.fixture
def worker(tmp_path, path):
    """It starts before Redis does."""
    variables = environment(REDIS_URL=f"unix://{path}", SPEECHBOARD_DATA_DIR=str(already_migrated(tmp_path)))
    log, command = tmp_path / "log", [*SPEECHBOARD, "worker", "check"]
    with (
        log.open("w") as file,
        subprocess.Popen(command, env=variables, stderr=file) as child,
    ):
        try:
            wait_for(lambda: "Redis is not answering" in log.read_text() or child.poll() is not None)
            assert child.poll() is None, log.read_text()
            yield child
        finally:
            child.kill()


def enqueue(path, script):
    with Redis(unix_socket_path=str(path)) as connection:
        Queue("check", connection, serializer=JSONSerializer).enqueue("subprocess.call", ["sh", "-c", script])


def after_stopping(redis, path, script):
    return f"kill {redis.pid}; while [ -e {path} ]; do sleep 0.05; done; {script}"


def test_a_worker_outlasts_a_redis_that_is_away_when_its_job_ends(worker, redis_server, path, tmp_path):
    with parts.redis(redis_server, path) as redis:
        enqueue(path, after_stopping(redis, path, "true"))
        redis.wait(60)
    wait_for(lambda: "quitting" in (tmp_path / "log").read_text())
    with parts.redis(redis_server, path):
        enqueue(path, f"touch {tmp_path}/done")
        wait_for(lambda: (tmp_path / "done").exists() or worker.poll() is not None)
        assert worker.poll() is None
        worker.terminate()
        assert worker.wait(60) == 0


def test_the_first_sigterm_lets_the_job_finish_though_redis_is_away(worker, redis_server, path, tmp_path):
    with parts.redis(redis_server, path) as redis:
        enqueue(path, after_stopping(redis, path, f"kill {worker.pid}; sleep 0.5; touch {tmp_path}/done"))
        assert worker.wait(60) == 0
    assert (tmp_path / "done").exists()
