"""What organizers are told of a setup's models: how long a submission takes, and which workers lack them."""

import math
from dataclasses import dataclass

from django.conf import settings

from speechboard.challenges.models import Setup
from speechboard.submissions.evaluations.fitness import fit_workers, unfit_workers
from speechboard.submissions.models import UnfitWorker
from speechboard_scoring.inference.parts import MIN_SECONDS


@dataclass(frozen=True)
class ModelWork:
    setup: Setup
    workers: int
    unfit: list[UnfitWorker]

    @property
    def is_stranded(self) -> bool:
        return bool(self.unfit) and not self.workers

    @property
    def has_unsigned_pins(self) -> bool:
        return any(pin not in self.setup.signature for pin in (self.setup.pins or {}).values())

    @property
    def seconds(self) -> float | None:
        """Estimates a submission of new items on idle workers, each as fast as the one that tried the setup."""
        pace, items = self.setup.seconds_an_item, self.setup.item_count
        if not (pace and items):
            return None
        parts = math.ceil(items * MIN_SECONDS / settings.PART_SECONDS) if self.setup.phase.task.scorer.has_parts else 1
        return pace * items / max(1, min(self.workers, parts))


def model_work(setup: Setup) -> ModelWork | None:
    """Returns None for a setup that scores nothing with models."""
    is_in_use = setup.pk == setup.phase.active_setup_id or (setup.is_pending and setup.signature)
    if not is_in_use or setup.is_ahead:
        return None
    unfit = list(unfit_workers(setup))
    return ModelWork(setup, fit_workers(setup).count(), unfit) if setup.pins or unfit else None
