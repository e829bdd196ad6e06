"""Which job a worker takes next.

1. Setups and uploads come first, then rescores, certifications and fingerprints.
2. Among the phases that wait, a worker shares its time equally, so one long job is worth many short ones.
3. Within a phase, teams take turns.

No order helps while every worker is in a long job. So a quick worker runs beside them, which gives up any job that
is not short.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Expression, F, Min, QuerySet, Value
from django.db.models.functions import Floor, Log

from speechboard.challenges.models import Setup
from speechboard.core.jobs import Job
from speechboard.submissions.evaluations.fitness import left_to_others
from speechboard.submissions.models import Certification, Evaluation, FingerprintJob, PartJob

QUICK_SECONDS = 5
QUICK_BYTES = 50 << 20  # Fetching a file is outside the sandbox, and so outside its time limit.

# These are tried one after the other. Each maps a kind of job to the lookup of its phase.
PRIORITIES: list[dict[type[Job], str]] = [
    {Setup: "phase", Evaluation: "setup__phase", PartJob: "setup__phase"},
    {Certification: "evaluation__setup__phase"},
    {FingerprintJob: "setup__phase"},
]


class Claim(NamedTuple):
    job: Job
    phase_id: int


class _Line(NamedTuple):
    """The jobs of one kind that wait in one phase."""

    is_rescore: bool
    phase_id: int
    since: datetime
    jobs: QuerySet[Any]


class Scheduler:
    """Each worker keeps its own account. Since each is fair, so are all together, and a restart loses nothing."""

    def __init__(self, *, is_quick: bool = False) -> None:
        self.is_quick = is_quick
        # A phase has had this many seconds more than the one that was served last.
        self._leads: dict[int, float] = {}

    def claim(self, queues: Sequence[str]) -> Claim | None:
        # Nobody waits for a fingerprint.
        for kinds in PRIORITIES[:-1] if self.is_quick else PRIORITIES:
            lines = [line for kind, phase in kinds.items() for line in self._lines(kind, phase, queues)]
            for line in self._in_order(lines):
                if job := line.jobs.model.claim_first(line.jobs):
                    # Leads count from this phase's, so a phase saves nothing up while it is idle.
                    least = self._leads.get(line.phase_id, 0)
                    self._leads = {phase: lead - least for phase, lead in self._leads.items() if lead > least}
                    return Claim(job, line.phase_id)
        return None

    def charge(self, phase_id: int, seconds: float) -> None:
        self._leads[phase_id] = self._leads.get(phase_id, 0) + seconds

    def _in_order(self, lines: list[_Line]) -> list[_Line]:
        """The sort is stable, so a phase's setup comes before its uploads."""
        since = {line.phase_id: line.since for line in sorted(lines, key=lambda line: line.since, reverse=True)}
        return sorted(
            lines, key=lambda line: (line.is_rescore, self._leads.get(line.phase_id, 0), since[line.phase_id])
        )

    def _lines(self, kind: type[Job], phase: str, queues: Sequence[str]) -> Iterator[_Line]:
        if kind is PartJob and "gpu" not in queues:
            return
        due = kind._default_manager.none()
        for queue in queues:
            if self.is_quick:
                due |= kind.due(queue).filter(is_long=False)
            else:
                due |= kind.claimable(queue).exclude(*left_to_others(kind, queue))
        due = due.annotate(again=F("is_rescore") if kind in (Evaluation, PartJob) else Value(False))
        for is_rescore, phase_id, since in due.values_list("again", phase).annotate(Min("due_at")).order_by():
            jobs = due.filter(**{phase: phase_id}).order_by(*self._order(kind))
            yield _Line(is_rescore, phase_id, since, jobs)

    def _order(self, kind: type[Job]) -> Sequence[str | Expression]:
        """A quick worker begins with the smallest files. Teams take turns among those of one order of magnitude."""
        if self.is_quick and kind is Evaluation:
            return ["is_rescore", Floor(Log(10, F("submission__size") + 1)), *kind.CLAIM_ORDER[1:]]
        return kind.CLAIM_ORDER
