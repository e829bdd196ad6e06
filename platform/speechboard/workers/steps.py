"""The scoring library's part of each job. These run in the sandbox, with no database and no storage."""

import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from speechboard.submissions import details, draws, statistics
from speechboard.workers import part_files
from speechboard_scoring.evaluation import (
    InvalidReference,
    Values,
    open_reference,
    open_submission,
    slices,
    totals,
    try_models,
)
from speechboard_scoring.findings import Finding, quote
from speechboard_scoring.metrics import Metric
from speechboard_scoring.resampling import Interval, interval, resample
from speechboard_scoring.subsets import draw_private_groups, subsets
from speechboard_scoring.task import AnyTask, Example, Hooks, Options, Part, get_task


@dataclass(frozen=True)
class Rules:
    """A setup, as the sandbox needs it."""

    kind: str
    option_values: dict[str, object]
    ranking_metric: str
    private_groups: list[str]
    metric_keys: list[str]  # a metric that a later release adds is not computed for only some rows of a board
    other_inputs: Sequence[bytes] = ()  # of the phase's other references

    @property
    def is_shared(self) -> bool:
        """Its model work goes to the `gpu` queue in parts, and all else stays with the CPU workers."""
        return self.task.has_parts and self.task.queue(self.options) == "gpu"

    @property
    def withdrawn(self) -> set[str]:
        ids: set[str] = set()
        for inputs in self.other_inputs:
            with suppress(ValidationError):  # written by an earlier version of the task
                ids.update(self.task.item_ids(self.task.inputs_type.model_validate_json(inputs)))
        return ids

    @property
    def task(self) -> AnyTask:
        return get_task(self.kind)

    @property
    def options(self) -> Options:
        return self.task.parse_options(self.option_values)

    @property
    def metrics(self) -> list[Metric]:
        declared = self.task.metrics(self.options)
        return [metric for metric in declared if metric.key in self.metric_keys or not self.metric_keys]


@dataclass(frozen=True)
class Prepared:
    inputs: bytes
    example: Example
    private_groups: list[str]
    rankable: list[str]
    item_count: int
    has_models: bool
    details: Path | None


@dataclass(frozen=True)
class Scores:
    statistics: bytes
    metrics: dict[str, Values]
    slices: dict[str, dict[str, Values]]
    draws: bytes
    intervals: dict[str, dict[str, Interval]]
    details: Path | None
    findings: list[Finding]


@dataclass(frozen=True)
class Sharing:
    """How a submission's model work is cut up for other workers."""

    seconds: float
    folder: Path


@dataclass(frozen=True)
class Lacking:
    """The parts whose results are not in the cache: each one's file and size."""

    parts: list[tuple[Path, int]]


class _NotCached(Exception):
    pass


class _CacheOnly(Hooks):
    """Stops a stage before it would load a model."""

    def __init__(self, hooks: Hooks) -> None:
        self._hooks = hooks

    def recall(self, keys: Sequence[str]) -> dict[str, Any]:
        found = self._hooks.recall(keys)
        if not found.keys() >= set(keys):
            raise _NotCached
        return found


def as_json(findings: list[Finding]) -> list[dict[str, Any]]:
    return [asdict(finding) for finding in findings]


def prepare_reference(
    hooks: Hooks,
    rules: Rules,
    path: Path,
    private_share: float | None,
    seed: str,
    once_private: set[str],
    details_path: Path,
) -> tuple[Prepared | None, list[Finding]]:
    task, options = rules.task, rules.options
    try:
        with open_reference(task, path, options) as (reference, findings):
            inputs = task.inputs(reference)
            blank = task.score(reference, {}, options, hooks)
            kept = details.write(details_path, task.reference_details(reference), len(blank))
    except InvalidReference as invalid:
        return None, invalid.findings

    private = draw_private_groups(blank["group"], private_share, seed) if private_share else rules.private_groups
    parts = subsets(blank, private)
    rankable = [
        metric.key
        for metric in rules.metrics
        if metric.can_rank and all(len(rows) and metric.of(rows) is not None for rows in parts.values())
    ]
    if unknown := sorted(set(private) - set(blank["group"]) - once_private):
        problem = f"The private subset lists {quote(unknown[0])}, which is not a group of this reference."
    elif task.board_slice and len({rows[task.board_slice].nunique() for rows in parts.values()}) > 1:
        problem = f"Each {task.board_slice} must be in both the public and the private subset. Change the split."
    elif rules.ranking_metric not in rankable:
        where = "on both the public and the private subset" if private else "from this reference and these options"
        problem = f"The ranking metric {rules.ranking_metric} cannot be computed {where}. Change the setup" + (
            f", or rank by one of: {', '.join(rankable)}." if rankable else "."
        )
    else:
        stored, has_models = inputs.model_dump_json().encode(), bool(task.model_trials(inputs, options))
        findings += [Finding("warning", caveat) for caveat in task.caveats(options)]
        return Prepared(stored, task.example(inputs), private, rankable, len(blank), has_models, kept), findings
    return None, [Finding("error", problem), *findings]


def check_models(hooks: Hooks, rules: Rules, inputs: bytes) -> tuple[list[Finding], str]:
    """An error for each model that does not run, and a log of the causes."""
    faults = try_models(rules.task, rules.task.inputs_type.model_validate_json(inputs), rules.options)
    log = "".join(line for error in faults.values() for line in traceback.format_exception(error))
    return [Finding("error", message) for message in faults], log


def check_submission(hooks: Hooks, rules: Rules, path: Path, inputs: bytes) -> tuple[bool, list[Finding]]:
    given = rules.task.inputs_type.model_validate_json(inputs)
    with open_submission(rules.task, path, given, rules.options, rules.withdrawn) as (answers, findings):
        return answers is not None, findings


def score_submission(
    hooks: Hooks,
    rules: Rules,
    path: Path,
    reference_path: Path,
    details_path: Path | None = None,
    sharing: Sharing | None = None,
) -> tuple[Scores | Lacking | None, list[Finding]]:
    """With `sharing`, no model runs here."""
    task, options = rules.task, rules.options
    with (
        open_reference(task, reference_path, options) as (reference, _),
        open_submission(task, path, task.inputs(reference), options, rules.withdrawn) as (answers, findings),
    ):
        if answers is None:
            return None, findings
        if sharing:
            hooks = _CacheOnly(hooks)
            wanted = task.parts(reference, answers, options, sharing.seconds)
            if lacking := [part for part in wanted if not _is_cached(part, rules, hooks)]:
                files = [
                    (part_files.pack(part, sharing.folder / f"part-{n}"), part.size) for n, part in enumerate(lacking)
                ]
                return Lacking(files), findings
        table = task.score(reference, answers, options, hooks)
        kept = details_path and details.write(details_path, task.answer_details(reference, answers), len(table))
    parts = subsets(table, rules.private_groups)
    metrics = {name: totals(rules.metrics, rows) for name, rows in parts.items()}
    if any(values[rules.ranking_metric] is None for values in metrics.values()):
        problem = f"This board ranks by {rules.ranking_metric}, which cannot be computed from what this file holds."
        return None, [Finding("error", problem), *findings]
    shown = [task.board_slice] if task.board_slice else []
    sliced = {
        name: by_value for name, rows in parts.items() for by_value in slices(rules.metrics, rows, shown).values()
    }
    rankable = [metric for metric in rules.metrics if metric.can_rank]
    drawn = {name: resample(rankable, rows) for name, rows in parts.items()}
    intervals = {name: {key: interval(each) for key, each in by_key.items()} for name, by_key in drawn.items()}
    stored, notes = statistics.encode(table), task.score_findings(table)
    return Scores(stored, metrics, sliced, draws.encode(drawn), intervals, kept, notes), findings


def run_part(hooks: Hooks, rules: Rules, path: Path, folder: Path) -> dict[str, str]:
    """Returns the versions of the libraries that ran it."""
    rules.task.run_part(part_files.unpack(path, folder), rules.options, hooks)
    return rules.task.library_versions(rules.options)


def _is_cached(part: Part, rules: Rules, hooks: Hooks) -> bool:
    try:
        rules.task.run_part(part, rules.options, hooks)
    except _NotCached:
        return False
    return True
