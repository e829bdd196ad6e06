"""A worker reuses its sandboxes, since loading a model, and even a fork, costs more than a small job."""

import atexit
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.conf import settings

from speechboard.challenges.models import TrackTask
from speechboard.workers.sandbox import Limits, Sandbox
from speechboard.workers.scheduling import QUICK_SECONDS
from speechboard_scoring.task import get_task, task_names


@dataclass
class SandboxKeeper:
    """It lends one sandbox to job after job, until a job goes wrong in it or leaves it too large."""

    start: Callable[[], Sandbox]
    reuses: bool
    max_growth_mb: float = math.inf
    _sandbox: Sandbox | None = None

    @contextmanager
    def lend(self) -> Iterator[Sandbox]:
        if self._sandbox is None or not self._sandbox.is_alive:
            self.close()
            self._sandbox = self.start()
            atexit.register(self.close)  # A program that ran a job would otherwise wait for this child for ever.
        is_fit = False
        try:
            yield self._sandbox
            is_fit = self.reuses and self._sandbox.growth_mb < self.max_growth_mb
        finally:
            if not is_fit:
                self.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        if self._sandbox:
            self._sandbox.close()
        self._sandbox = None


def warm_up() -> None:
    """Imports only the scorers that the site uses, so that a worker that was killed is soon back."""
    for kind in set(TrackTask.objects.values_list("kind", flat=True)) & set(task_names()):
        get_task(kind).warm_up()


def _start_for_cpu_jobs() -> Sandbox:
    warm_up()
    return Sandbox(Limits(settings.JOB_SECONDS, settings.JOB_MEMORY_MB))


def _start_for_quick_jobs() -> Sandbox:
    warm_up()
    return Sandbox(Limits(min(QUICK_SECONDS, settings.JOB_SECONDS), settings.JOB_MEMORY_MB, is_quick=True))


# Only a worker turns its reuse on, so that a program that runs one job is left with no child.
cpu_keeper = SandboxKeeper(_start_for_cpu_jobs, reuses=False, max_growth_mb=64)
quick_keeper = SandboxKeeper(_start_for_quick_jobs, reuses=True, max_growth_mb=64)
model_keeper = SandboxKeeper(
    lambda: Sandbox(Limits(settings.MODEL_JOB_SECONDS, settings.MODEL_JOB_MEMORY_MB)), reuses=True
)
