"""One board, one model: a setup's trial pins its models, and each later job makes sure that it has the same."""

import logging
import traceback
from dataclasses import dataclass, replace
from pathlib import Path

from django.db import transaction

from speechboard.challenges.audit import THE_SITE, audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Setup
from speechboard.core.jobs import Status
from speechboard.core.languages import as_written
from speechboard.submissions.evaluations import fitness
from speechboard.submissions.models import Evaluation, PartJob
from speechboard.workers.sandbox import Sandbox, Unfit
from speechboard.workers.steps import Rules
from speechboard_scoring.evaluation import model_pins, try_models
from speechboard_scoring.hooks import Hooks, ModelMissing, ModelUnavailable
from speechboard_scoring.messages import Message, joined

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    pins: dict[str, str]
    seconds_an_item: float | None
    faults: list[str]
    log: str
    may_pass_elsewhere: bool


def run_trial(hooks: Hooks, rules: Rules, inputs: bytes) -> Trial:
    """This runs in the sandbox."""
    task, given = rules.task, rules.task.inputs_type.model_validate_json(inputs)
    pins, faults = try_models(task, given, rules.options)
    seconds = None
    try:
        seconds = None if faults else task.seconds_an_item(given, replace(rules, pins=pins).options)
    except ModelUnavailable as error:
        faults[str(error)] = error
    log = "".join(line for error in faults.values() for line in traceback.format_exception(error))
    return Trial(pins, seconds, list(faults), log, all(isinstance(error, ModelMissing) for error in faults.values()))


def rules_if_fit(job: Evaluation | PartJob, rules: Rules, sandbox: Sandbox, folder: Path) -> Rules | None:
    """Returns the rules with their pins. If this worker lacks those models, the job is left to the others."""
    found = sandbox.run(folder, Hooks(), _find_models, rules)
    if isinstance(found, Unfit):
        logger.warning("%s: %s\n%s", job, found.reason, found.log)
        fitness.leave_to_others(job, found.reason, found.log)
        return None
    if rules.pins is None:
        # Another worker may have been first, and with other models.
        return rules_if_fit(job, replace(rules, pins=_pin_older_setup(job.setup, found)), sandbox, folder)
    fitness.note_fit(job.setup)
    return rules


def _find_models(hooks: Hooks, rules: Rules) -> dict[str, str] | Unfit:
    """This runs in the sandbox. To raise would close that, and unload the models of other setups."""
    try:
        return model_pins(rules.task, rules.options)
    except ModelMissing as error:
        return Unfit(str(error), traceback.format_exc())


@transaction.atomic
def _pin_older_setup(setup: Setup, pins: dict[str, str]) -> dict[str, str]:
    """No score changes. Nobody knows which weights gave the earlier ones, so their signature does not claim these."""
    setup.phase.challenge.lock()
    phase, rows = setup.phase.locked(), Setup.objects.filter(pk=setup.pk)
    if rows.filter(pins__isnull=True).update(pins=pins) and pins:
        if not setup.evaluations.filter(status=Status.SCORED).exists():
            rows.update(signature=setup.signature_with(pins))
            invalidate_boards(phase)
        action = Message("Pinned {setup} to {models}.", setup=as_written(setup), models=joined(pins.values()))
        audit(THE_SITE, phase.challenge, action)
    setup.refresh_from_db(fields=["pins", "signature"])
    return setup.pins or {}
