"""The lines of `speechboard doctor`, and how a check is kept short and free of secrets."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from django.db import connection

Verdict = Literal["ok", "note", "FAULT"]
Line = tuple[Verdict, str]

CONNECT_SECONDS = 5
CHECK_SECONDS = 15

# An error's own text may quote a password or a key, so only these words are passed on.
CAUSES = {
    "the login was refused": ("authenticat", "password", "accesskey", "signature", "accessdenied", "forbidden"),
    "no credentials were found": ("locate credentials",),
    "the connection was refused": ("connection refused", "could not connect"),
    "no answer came in time": ("timed out", "timeout", "canceling statement"),
    "it asks for fewer requests": ("(429)", "slowdown", "slow down", "toomanyrequests", "throttl"),
    "it is unavailable": ("(500)", "(502)", "(503)", "(504)", "internalerror)", "serviceunavailable"),
    "the connection broke": ("retriesexceeded", "connection broken", "connection was closed"),
    "it is locked": ("is locked",),
    "it needs a VACUUM": ("wraparound",),
    "the host's name is unknown": ("name or service", "name resolution", "resolve host", "translate host"),
    "TLS failed": ("certificate", "[ssl", "starttls"),
    "it does not exist": ("does not exist", "no such file", "nosuchbucket"),
    "writing is not allowed": ("permission denied", "read-only", "readonly"),
    "it is full": ("no space", "disk is full", "quota", "maxmemory"),
}


@dataclass(frozen=True)
class Check:
    part: str
    run: Callable[[], Iterable[Line]]
    fix: str  # This is shown if the check raises or hangs.


def run_checks(checks: Sequence[Check]) -> Iterator[tuple[str, Line]]:
    """Runs them all at once, in threads that can be left behind, since not every client keeps to a time-out."""
    results: list[list[Line]] = [[] for _ in checks]
    threads = [threading.Thread(target=_run, args=pair, daemon=True) for pair in zip(checks, results, strict=True)]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + CHECK_SECONDS
    for check, thread, lines in zip(checks, threads, results, strict=True):
        thread.join(max(0, deadline - time.monotonic()))
        late: list[Line] = [("FAULT", f"No answer in {CHECK_SECONDS} s. {check.fix}")] if thread.is_alive() else []
        yield from ((check.part, line) for line in lines + late)


def _run(check: Check, lines: list[Line]) -> None:
    try:
        with closing(connection):
            for line in check.run():
                lines.append(line)
    except Exception as error:
        lines.append(("FAULT", f"Failed: {cause(error)}. {check.fix}"))


def cause(error: Exception) -> str:
    name = type(error).__name__
    text = f"{name} {error}".lower()
    return next((words for words, signs in CAUSES.items() if any(sign in text for sign in signs)), name)
