"""A whole site on one machine: Redis, gunicorn, workers and the sweeper under one supervisor."""

import argparse
import http.client
import os
import resource
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from speechboard.cli.server.startup import add_data_dir, start_django
from speechboard.config import data_folder
from speechboard.core.queues import redis_program
from speechboard.workers.supervisor import Child, Supervisor

START_SECONDS = 120
SPARE_THREADS = 16  # These answer the requests that are beyond a limit.
OPEN_FILES = 8192
SPEECHBOARD = [sys.executable, "-m", "speechboard"]


@dataclass(frozen=True)
class RunningSite:
    url: str
    supervisor: Supervisor

    def wait_until(self, condition: Callable[[], bool], seconds: float = float("inf")) -> bool:
        deadline = time.monotonic() + seconds
        while not (met := condition()) and time.monotonic() < deadline:
            self.supervisor.tick()
        return met


def add_server_arguments(parser: argparse.ArgumentParser, data_dir: str = data_folder.DEFAULT) -> None:
    parser.add_argument("--port", type=int, default=8000, metavar="P", help="0 takes a free one (default: 8000)")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--workers", type=int, default=2, metavar="N", help="scoring workers (default: 2)")
    parser.add_argument(
        "--model-workers", type=int, default=1, metavar="N", help="0 if they run elsewhere (default: 1)"
    )
    add_data_dir(parser, data_dir)


@contextmanager
def running_site(
    arguments: argparse.Namespace, before_start: Callable[[], None] = lambda: None
) -> Iterator[RunningSite]:
    with (
        closing(_listen(arguments.host, arguments.port)) as listener,
        # The path of a unix socket may have only about 100 characters, so the data folder will not do.
        tempfile.TemporaryDirectory(prefix="speechboard-") as private,
        Supervisor() as supervisor,
    ):
        before_start()
        host, port = listener.getsockname()[:2]
        if host in ("0.0.0.0", "::") and not os.environ.get("SPEECHBOARD_URL"):
            print("To let other machines in, set SPEECHBOARD_URL to the address that they will open.", flush=True)
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = os.environ.get("SPEECHBOARD_URL") or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        os.environ["SPEECHBOARD_URL"] = url
        site = RunningSite(url.rstrip("/"), supervisor)

        _start_redis(site, Path(private))
        start_django(arguments.data_dir, migrate=True)
        _allow_open_files()
        supervisor.start(Child("The web server", _gunicorn(listener), pass_fds=[listener.fileno()]))
        # A team holds one worker of a queue at most, so a second one is always free for the others.
        checkers = 1 if arguments.workers == 1 else 2
        for queue, count in {"check": checkers, "score": arguments.workers, "gpu": arguments.model_workers}.items():
            for _ in range(count):
                supervisor.start(Child(f"A {queue} worker", [*SPEECHBOARD, "worker", queue]))
        if arguments.workers != 1:
            queues = ["check", "score"] if arguments.workers else ["check"]
            supervisor.start(Child("The quick worker", [*SPEECHBOARD, "worker", "--quick", *queues]))
        supervisor.start(Child("The sweeper", [*SPEECHBOARD, "manage", "sweep"]))
        if not site.wait_until(lambda: _answers(host, port), START_SECONDS):
            raise SystemExit("The web server did not start. Its messages are above.")
        print(f"Data folder: {settings.DATA_DIR}", flush=True)
        yield site


def _listen(host: str, port: int) -> socket.socket:
    """The socket is bound here and handed to gunicorn, so requests wait instead of failing while it restarts."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise SystemExit(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from None


def _start_redis(site: RunningSite, folder: Path) -> None:
    if os.environ.get("REDIS_URL"):
        print("Queues: RQ, on the Redis of REDIS_URL.", flush=True)
        return
    program = redis_program()
    if program is None:
        print("Queues: no redis-server or valkey-server found, so workers take jobs from the database.", flush=True)
        return
    path = folder / "redis.sock"
    options = ["--port", "0", "--unixsocket", str(path), "--save", "", "--dir", str(folder), "--logfile", os.devnull]
    site.supervisor.start(Child("Redis", [program, *options], stops_last=True))
    if not site.wait_until(path.exists, 10):
        raise SystemExit(f"{program} did not start. Mend it, take it off PATH, or set REDIS_URL.")
    os.environ["REDIS_URL"] = f"unix://{path}"
    print(f"Queues: RQ, on a private {Path(program).name}.", flush=True)


def _allow_open_files() -> None:
    """Under the usual limit of 1,024, the sockets of a crowd of readers would leave no file for an upload."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < OPEN_FILES else OPEN_FILES, hard))


def _gunicorn(listener: socket.socket) -> list[str]:
    threads = settings.UPLOAD_THREADS + settings.DOWNLOAD_THREADS + settings.PAGE_THREADS + SPARE_THREADS
    return [
        *[sys.executable, "-m", "gunicorn", "speechboard.wsgi", f"--bind=fd://{listener.fileno()}"],
        *[f"--workers={settings.WEB_PROCESSES}", f"--threads={threads}"],
        *["--worker-class=gthread", "--preload", "--graceful-timeout=5", "--limit-request-field_size=65536"],
        # A process that is killed takes its uploads with it, so one that is merely slow is given time.
        "--timeout=300",
        # By default gunicorn opens a control socket in the home folder, which two sites would share.
        *["--no-control-socket", "--log-level=warning"],
    ]


def _answers(host: str, port: int) -> bool:
    with closing(http.client.HTTPConnection(host, port, timeout=1)) as connection:
        try:
            connection.request("GET", "/livez", headers={"Host": "localhost"})
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
