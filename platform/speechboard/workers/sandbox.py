"""Scoring code runs in a child process, so that limits hold even if it hangs, keeps the GIL or crashes."""

import math
import multiprocessing
import os
import shutil
import signal
import tempfile
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import psutil

from speechboard.core.storage import RESERVED_BYTES, is_disk_full
from speechboard_scoring.hooks import Hooks, ModelMissing, ModelUnavailable
from speechboard_scoring.messages import Message
from speechboard_scoring.system.parallel import end_with_parent

WATCH_SECONDS = 0.2
DISK_FULL = Message("The server's disk is full.")

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory_mb: int
    is_quick: bool = False


class TooLong(Exception):
    """The job is not for a quick worker. That is no fault of the job's."""


class OverLimits(Exception):
    """Trying again would end the same way."""


class Crashed(Exception):
    """The child raised or died. The text may quote the reference, so it is for organizers only."""


class Outage(Exception):
    """Something that the job needs is unavailable. The reason is for the team, and the log for organizers."""

    def __init__(self, reason: str, log: str) -> None:
        super().__init__(reason, log)
        self.reason, self.log = reason, log


class Unfit(Outage):
    """This worker cannot run exactly the job's models, though another may."""


class StorageOutage(Outage):
    """No job can do without storage and disk space, so these are waited for however long it takes."""


class Sandbox:
    """A fork of the worker, which has imported the scorers. The worker must never have run torch."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._first_bytes = _own_bytes(psutil.Process())
        context = multiprocessing.get_context("fork")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, self._pipe))
        self._process.start()
        far_end.close()

    def run(
        self, folder: Path, hooks: Hooks, step: Callable[Concatenate[Hooks, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Calls `step` in the child. Its temporary files go to `folder`, so a killed child leaves none behind."""
        deadline = time.monotonic() + self.limits.seconds
        next_check = time.monotonic() + WATCH_SECONDS  # A check reads all of /proc, and most jobs end sooner.
        try:
            self._pipe.send((folder, step, args, kwargs))
            while True:
                if time.monotonic() >= next_check:
                    self._enforce_limits(deadline, folder)
                    next_check = time.monotonic() + WATCH_SECONDS
                if not self._pipe.poll(WATCH_SECONDS):
                    continue
                kind, content = self._pipe.recv()
                if kind == "returned":
                    return content
                if kind == "raised":
                    raise content
                self._pipe.send(getattr(hooks, kind)(*content))
        except (EOFError, ConnectionError):
            self._process.join(1)
            raise Crashed(f"The scoring process died with exit code {self._process.exitcode}.") from None

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    @property
    def growth_mb(self) -> float:
        try:
            return (_own_bytes(psutil.Process(self._process.pid)) - self._first_bytes) / (1 << 20)
        except psutil.NoSuchProcess:
            return math.inf

    def kill(self) -> None:
        """Ends the child and its own children. Any thread may call this."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid or 0, signal.SIGKILL)
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._pipe.close()

    def _enforce_limits(self, deadline: float, folder: Path) -> None:
        # Half of what uploads leave free is for jobs. The rest lets the database go on writing.
        if shutil.disk_usage(folder).free < RESERVED_BYTES // 2:
            raise StorageOutage(DISK_FULL, f"The disk of {folder.parent} is nearly full.")
        if time.monotonic() > deadline:
            if self.limits.is_quick:
                raise TooLong
            raise OverLimits(
                Message("It took longer than the limit of {seconds:g} seconds.", seconds=self.limits.seconds)
            )
        with suppress(psutil.NoSuchProcess):
            # The limit holds for each process: forked ones share most of their memory, so a sum would mislead.
            child = psutil.Process(self._process.pid)
            if max(each.memory_info().rss for each in [child, *child.children()]) > self.limits.memory_mb << 20:
                raise OverLimits(
                    Message("It needed more memory than the limit of {memory_mb} MiB.", memory_mb=self.limits.memory_mb)
                )


def _own_bytes(process: psutil.Process) -> int:
    """Mapped libraries are left out. A fork starts without their pages, which would hide as much of its growth."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


class _ParentHooks(Hooks):
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def progress(self, stage: str, done: int, total: int) -> None:
        self._ask("progress", stage, done, total)

    def recall(self, keys: Sequence[str]) -> dict[str, Any]:
        return self._ask("recall", keys)

    def remember(self, entries: Mapping[str, Any]) -> None:
        self._ask("remember", entries)

    def _ask(self, method: str, *args: object) -> Any:
        self._pipe.send((method, args))
        return self._pipe.recv()


def _serve(pipe: Connection, parents_end: Connection) -> None:
    parents_end.close()
    end_with_parent()
    os.setpgid(0, 0)  # Ctrl-C is for the worker, which decides what becomes of the job.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    with suppress(EOFError):
        while True:
            folder, step, args, kwargs = pipe.recv()
            tempfile.tempdir = str(folder)
            try:
                pipe.send(("returned", step(_ParentHooks(pipe), *args, **kwargs)))
            except ModelUnavailable as outage:
                kind = Unfit if isinstance(outage, ModelMissing) else Outage
                pipe.send(("raised", kind(str(outage), traceback.format_exc())))
            except Exception as error:
                log = traceback.format_exc()
                pipe.send(("raised", StorageOutage(DISK_FULL, log) if is_disk_full(error) else Crashed(log)))
