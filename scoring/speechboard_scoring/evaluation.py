"""From paths to metrics: the steps that the command and the workers share."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel

from speechboard_scoring.files import File, open_files
from speechboard_scoring.findings import Finding, Findings, Unreadable, quote
from speechboard_scoring.metrics import Metric, known
from speechboard_scoring.task import AnyTask, Hooks, ModelUnavailable, Options, get_task

if TYPE_CHECKING:
    import pandas as pd

SLICES_AT_ONCE = 64

Values = dict[str, float | None]
Slices = dict[str, dict[str, Values]]


class InvalidReference(ValueError):
    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(" ".join(finding.message for finding in findings if finding.severity == "error"))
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

    @property
    def valid(self) -> bool:
        return self.statistics is not None


def evaluate(
    task: str,
    reference: str | Path,
    submission: str | Path,
    options: Mapping[str, object] | None = None,
    hooks: Hooks | None = None,
) -> Result:
    """Check a submission and score it. Each path is a file, a folder or an archive."""
    scorer = get_task(task)
    parsed = scorer.parse_options(options or {})
    signature = scorer.signature(parsed)
    with (
        open_reference(scorer, Path(reference), parsed) as (parsed_reference, _),
        open_submission(scorer, Path(submission), scorer.inputs(parsed_reference), parsed) as (answers, findings),
    ):
        if answers is None:
            return Result(task, signature, findings)
        table = scorer.score(parsed_reference, answers, parsed, hooks or Hooks())
    metrics, findings = scorer.metrics(parsed), [*findings, *scorer.score_findings(table)]
    return Result(task, signature, findings, table, totals(metrics, table), slices(metrics, table, scorer.slices))


@contextmanager
def open_reference(task: AnyTask, path: Path, options: Options) -> Iterator[tuple[Any, list[Finding]]]:
    """The reference and its warnings. Files unpacked from an archive last until the block ends."""
    with _read(path, lambda files, found: task.read_reference(files, options, found)) as (reference, findings):
        if reference is None:
            raise InvalidReference(findings)
        yield reference, findings


@contextmanager
def open_submission(
    task: AnyTask, path: Path, inputs: BaseModel, options: Options, withdrawn: Container[str] = ()
) -> Iterator[tuple[Mapping[str, Any] | None, list[Finding]]]:
    """The answers, or None if an error refuses them, and the findings."""
    with _read(path, lambda files, found: task.check(files, inputs, options, found), withdrawn) as opened:
        yield opened


def try_models(task: AnyTask, inputs: BaseModel, options: Options) -> dict[str, ModelUnavailable]:
    """For each model that does not run, a sentence that names its option, and the error."""
    faults = {}
    for option, trial in task.model_trials(inputs, options).items():
        try:
            trial()
        except ModelUnavailable as error:
            faults[f"Option {option} is {quote(getattr(options, option))}. {error}"] = error
    return faults


def totals(metrics: Sequence[Metric], table: pd.DataFrame) -> Values:
    return {metric.key: metric.of(table) for metric in metrics}


def slices(metrics: Sequence[Metric], table: pd.DataFrame, columns: Sequence[str]) -> Slices:
    """The metrics for each value of each column. A column with no values is left out."""
    return {
        column: dict(_by_value(metrics, table, column))
        for column in columns
        if column in table and table[column].notna().any()
    }


def _by_value(metrics: Sequence[Metric], table: pd.DataFrame, column: str) -> Iterator[tuple[str, Values]]:
    codes, values = table[column].factorize(sort=True)
    # Many slices to one call, as pandas is slow for each call; but not all, as weights grow with the square.
    for first in range(0, len(values), SLICES_AT_ONCE):
        wanted = np.arange(first, min(first + SLICES_AT_ONCE, len(values)))
        inside = np.isin(codes, wanted)
        weights = (wanted[:, None] == codes[inside]).astype(float)
        results = {metric.key: metric.aggregate(table[inside], weights) for metric in metrics}
        for index, code in enumerate(wanted.tolist()):
            yield str(values[code]), {key: known(result[index]) for key, result in results.items()}


@contextmanager
def _read(
    path: Path, reader: Callable[[Sequence[File], Findings], Any], withdrawn: Container[str] = ()
) -> Iterator[tuple[Any, list[Finding]]]:
    findings, content = Findings(withdrawn), None
    with ExitStack() as stack:
        try:
            content = reader(stack.enter_context(open_files(path)), findings)
        except Unreadable as fault:
            findings.add("unreadable", fault.finding)
        yield None if findings.has_errors else content, findings.to_list()
