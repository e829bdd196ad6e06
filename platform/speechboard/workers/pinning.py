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
from speechboard.core.storage import read_bytes
from speechboard.submissions.evaluations import fitness
from speechboard.submissions.models import Evaluation, PartJob
from speechboard.workers.sandbox import Outage, Sandbox, Unfit
from speechboard.workers.steps import Rules
from speechboard_scoring.evaluation import model_pins, try_models
from speechboard_scoring.hooks import Hooks, ModelMissing, ModelUnavailable
from speechboard_scoring.messages import Message, joined, sentences

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    pins: dict[str, str]
    seconds_an_item: float | None
    faults: list[str]
    reason_for_teams: str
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
    is_only_missing = all(isinstance(error, ModelMissing) for error in faults.values())
    return Trial(pins, seconds, list(faults), sentences(*map(str, faults.values())), log, is_only_missing)


def rules_if_fit(job: Evaluation | PartJob, rules: Rules, sandbox: Sandbox, folder: Path) -> Rules | None:
    """Returns the rules with their pins. If this worker lacks those models, the job is left to the others."""
    if rules.pins is None:
        trial = sandbox.run(folder, Hooks(), run_trial, rules, read_bytes(job.setup.inputs_key))
        if trial.faults:
            raise (Unfit if trial.may_pass_elsewhere else Outage)(trial.reason_for_teams, trial.log)
        # Another worker may have been first, so the check below is still needed.
        rules = replace(rules, pins=_pin_older_setup(job.setup, trial))
    if unfit := sandbox.run(folder, Hooks(), _why_unfit, rules):
        logger.warning("%s: %s\n%s", job, unfit.reason, unfit.log)
        fitness.leave_to_others(job, unfit.reason, unfit.log)
        return None
    fitness.note_fit(job.setup)
    return rules


def _why_unfit(hooks: Hooks, rules: Rules) -> Unfit | None:
    """This runs in the sandbox. To raise would close that, and unload the models of other setups."""
    try:
        model_pins(rules.task, rules.options)
    except ModelMissing as error:
        return Unfit(str(error), traceback.format_exc())
    return None


@transaction.atomic
def _pin_older_setup(setup: Setup, trial: Trial) -> dict[str, str]:
    """No score changes. Nobody knows which weights gave the earlier ones, so their signature does not claim these."""
    setup.phase.challenge.lock()
    phase, rows = setup.phase.locked(), Setup.objects.filter(pk=setup.pk)
    pins = trial.pins
    if rows.filter(pins__isnull=True).update(pins=pins, seconds_an_item=trial.seconds_an_item) and pins:
        if not setup.evaluations.filter(status=Status.SCORED).exists():
            rows.update(signature=setup.signature_with(pins))
            invalidate_boards(phase)
        action = Message("Pinned {setup} to {models}.", setup=as_written(setup), models=joined(pins.values()))
        audit(THE_SITE, phase.challenge, action)
    setup.refresh_from_db(fields=["pins", "signature"])
    return setup.pins or {}
