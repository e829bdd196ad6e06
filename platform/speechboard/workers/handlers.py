"""What each kind of job does once it is claimed: fetch its files, run a step, record the outcome."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Setup, TrackTask
from speechboard.challenges.models.setup import signature_texts
from speechboard.core.jobs import Status, storable_log
from speechboard.core.storage import fetch, read_bytes, store_bytes
from speechboard.submissions.evaluations import fitness, parts, rescoring, upgrades
from speechboard.submissions.models import Certification, Evaluation, PartJob
from speechboard.workers import pinning, program_steps, programs, splits, steps
from speechboard.workers.hooks import CachingHooks, EvaluationHooks
from speechboard.workers.sandbox import Outage
from speechboard.workers.workspace import Workspace, recording, require_release, rules_of, store_file
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message, sentences, wording_of
from speechboard_scoring.messages.findings import Finding
from speechboard_scoring.options import UsageError
from speechboard_scoring.statistics.groups import LEGACY


class CannotRun(Exception):
    """The job fails at once, with this reason."""


def check_setup(setup: Setup, space: Workspace) -> None:
    require_release(setup)
    try:
        rules = rules_of(setup)
    except UsageError as error:
        setup.move(Status.REJECTED, findings=steps.as_json([Finding("error", str(error))]))
        return
    if missing := rules.task.missing_package(rules.options):
        setup.move(Status.REJECTED, findings=steps.as_json([Finding("error", missing, code="missing-package")]))
    elif not setup.phase.task.takes_program:
        if setup.status == Status.CHECKING:
            _check_reference(setup, rules, space.fetch_reference(setup), space)
        else:
            _try_models(setup, rules, space)
    elif setup.status == Status.CHECKING:
        programs.read_program(setup, space)
    elif (trial := programs.try_program(setup, space)) and trial.test_set:
        _check_reference(setup, rules_of(setup), trial.test_set, space, trial.findings)


def _check_reference(
    setup: Setup, rules: steps.Rules, path: Path, space: Workspace, warnings: Sequence[Finding] = ()
) -> None:
    wanted = _wanted_split(setup, rules, space)
    prepared, findings = space.sandbox.run(
        space.folder, Hooks(), steps.prepare_reference, rules, path, wanted, space.details_path
    )
    findings += warnings
    if prepared is None:
        setup.move(Status.REJECTED, findings=steps.as_json(findings))
        return
    setup.phase.refresh_from_db()  # Its feedback may have changed during the check.
    setup.grouping, setup.giveaway = prepared.grouping, wording_of(prepared.giveaway)
    setup.was_live = setup.was_live or _follows_live_giveaway(setup)
    # An upgrade only repeats the active setup, which holds its phase in the same way.
    if setup.is_held and not setup.upgrade_of_id:
        fault = Finding("error", setup.giveaway_notice, code="ids-tell-answers")
        setup.move(Status.REJECTED, findings=steps.as_json([fault, *findings]))
        return
    learned: dict[str, Any] = {
        "findings": steps.as_json(findings),
        "private_groups": prepared.split.private_groups,
        "keeps_sides": prepared.split.keeps_sides,
        "grouping": setup.grouping,
        "giveaway": setup.giveaway,
        "answers_digest": prepared.answers_digest,
        "was_live": setup.was_live,
        "rankable": prepared.rankable,
        "board_slices": prepared.board_slices,
        "item_count": prepared.item_count,
        "inputs_key": store_bytes("inputs", prepared.inputs),
        "items_key": store_bytes("items", prepared.items),
        "details_key": store_file("details", prepared.details),
    }
    if example := prepared.example:
        learned |= {"example_key": store_bytes("examples", example.content), "example_name": example.name}
    else:
        learned |= {"test_set_key": store_file("test-sets", path), "example_metrics": prepared.metrics, "log": ""}
    with recording(learned):
        # An upgrade has the models of the active setup, and must not end because one of them is down for a while.
        if prepared.has_models and not setup.upgrade_of_id:
            setup.move(Status.QUEUED, queue=rules.task.queue(rules.options), attempts=0, **learned)
        else:
            setup.pins = setup.pins if prepared.has_models else {}
            _accept(setup, rules, **learned)


def _wanted_split(setup: Setup, rules: steps.Rules, space: Workspace) -> splits.Wanted:
    once_private = {group for groups in setup.siblings().values_list("private_groups", flat=True) for group in groups}
    # The first setup from a bundle of an earlier release has the split that it had there.
    is_imported = setup.phase.active_setup is None and rules.option_values.get("group_by") == LEGACY
    return splits.Wanted(
        share=setup.private_share,
        seed=setup.split_seed,
        listed=setup.listed_groups,
        once_private=once_private,
        earlier=_earlier_split(setup, space),
        may_be_small=is_imported or setup.upgrade_of_id is not None,
    )


def _earlier_split(setup: Setup, space: Workspace) -> splits.Earlier | None:
    """Returns None while the split is free to change, as nothing was sent and no earlier release made it."""
    active = setup.phase.active_setup
    if not (active and active.private_groups and setup.has_split):
        return None
    try:
        options = active.parse_options()
    except UsageError:
        return None
    if not (setup.phase.submissions.exists() or options.group_by == LEGACY):
        return None
    return splits.Earlier(
        active.scorer if active.program else None,
        space.fetch_test_set(active, "earlier"),
        options.model_dump(mode="json", exclude_unset=True),
        active.private_groups,
        is_drawn_alike=(active.private_share, active.split_seed) == (setup.private_share, setup.split_seed),
    )


def _follows_live_giveaway(setup: Setup) -> bool:
    """Teams have those ids already, so to refuse a correction would only keep a wrong reference in use."""
    active = setup.phase.active_setup
    return bool(active and active.was_live and (active.giveaway or active.grouping is None))


def _try_models(setup: Setup, rules: steps.Rules, space: Workspace) -> None:
    trial = space.sandbox.run(space.folder, Hooks(), pinning.run_trial, rules, read_bytes(setup.inputs_key))
    if not trial.faults:
        fitness.note_fit(setup)
        setup.pins = trial.pins
        _accept(setup, rules, seconds_an_item=trial.seconds_an_item, log="")
        return
    reason, log = sentences(*trial.faults), storable_log(trial.log)
    fitness.note_unfit(setup, reason, log)
    if trial.may_pass_elsewhere and fitness.fit_workers(setup).exists():
        setup.hand_back(reason=sentences(reason, Message("The other model workers are tried.")), log=log)
    else:
        errors = steps.as_json([Finding("error", fault, code="model-unavailable") for fault in trial.faults])
        setup.move(Status.REJECTED, findings=[*errors, *setup.findings], reason="", log=log)


@transaction.atomic
def _accept(setup: Setup, rules: steps.Rules, **learned: Any) -> None:
    setup.phase.challenge.lock()
    setup.phase.locked()  # The phase is locked before the setup's own row, as when a setup is discarded.
    usual = setup.phase.task.scorer.ranking_metric_under(rules.options)
    TrackTask.objects.filter(pk=setup.phase.task_id, usual_metric="").update(usual_metric=usual)
    options = setup.parse_options()  # These have no pins, so that a correction can be compared with them.
    setup.move(
        Status.CHECKED,
        task_version=rules.task.version,
        resolved_options=options.model_dump(mode="json"),
        pins=setup.pins,
        metric_descriptions=[metric.describe() for metric in rules.metrics_over(setup.group_noun)],
        signature=setup.signature_with(setup.pins or {}),
        signature_parts=signature_texts(rules.task, options),
        reason="",
        **learned,
    )
    rescoring.adopt(setup)


def evaluate(evaluation: Evaluation, space: Workspace) -> None:
    if not upgrades.prepare_to_run(evaluation):
        return
    if evaluation.status == Status.SCORING and not parts.parts_are_done(evaluation):
        return
    rules = rules_of(evaluation.setup)
    if evaluation.status == Status.CHECKING:
        _check(evaluation, rules, space.fetch_submission(evaluation), space)
    elif rules.program:
        _score_by_program(evaluation, rules, space.fetch_submission(evaluation), space)
    elif evaluation.queue != "gpu":
        _score(evaluation, rules, space.fetch_submission(evaluation), space)
    elif pinned := pinning.rules_if_fit(evaluation, rules, space.sandbox, space.folder):
        _score(evaluation, pinned, space.fetch_submission(evaluation), space)


def _check(evaluation: Evaluation, rules: steps.Rules, path: Path, space: Workspace) -> None:
    outcome: dict[str, Any] = {"reason": "", "waiting_since": None}
    if rules.program:
        valid, findings = space.sandbox.run(space.folder, Hooks(), program_steps.check_upload, rules.program, path)
        outcome |= {"program_findings": [], "program_log": "", "was_refused": False}  # This may be a retry.
    else:
        inputs = read_bytes(evaluation.setup.inputs_key)
        valid, findings = space.sandbox.run(
            space.folder, Hooks(), steps.check_submission, rules, path, inputs, evaluation.is_rescore
        )
    outcome["findings"] = steps.as_json(findings)
    if not valid:
        evaluation.move(Status.REJECTED, **outcome)
    elif evaluation.submission.check_only and not rules.program:  # Only a run shows whether a program takes it.
        evaluation.move(Status.CHECKED, **outcome)
    else:
        queue = "score" if rules.is_shared else rules.task.queue(rules.options)
        evaluation.move(Status.QUEUED, queue=queue, attempts=0, **outcome)


def _score(evaluation: Evaluation, rules: steps.Rules, path: Path, space: Workspace) -> None:
    if missing := rules.task.missing_package(rules.options):
        raise Outage(Message("This worker lacks a package that scoring needs."), missing)
    reference = space.fetch_test_set(evaluation.setup)
    evaluation.write(stage="")
    sharing = (
        steps.Sharing(settings.PART_SECONDS, space.folder) if rules.is_shared and evaluation.queue != "gpu" else None
    )
    scores, findings = space.sandbox.run(
        space.folder,
        EvaluationHooks(evaluation),
        steps.score_submission,
        rules,
        path,
        reference,
        space.details_path,
        sharing,
        space.fetch_items(evaluation.setup),
    )
    if isinstance(scores, steps.Lacking):
        _share(evaluation, scores)
        return
    if scores is None:
        evaluation.move(Status.REJECTED, findings=steps.as_json(findings), reason="")
        return
    _record_scores(evaluation, rules, scores)


def _score_by_program(evaluation: Evaluation, rules: steps.Rules, path: Path, space: Workspace) -> None:
    if (outcome := programs.score(evaluation, rules, path, space)) is None:
        return
    scores, run = outcome
    if evaluation.submission.check_only:
        # Its log would tell the score, which a check is not to give.
        evaluation.move(Status.CHECKED, reason="", program_findings=steps.as_json(run.findings))
        return
    detailed = store_file("detailed-results", run.detailed_results)
    _record_scores(evaluation, rules, scores, detailed_results_key=detailed, **programs.words_of(run, run.findings))


def _record_scores(evaluation: Evaluation, rules: steps.Rules, scores: steps.Scores, **others: Any) -> None:
    keys: dict[str, Any] = others | {
        "statistics_key": store_bytes("statistics", scores.statistics),
        "draws_key": store_bytes("draws", scores.draws),
        "details_key": store_file("details", scores.details),
    }
    results: dict[str, Any] = {"metrics": scores.metrics, "slices": scores.slices, "intervals": scores.intervals}
    results["findings"] = [*evaluation.findings, *steps.as_json(scores.findings)]
    # The models' libraries are those of the workers that ran them.
    results["libraries"] = rules.task.library_versions(rules.options)
    for libraries in evaluation.parts.values_list("libraries", flat=True):
        results["libraries"] |= libraries
    with recording(keys), transaction.atomic():
        phase = evaluation.setup.phase.locked()
        evaluation.move(Status.SCORED, reason="", **results, **keys)
        if evaluation.setup_id == phase.active_setup_id:
            invalidate_boards(phase)
        rescoring.catch_up(phase, evaluation.submission, evaluation.setup)
        parts.drop_parts(evaluation.parts.all())


def _share(evaluation: Evaluation, lacking: steps.Lacking) -> None:
    if evaluation.parts.filter(round=parts.MAX_ROUNDS).exists():
        raise CannotRun(
            Message("The model workers do not give what this worker looks for. They may run different releases.")
        )
    parts.add_parts(evaluation, [(store_file("parts", path), size) for path, size in lacking.parts])


def run_part(part: PartJob, space: Workspace) -> None:
    if not parts.keep_if_wanted(part):
        return
    if part.setup.is_ahead:
        raise Outage(Message("A model worker lacks the release of the task that the setup is for."), "")
    rules = pinning.rules_if_fit(part, rules_of(part.setup, with_withdrawn=False), space.sandbox, space.folder)
    if rules is None:
        return
    parts.begin_part(part)
    path = fetch(part.file_key, space.folder / "part")
    libraries = space.sandbox.run(space.folder, CachingHooks(part), steps.run_part, rules, path, space.folder / "clips")
    part.move(Status.SCORED, libraries=libraries, reason="", waiting_since=None)


def certify(certification: Certification, space: Workspace) -> None:
    evaluation = certification.evaluation
    if not evaluation.setup.is_current:
        raise CannotRun(Message("The scorer that gave these scores has been replaced."))
    rules = rules_of(evaluation.setup)
    other = rules.task.cross_check(rules.options)
    rules = replace(rules, option_values=other.model_dump(mode="json") if other else rules.option_values)
    if missing := rules.task.missing_package(rules.options):
        raise CannotRun(missing)
    paths = space.fetch_submission(evaluation), space.fetch_test_set(evaluation.setup)
    scores, _ = space.sandbox.run(space.folder, Hooks(), steps.score_submission, rules, *paths)
    agrees = isinstance(scores, steps.Scores) and scores.metrics == evaluation.metrics
    log = "" if agrees else f"Stored: {evaluation.metrics}\nComputed again: {getattr(scores, 'metrics', None)}"
    certification.move(Status.SCORED, agrees=agrees, signature=rules.task.signature(rules.options), log=log, reason="")
    invalidate_boards(evaluation.setup.phase)
