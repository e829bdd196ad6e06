"""Starts a site's processes, restarts any that ends, and stops them all."""

import logging
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import FrameType

from speechboard_scoring.system.parallel import end_with_parent

logger = logging.getLogger(__name__)

RESTART_SECONDS = 2
GRACE_SECONDS = 4


@dataclass
class Child:
    name: str
    command: Sequence[str]
    pass_fds: Sequence[int] = ()
    stops_last: bool = False
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0

    def start(self) -> None:
        # The child gets a process group of its own, so that Ctrl-C reaches the supervisor alone.
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            pass_fds=self.pass_fds,
            process_group=0,
            preexec_fn=lambda: end_with_parent(signal.SIGTERM),
        )
        self.started_at = time.monotonic()


class Stopped(Exception):
    pass


class Supervisor:
    def __init__(self) -> None:
        self._children: list[Child] = []
        self._stopping = False

    def __enter__(self) -> "Supervisor":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # This keeps nohup working.
                signal.signal(number, self._request_stop)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        for last in (False, True):
            _stop([child.process for child in self._children if child.process and child.stops_last == last])
        return kind is Stopped

    def start(self, child: Child) -> None:
        self._children.append(child)
        child.start()

    def tick(self) -> None:
        """Waits a moment and restarts children that ended. It raises `Stopped` after SIGINT or SIGTERM."""
        time.sleep(0.1)
        if self._stopping:
            raise Stopped
        for child in self._children:
            code = child.process.poll() if child.process else None
            if code is not None and time.monotonic() - child.started_at > RESTART_SECONDS:
                logger.warning("%s ended with code %s and is started again.", child.name, code)
                child.start()

    def _request_stop(self, number: int, frame: FrameType | None) -> None:
        self._stopping = True


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    """A worker takes the first SIGTERM as "finish your job" and the second as "hand it back"."""
    for number in (signal.SIGTERM, signal.SIGTERM, signal.SIGKILL):
        deadline = time.monotonic() + GRACE_SECONDS
        for process in processes:
            process.send_signal(number)
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
