"""The worker's side of the scoring hooks: progress goes to the job's row, and model results to a cache."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from speechboard.core.database import database_now
from speechboard.core.jobs import Job
from speechboard.submissions.evaluations import model_results
from speechboard.submissions.models import Evaluation
from speechboard_scoring.hooks import Hooks

PROGRESS_SECONDS = 1


class CachingHooks(Hooks):
    def __init__(self, job: Job) -> None:
        self._job = job

    def recall(self, keys: Sequence[str]) -> dict[str, Any]:
        return model_results.recall(keys)

    def remember(self, entries: Mapping[str, Any]) -> None:
        model_results.remember(entries)
        if self._job.waiting_since or self._job.reason:
            # A model has answered, so an outage that comes later gets the full wait again.
            self._job.write(waiting_since=None, reason="")


class EvaluationHooks(CachingHooks):
    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__(evaluation)
        self._evaluation = evaluation
        self._written_at = 0.0

    def progress(self, stage: str, done: int, total: int) -> None:
        evaluation, now = self._evaluation, time.monotonic()
        if stage != evaluation.stage or done == 0:
            evaluation.write(stage=stage, stage_done=done, stage_total=total, stage_began_at=database_now())
        elif now - self._written_at >= PROGRESS_SECONDS:
            evaluation.write(stage_done=done, stage_total=total)
        else:
            return
        self._written_at = now
