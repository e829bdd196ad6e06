"""From paths to metrics: the steps that the command and the workers share."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from pydantic import BaseModel

from speechboard_scoring.files import File, limits, open_files
from speechboard_scoring.files.budget import Budget
from speechboard_scoring.formats.attributes import (
    FILE_NAMES,
    Attributes,
    check_average,
    report_undefined_parts,
    take_attributes,
)
from speechboard_scoring.formats.utt2spk import read_utt2spk
from speechboard_scoring.grouping import Grouped, Grouping
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable, quote
from speechboard_scoring.options import Options
from speechboard_scoring.statistics.averaging import GROUPS, POOLED
from speechboard_scoring.statistics.groups import AUTO, LEGACY
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.rows import Rows
from speechboard_scoring.statistics.slicing import Slices, Values, attribute_names, slices
from speechboard_scoring.task import AnyTask, OptionsT, get_task

if TYPE_CHECKING:
    import pandas as pd


class InvalidReference(ValueError):
    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(sentences(*(finding.message for finding in findings if finding.severity == "error")))
        self.findings = findings


@dataclass(frozen=True)
class Result:
    """`statistics` is None, and `metrics` and `slices` are empty, unless the submission is valid."""

    task: str
    signature: str
    findings: list[Finding]
    statistics: pd.DataFrame | None = None
    metrics: Values = field(default_factory=dict)
    slices: Slices = field(default_factory=dict)
    reference_findings: list[Finding] = field(default_factory=list)  # These are warnings.
    group_noun: str = ""  # It says what the column `group` of the statistics holds.

    @property
    def valid(self) -> bool:
        return self.statistics is not None

    @property
    def has_errors(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)


class Details(NamedTuple):
    """These give what a report needs beyond the statistics. A submission is named by its place."""

    of_reference: Callable[[], Iterable[bytes] | None] = lambda: None
    of_submission: Callable[[int], Iterable[bytes] | None] = lambda place: None


class Scoring(NamedTuple):
    task: AnyTask
    options: Options
    results: list[Result]
    details: Details = Details()


@dataclass(frozen=True)
class LoadedReference:
    """What a task read of a reference, with the attributes and the groups that every table of statistics gets."""

    task: AnyTask
    options: Options
    content: Any
    grouping: Grouping

    def score(self, answers: Mapping[str, Any], hooks: Hooks) -> pd.DataFrame:
        return self.score_in_groups(answers, hooks).table

    def score_in_groups(self, answers: Mapping[str, Any], hooks: Hooks) -> Grouped:
        return self.grouping.apply(self.task.score(self.content, answers, self.options, hooks))

    def score_for_totals(self, answers: Mapping[str, Any], hooks: Hooks) -> Grouped:
        """Pooled totals need no groups, which take a fifth of the time on a million trials. `Rows` may stand in."""
        if self.grouping.attributes or self.options.average != POOLED:
            return self.score_in_groups(answers, hooks)
        # A subclass may have changed `score`, or have metrics that need all of pandas, so it does not inherit this.
        score_rows = vars(type(self.task)).get("score_rows")
        if score_rows is None:
            return Grouped(self.task.score(self.content, answers, self.options, hooks), "")
        rows = Rows(score_rows(self.task, self.content, answers, self.options, hooks))
        return Grouped(cast("pd.DataFrame", rows), "")


def evaluate(
    task: str,
    reference: str | Path,
    submission: str | Path,
    options: Mapping[str, object] | None = None,
    hooks: Hooks | None = None,
) -> Result:
    """Checks a submission and scores it. Each path is a file, a folder or an archive."""
    return run_task(get_task(task), Path(reference), Path(submission), options or {}, hooks or Hooks())


def run_task(scorer: AnyTask, reference: Path, submission: Path, options: Mapping[str, object], hooks: Hooks) -> Result:
    with run_tasks(scorer, reference, [submission], options, hooks) as scoring:
        return scoring.results[0]


@contextmanager
def run_tasks(
    scorer: AnyTask,
    reference: Path,
    submissions: Sequence[Path],
    options: Mapping[str, object],
    hooks: Hooks,
    only_totals: bool = False,
    needs_all: bool = False,
) -> Iterator[Scoring]:
    """Reads the reference once, and checks all submissions before it scores any. Details last until the block ends.

    None after a faulty one is scored, and if it `needs_all`, none at all. With `only_totals`, a result has its
    metrics and slices, and its statistics must not be used.
    """
    parsed = scorer.parse_options(options)
    with ExitStack() as stack:
        loaded, warnings = stack.enter_context(load_reference(scorer, reference, parsed))
        inputs = scorer.inputs(loaded.content)
        checked = [stack.enter_context(open_submission(scorer, path, inputs, parsed)) for path in submissions]
        results = [
            Result(scorer.name, scorer.signature(parsed), own, reference_findings=warnings) for _, own in checked
        ]
        valid: list[Any] = list(takewhile(lambda answers: answers is not None, (answers for answers, _ in checked)))
        if valid and (len(valid) == len(checked) or not needs_all):
            # This comes after the checks, so that a faulty file is refused without a wait for models.
            pins = model_pins(scorer, parsed)
            loaded = replace(loaded, options=loaded.options.model_copy(update=pins))
            signature = scorer.signature(parsed.model_copy(update=pins))
            for place, answers in enumerate(valid):
                grouped = (loaded.score_for_totals if only_totals else loaded.score_in_groups)(answers, hooks)
                results[place] = _with_scores(replace(results[place], signature=signature), scorer, parsed, grouped)
        details = Details(
            lambda: scorer.reference_details(loaded.content),
            lambda place: scorer.answer_details(loaded.content, valid[place]),
        )
        yield Scoring(scorer, parsed, results, details)


def _with_scores(checked: Result, scorer: AnyTask, options: Options, grouped: Grouped) -> Result:
    table, metrics = grouped.table, scorer.averaged_metrics(options)
    return replace(
        checked,
        findings=[*checked.findings, *scorer.score_findings(table)],
        statistics=table,
        metrics=totals(metrics, table),
        slices=slices(metrics, table, [*scorer.slices, *attribute_names(table)]),
        group_noun=grouped.noun,
    )


@contextmanager
def load_reference(
    task: AnyTask, path: Path, options: Options, *, was_accepted: bool = False
) -> Iterator[tuple[LoadedReference, list[Finding]]]:
    """Yields the reference and its warnings. Files unpacked from an archive last until the block ends.

    If it `was_accepted` before, its groups and attributes are not checked again, which takes as long as scoring.
    """
    with _read(path, lambda files, found: _load(task, files, options, found, was_accepted)) as (loaded, findings):
        if loaded is None:
            raise InvalidReference(findings)
        yield loaded, findings


@contextmanager
def open_reference(task: AnyTask, path: Path, options: Options) -> Iterator[tuple[Any, list[Finding]]]:
    """Works as `load_reference` does, but yields only what the task read."""
    with load_reference(task, path, options) as (loaded, findings):
        yield loaded.content, findings


@contextmanager
def open_submission(
    task: AnyTask,
    path: Path,
    inputs: BaseModel,
    options: Options,
    withdrawn: Container[str] = (),
    *,
    was_accepted: bool = False,
) -> Iterator[tuple[Mapping[str, Any] | None, list[Finding]]]:
    """Yields the answers, or None if an error refuses them, and the findings.

    A file that `was_accepted` by an earlier check is not held to `upload_limits` again. They may have become
    tighter since, with a release or a smaller reference, and that must not take a score off a board.
    """
    budget = None if was_accepted else Budget(task.upload_limits(inputs))
    with _read(path, lambda files, found: task.check(files, inputs, options, found), withdrawn, budget) as opened:
        yield opened


def model_pins(task: AnyTask, options: Options) -> dict[str, str]:
    """Returns the values of the options that name exactly the models of this machine."""
    return {option: pin() for option, pin in task.model_pins(options).items()}


def pinned(task: AnyTask, options: OptionsT) -> OptionsT:
    return options.model_copy(update=model_pins(task, options))


def try_models(
    task: AnyTask, inputs: BaseModel, options: Options
) -> tuple[dict[str, str], dict[str, ModelUnavailable]]:
    """Returns the pins, and for each model that does not run, a sentence that names its option, and the error."""
    pins: dict[str, str] = {}
    errors: dict[str, ModelUnavailable] = {}
    for option, pin in task.model_pins(options).items():
        try:
            pins[option] = pin()
        except ModelUnavailable as error:
            errors[option] = error
    for option, trial in task.model_trials(inputs, options.model_copy(update=pins)).items():
        try:
            if option not in errors:
                trial()
        except ModelUnavailable as error:
            errors[option] = error
    faults: dict[str, ModelUnavailable] = {}
    for option, fault in errors.items():
        value = quote(getattr(options, option))
        faults[Message("Option {option} is {value}. {error}", option=option, value=value, error=fault)] = fault
    return pins, faults


def totals(metrics: Sequence[Metric], table: pd.DataFrame) -> Values:
    return {metric.key: metric.of(table) for metric in metrics}


def _load(
    task: AnyTask, files: Sequence[File], options: Options, findings: Findings, was_accepted: bool
) -> LoadedReference:
    files, attributes = take_attributes(files, findings)
    content = task.read_reference(files, options, findings)
    if _lacks_presets_column(task, options, attributes):
        message = Message(
            "The preset takes the mean over each {column}, but the reference names none, so all of it counts as one. "
            "If it has several, name them in {file}.",
            column=options.average,
            file=FILE_NAMES[0],
        )
        findings.warning("one-average-part", message)
        options = options.model_copy(update={"average": POOLED})
    average, group_by = options.average, options.group_by
    utt2spk = None if group_by == LEGACY else read_utt2spk(files, findings)
    grouping = Grouping(task, group_by, attributes, utt2spk, content)
    needs_check = attributes or utt2spk or average != POOLED or group_by not in (AUTO, LEGACY)
    if needs_check and not (was_accepted or findings.has_errors):
        blank = task.score(content, {}, options, Hooks())
        grouping.check(blank, findings)
        if not findings.has_errors:
            blank = grouping.apply(blank).table
            check_average(blank, average, task.slices, findings)
        if not findings.has_errors:
            ranking = task.ranking_metric_under(options)
            for metric in [metric for metric in task.metrics(options) if metric.key == ranking]:
                report_undefined_parts(blank, average, metric, findings)
    return LoadedReference(task, options, content, grouping)


def _lacks_presets_column(task: AnyTask, options: Options, attributes: Attributes | None) -> bool:
    is_presets = task.preset_values(dict(options)).get("average") == options.average
    return is_presets and options.average not in (POOLED, GROUPS, *(attributes.names if attributes else ()))


@contextmanager
def _read(
    path: Path,
    reader: Callable[[Sequence[File], Findings], Any],
    withdrawn: Container[str] = (),
    budget: Budget | None = None,
) -> Iterator[tuple[Any, list[Finding]]]:
    findings, content = Findings(withdrawn, limits.MAX_ERRORS), None
    with ExitStack() as stack:
        try:
            content = reader(stack.enter_context(open_files(path, budget)), findings)
        except Unreadable as fault:
            findings.add("unreadable", fault.finding)
        yield None if findings.has_errors else content, findings.to_list()
