"""The servers of one role during one stage: which takes the next request, and which must back off."""

import logging
import math
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from speechboard_scoring.inference.served import faults
from speechboard_scoring.inference.served.listing import Listing
from speechboard_scoring.inference.served.settings import ROLE_NAMES, Host, read_settings

logger = logging.getLogger(__name__)

RETRIES = 5  # These come on top of one try for each server.
FIRST_BACKOFF = 0.5
MAX_BACKOFF = 60.0
POLL_SECONDS = 0.02  # A server that has been slowed down is checked this often for a free place.
NOTABLE_WAIT = 5


class Stopped(Exception):
    """The stage has ended, so nobody waits for this request."""


@dataclass
class Server:
    url: str
    in_flight: int = 0
    sent: int = 0
    failures: int = 0  # A success resets this and `rate_limits`.
    failed_at: float = 0.0
    paused_until: float = 0.0
    max_in_flight: float = math.inf
    rate_limits: int = 0
    dropped_for: faults.Fault | None = None
    listing: Listing | None = None


class Pool:
    def __init__(self, role: str, host: Host | None = None) -> None:
        self.role, self.subject, self.settings = role, ROLE_NAMES[role], read_settings(role, host)
        self.is_hosted = host is not None and self.settings.urls == (host.url,)
        self.stopped = threading.Event()
        self.successes = 0
        self._limited_since: float | None = None
        self._servers = [Server(url) for url in self.settings.urls]
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self, only: Server | None = None) -> Iterator[Server]:
        server = self._take([only] if only else self._servers)
        try:
            yield server
        finally:
            with self._lock:
                server.in_flight -= 1

    def _take(self, servers: list[Server]) -> Server:
        while not self.stopped.is_set():
            with self._lock:
                usable = [server for server in servers if not server.dropped_for]
                if not usable and (fault := servers[0].dropped_for):
                    raise fault.raised_as(fault.problem) from fault
                now = time.monotonic()
                if ready := [s for s in usable if s.paused_until <= now and s.in_flight + 1 <= s.max_in_flight]:
                    # A failing server gets one request at a time, so one that hangs cannot hold up many threads.
                    best = min(ready, key=lambda s: (bool(s.failures and s.in_flight), s.in_flight, s.sent))
                    best.in_flight += 1
                    best.sent += 1
                    return best
                wait = min(server.paused_until for server in usable) - now
            self.stopped.wait(wait if wait > 0 else POLL_SECONDS)
        raise Stopped

    def succeeded(self, server: Server) -> None:
        with self._lock:
            server.failures = server.rate_limits = 0
            server.max_in_flight += 1 / server.max_in_flight
            self.successes += 1
            self._limited_since = None

    def slow_down(self, server: Server, sent_at: float, at_least: float) -> bool:
        """Halves the requests in flight, which then grow again slowly. Returns whether it is worth going on."""
        with self._lock:
            now = time.monotonic()
            if is_first := sent_at >= server.failed_at:  # Requests that were in flight together count as one.
                server.rate_limits += 1
                server.failed_at = now
                server.max_in_flight = max(1, server.in_flight / 2)
            pause = max(_backoff(server.rate_limits), at_least)
            server.paused_until = max(server.paused_until, now + pause)
            self._limited_since = self._limited_since or now
            if now - self._limited_since > faults.MAX_WAIT:
                return False
        if is_first and pause >= NOTABLE_WAIT:
            logger.warning("The %s is at its rate limit. Waiting %.0f s.", self.subject, pause)
        return True

    def back_off(self, server: Server, sent_at: float, failures_of_request: int, at_least: float) -> None:
        with self._lock:
            now = time.monotonic()
            if sent_at >= server.failed_at:  # Requests that were in flight together count as one failure.
                server.failures += 1
                server.failed_at = now
            pause = _backoff(max(server.failures, failures_of_request))
            server.paused_until = max(server.paused_until, now + max(pause, at_least))

    def is_down(self) -> bool:
        """Threads take turns at a dead server, so any one request would be slow to use up its own tries."""
        return all(server.dropped_for or server.failures > RETRIES for server in self._servers)

    def drop(self, server: Server, fault: faults.Fault) -> None:
        with self._lock:
            server.dropped_for = fault


def _backoff(failures: int) -> float:
    return min(FIRST_BACKOFF * 2 ** min(failures - 1, 10), MAX_BACKOFF) * random.uniform(0.8, 1)
