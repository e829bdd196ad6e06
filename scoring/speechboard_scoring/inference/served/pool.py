"""The servers of one role during one stage: which takes the next request, and which must back off."""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from speechboard_scoring.hooks import ModelUnavailable
from speechboard_scoring.inference.served.settings import ROLE_NAMES, Host, read_settings

RETRIES = 5  # beyond one try for each server
FIRST_BACKOFF = 0.5
MAX_BACKOFF = 60.0


class Fault(Exception):
    """One failed request. `problem` is safe for teams to read, and the exception's own text is for the log."""

    def __init__(self, problem: str, details: str, wait: float = 0) -> None:
        super().__init__(details)
        self.problem, self.wait = problem, wait


class Stopped(Exception):
    """The stage has ended, so nobody waits for this request."""


@dataclass
class Server:
    url: str
    in_flight: int = 0
    sent: int = 0
    failures: int = 0  # in a row
    failed_at: float = 0.0
    paused_until: float = 0.0
    dropped_for: Fault | None = None


class Pool:
    def __init__(self, role: str, host: Host | None = None) -> None:
        self.role, self.subject, self.settings = role, ROLE_NAMES[role], read_settings(role, host)
        self.stopped = threading.Event()
        self.successes = 0
        self._servers = [Server(url) for url in self.settings.urls]
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self) -> Iterator[Server]:
        server = self._take()
        try:
            yield server
        finally:
            with self._lock:
                server.in_flight -= 1

    def _take(self) -> Server:
        while not self.stopped.is_set():
            with self._lock:
                usable = [server for server in self._servers if not server.dropped_for]
                if not usable and (fault := self._servers[0].dropped_for):
                    raise ModelUnavailable(fault.problem) from fault
                now = time.monotonic()
                if ready := [server for server in usable if server.paused_until <= now]:
                    # A failing server gets one request at a time, so one that hangs cannot hold up many threads.
                    best = min(ready, key=lambda s: (bool(s.failures and s.in_flight), s.in_flight, s.sent))
                    best.in_flight += 1
                    best.sent += 1
                    return best
                wait = min(server.paused_until for server in usable) - now
            self.stopped.wait(wait)
        raise Stopped

    def succeeded(self, server: Server) -> None:
        with self._lock:
            server.failures = 0
            self.successes += 1

    def back_off(self, server: Server, sent_at: float, failures_of_request: int, at_least: float) -> None:
        with self._lock:
            now = time.monotonic()
            if sent_at >= server.failed_at:  # Requests that were in flight together count as one failure.
                server.failures += 1
                server.failed_at = now
            doublings = min(max(server.failures, failures_of_request) - 1, 10)
            pause = min(FIRST_BACKOFF * 2**doublings, MAX_BACKOFF) * random.uniform(0.8, 1)
            server.paused_until = max(server.paused_until, now + max(pause, at_least))

    def is_down(self) -> bool:
        """Threads take turns at a dead server, so any one request would be slow to use up its own tries."""
        return all(server.dropped_for or server.failures > RETRIES for server in self._servers)

    def drop(self, server: Server, fault: Fault) -> None:
        with self._lock:
            server.dropped_for = fault
