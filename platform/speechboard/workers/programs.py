"""The jobs of a setup that has an organizer's program: its trial, and whose fault a run without a score is."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from speechboard.challenges.approvals import is_approved, resume
from speechboard.challenges.models import Setup
from speechboard.core.jobs import Job, Status, storable_log
from speechboard.submissions.evaluations import fitness
from speechboard.submissions.models import Evaluation
from speechboard.submissions.models.submission import REFUSED
from speechboard.teams.mail import notify_administrators
from speechboard.workers import program_steps, steps
from speechboard.workers.sandbox import Outage, OverLimits
from speechboard.workers.workspace import Workspace
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Finding
from speechboard_scoring.tasks.program.options import Declared
from speechboard_scoring.tasks.program.program import Program
from speechboard_scoring.tasks.program.running import Ending, Run, Sources
from speechboard_scoring.tasks.program.sandbox import Host, Limits

USUAL_REFUSAL = Message(
    "The scoring program refused this file. Its reasons are not shown, as they could give the reference away. "
    "Compare your file with the format on the challenge's pages, or ask the organizers."
)
NO_USABLE_SCORE = Message("The scoring program gave no usable score for it. The organizers can see why.")


def read_program(setup: Setup, space: Workspace) -> None:
    """Whatever can be found without running it is found first, so that nobody approves a program in vain."""
    if not setup.example_key:
        _reject(setup, Message("The program needs an example submission to be tried on. Upload one."), "no-example")
        return
    options = setup.parse_options()
    assert isinstance(options, Declared)
    program = space.sandbox.run(space.folder, Hooks(), program_steps.read_files, _sources(setup, space), options)
    if isinstance(program, Finding):
        setup.move(Status.REJECTED, findings=steps.as_json([program]))
    elif all(column.better == "neither" for column in program.columns):
        fault = Message(
            "The board needs a metric to rank by. List the program's metrics in its metadata.yaml or in the option "
            "metrics, as in: {example}",
            example="- {key: eer, label: EER, better: lower}",
        )
        _reject(setup, fault, "no-metrics")
    elif setup.has_split and not program.item_fields:
        fault = Message(
            "This program gives totals only, so its phase cannot have a private subset. Remove that, or have the "
            "program write items.jsonl and declare a metric as a mean or a ratio."
        )
        _reject(setup, fault, "totals-only")
    else:
        facts = _with_earlier_versions(setup, program).model_dump(mode="json")
        _queue_trial(setup, queue=program.metadata.queue, program_facts=facts)


def _reject(setup: Setup, fault: str, code: str) -> None:
    setup.move(Status.REJECTED, findings=steps.as_json([Finding("error", fault, code=code)]))


def _with_earlier_versions(setup: Setup, program: Program) -> Program:
    """A corrected reference or program must not bring other versions of the same packages with it."""
    wanted = program.metadata.python, program.requirements
    for earlier in (each.program for each in setup.phase.setups.filter(status=Status.CHECKED, is_discarded=False)):
        if earlier and (earlier.metadata.python, earlier.requirements) == wanted:
            return program.model_copy(update={"environment": earlier.environment})
    return program


def _queue_trial(setup: Setup, **fields: Any) -> None:
    setup.move(Status.QUEUED, delay=None, attempts=0, **fields)
    # This is asked after the move, so that an approval at the same moment is not missed.
    if is_approved(setup.program_sha256):
        resume(setup.program_sha256)
        return
    if not setup.is_pending:  # A later setup is in use already.
        setup.move(Status.CANCELLED)
        return
    words = gettext_lazy("The scoring program of {phase} does not run until you approve it.")
    path = reverse("admin:challenges_phase_change", args=[setup.phase_id])
    subject = gettext_lazy("A scoring program waits for you")
    notify_administrators(setup.phase.challenge, subject, format_lazy(words, phase=setup.phase), path)


def try_program(setup: Setup, space: Workspace) -> program_steps.Trial | None:
    """Returns None if the setup cannot go on. Otherwise it now has the program's environment and layout."""
    assert setup.program
    if not is_approved(setup.program_sha256):
        _queue_trial(setup)
        return None
    sources, folder = _sources(setup, space), space.folder
    trial = space.sandbox.run(folder, Hooks(), program_steps.run_trial, setup.program, sources, _host(setup), folder)
    setup.write(program_facts=trial.program.model_dump(mode="json"), log=storable_log(trial.log))
    if trial.test_set is None:
        setup.move(Status.REJECTED, findings=steps.as_json(trial.findings))
        return None
    return trial


def score(evaluation: Evaluation, rules: steps.Rules, path: Path, space: Workspace) -> tuple[steps.Scores, Run] | None:
    """Returns None if the evaluation has ended without a score."""
    example = _sources(evaluation.setup, space)
    try:
        run = _run(evaluation, example._replace(submission=path), space)
    except OverLimits:
        evaluation.write(was_refused=True)
        raise
    if run.ending == Ending.CRASHED and (again := _run(evaluation, example, space)).ending != Ending.SCORED:
        log = "\n".join([again.log, *(finding.describe() for finding in again.findings)])
        raise Outage(Message("The scoring program does not work at the moment, even on its own example."), log)
    fitness.note_fit(evaluation.setup)
    if run.ending != Ending.SCORED:
        _end(evaluation, run, run.findings, is_files_fault=run.ending != Ending.BROKEN)
        return None
    test_set = space.fetch_test_set(evaluation.setup)
    scores, faults = space.sandbox.run(space.folder, Hooks(), steps.score_submission, rules, run.output, test_set)
    if isinstance(scores, steps.Scores):
        return scores, run
    _end(evaluation, run, [*faults, *run.findings], is_files_fault=faults[0].code == steps.NO_RANKING_SCORE)
    return None


def words_of(run: Run, findings: list[Finding]) -> dict[str, Any]:
    """Returns the evaluation's fields for what the program said. Only `Access` gives them out."""
    return {"program_findings": steps.as_json(findings), "program_log": storable_log(run.log)}


def _end(evaluation: Evaluation, run: Run, findings: list[Finding], *, is_files_fault: bool) -> None:
    """What is not the file's fault fails, so that it can be retried and a reveal waits for that decision."""
    fields = words_of(run, findings) | {"was_refused": True}
    if not is_files_fault:
        evaluation.move(Status.FAILED, reason=NO_USABLE_SCORE, **fields)
        return
    assert evaluation.setup.program
    refusal = Finding("error", evaluation.setup.program.metadata.refusal or USUAL_REFUSAL, code=REFUSED)
    evaluation.move(Status.REJECTED, findings=[refusal.to_stored(), *evaluation.findings], reason="", **fields)


def _run(evaluation: Evaluation, sources: Sources, space: Workspace) -> Run:
    program, folder = evaluation.setup.program, space.folder
    assert program
    return space.sandbox.run(folder, Hooks(), program_steps.run, program, sources, _host(evaluation), folder)


def _sources(setup: Setup, space: Workspace) -> Sources:
    return Sources(
        space.fetch(setup.program_key, space.folder / "code" / setup.program_name),
        space.fetch_reference(setup),
        space.fetch(setup.example_key, space.folder / "example" / setup.example_name),
    )


def _host(job: Job) -> Host:
    if job.queue == "gpu":
        limits = Limits(settings.MODEL_JOB_SECONDS, settings.MODEL_JOB_MEMORY_MB)
    else:
        limits = Limits(settings.JOB_SECONDS, settings.JOB_MEMORY_MB)
    return Host(settings.DATA_DIR / "environments", limits, [settings.DATA_DIR, Path(settings.MEDIA_ROOT)])
