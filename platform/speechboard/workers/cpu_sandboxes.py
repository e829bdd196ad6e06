"""The sandbox of jobs that run no model.

After a fork, the worker pays a fault for each page that it writes to, which costs more than scoring a small file.
So a worker uses one sandbox for job after job, until one goes wrong in it or leaves it large.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from speechboard.challenges.models import TrackTask
from speechboard.workers.sandbox import Limits, Sandbox
from speechboard_scoring.task import get_task, task_names

MOST_GROWTH_MB = 64


class CpuSandboxes:
    def __init__(self) -> None:
        self._kept: Sandbox | None = None
        self._keeps = False

    @contextmanager
    def reused(self) -> Iterator[None]:
        """Outside this, each job has its own, so that a program that runs one job is left with no child."""
        self._keeps = True
        try:
            yield
        finally:
            self._keeps = False
            self._close()

    @contextmanager
    def lend(self) -> Iterator[Sandbox]:
        if self._kept is None or not self._kept.is_alive:
            self._close()
            warm_up()
            self._kept = Sandbox(Limits(settings.JOB_SECONDS, settings.JOB_MEMORY_MB))
        is_fit = False
        try:
            yield self._kept
            is_fit = self._keeps and self._kept.growth_mb < MOST_GROWTH_MB
        finally:
            if not is_fit:
                self._close()

    def _close(self) -> None:
        if self._kept:
            self._kept.close()
        self._kept = None


def warm_up() -> None:
    """Only for the kinds of task that the site has, so that a worker that was killed is soon back."""
    for kind in set(TrackTask.objects.values_list("kind", flat=True)) & set(task_names()):
        get_task(kind).warm_up()


cpu_sandboxes = CpuSandboxes()
