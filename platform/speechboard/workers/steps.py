"""The scoring library's part of each job. These run in the sandbox, with no database and no storage."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from speechboard.submissions.evaluations import details, draws, statistics
from speechboard.workers import part_files, splits
from speechboard.workers.groups import describe_groups, legacy_findings
from speechboard_scoring.evaluation import InvalidReference, load_reference, open_submission, totals
from speechboard_scoring.formats.examples import Example
from speechboard_scoring.hooks import Hooks, Part
from speechboard_scoring.messages import Message, joined, sentences
from speechboard_scoring.messages.findings import Finding
from speechboard_scoring.options import Options
from speechboard_scoring.screening.references import answers_digest
from speechboard_scoring.statistics import board_slices
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.resampling import Interval, interval, resample
from speechboard_scoring.statistics.slicing import Values
from speechboard_scoring.statistics.subsets import subsets
from speechboard_scoring.task import AnyTask, get_task
from speechboard_scoring.tasks.program import ProgramTask
from speechboard_scoring.tasks.program.program import Program

NO_RANKING_SCORE = "no-ranking-score"


@dataclass(frozen=True)
class Rules:
    """A setup, as the sandbox needs it."""

    kind: str
    option_values: dict[str, object]
    ranking_metric: str
    private_groups: list[str]
    metric_keys: list[str]  # A metric that a later release adds must not appear in only some rows of a board.
    board_slices: list[str]
    other_inputs: Sequence[bytes] = ()  # These come from the phase's other references.
    pins: Mapping[str, str] | None = None  # They are None until a model worker has set them.
    program: Program | None = None

    @property
    def is_shared(self) -> bool:
        """Its model work goes to the `gpu` queue in parts, and all else stays with the CPU workers."""
        return self.task.has_parts and self.task.queue(self.options) == "gpu"

    @property
    def withdrawn(self) -> set[str]:
        ids: set[str] = set()
        for inputs in self.other_inputs:
            with suppress(ValidationError):  # An earlier version of the task may have written them.
                ids.update(self.task.item_ids(self.task.inputs_type.model_validate_json(inputs)))
        return ids

    @property
    def task(self) -> AnyTask:
        return ProgramTask(self.program) if self.program else get_task(self.kind)

    @property
    def options(self) -> Options:
        return self.task.parse_options(self.option_values).model_copy(update=self.pins)

    @property
    def metrics(self) -> list[Metric]:
        return self.metrics_over("")

    def metrics_over(self, group_noun: str) -> list[Metric]:
        """The noun is only for the descriptions of means over groups."""
        declared = self.task.averaged_metrics(self.options, group_noun)
        return [metric for metric in declared if metric.key in self.metric_keys or not self.metric_keys]


@dataclass(frozen=True)
class Prepared:
    inputs: bytes
    items: bytes
    example: Example | None
    metrics: Values  # These are the scores of a program's example.
    split: splits.Split
    grouping: dict[str, Any]
    giveaway: str
    answers_digest: str
    rankable: list[str]
    board_slices: list[str]
    item_count: int
    has_models: bool
    details: Path | None


@dataclass(frozen=True)
class Scores:
    statistics: bytes
    metrics: dict[str, Values]
    slices: dict[str, dict[str, Values]]
    draws: bytes
    intervals: dict[str, dict[str, Interval | None]]  # An interval is None where all draws agree.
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

    def progress(self, stage: str, done: int, total: int) -> None:
        self._hooks.progress(stage, done, total)

    def recall(self, keys: Sequence[str]) -> dict[str, Any]:
        found = self._hooks.recall(keys)
        if not found.keys() >= set(keys):
            raise _NotCached
        return found


def as_json(findings: list[Finding]) -> list[dict[str, Any]]:
    return [finding.to_stored() for finding in findings]


def prepare_reference(
    hooks: Hooks, rules: Rules, path: Path, wanted: splits.Wanted, details_path: Path
) -> tuple[Prepared | None, list[Finding]]:
    task, options = rules.task, rules.options
    try:
        with load_reference(task, path, options) as (reference, findings):
            inputs, giveaway = task.inputs(reference.content), task.giveaway(reference.content)
            blank, digest = reference.score_in_groups({}, hooks), answers_digest(task, reference.content)
            kept = details.write(details_path, task.reference_details(reference.content), len(blank.table))
    except InvalidReference as invalid:
        return None, invalid.findings

    average = options.average
    split = splits.make_split(task, blank, average, wanted)
    findings = [*split.findings, *findings, *legacy_findings(task, path, options, blank)]
    if any(finding.severity == "error" for finding in findings):
        return None, findings
    parts = subsets(blank.table, split.private_groups)
    rankable = [
        metric.key
        for metric in rules.metrics
        if metric.can_rank and all(len(rows) and metric.of(rows) is not None for rows in parts.values())
    ]
    if rules.ranking_metric not in rankable:
        problem = _cannot_rank(rules.ranking_metric, rankable, is_split=bool(split.private_groups))
        return None, [Finding("error", problem, code="unrankable-metric"), *findings]
    shown = board_slices.choose(blank.table, average, task.board_slice)
    prepared = Prepared(
        items=statistics.encode_items(blank.table),
        inputs=inputs.model_dump_json().encode(),
        example=task.example(inputs),
        metrics=totals(rules.metrics, blank.table) if rules.program else {},
        split=split,
        grouping=describe_groups(task, blank, split.private_groups, shown),
        giveaway=giveaway or "",
        answers_digest=digest,
        rankable=rankable,
        board_slices=shown,
        item_count=len(blank.table),
        has_models=bool(task.model_trials(inputs, options) or task.model_pins(options)),
        details=kept,
    )
    return prepared, findings + [Finding("warning", caveat, code="caveat") for caveat in task.caveats(options)]


def _cannot_rank(metric: str, rankable: list[str], *, is_split: bool) -> str:
    if is_split:
        fault = Message(
            "The ranking metric {metric} cannot be computed on both the public and the private subset.", metric=metric
        )
    else:
        fault = Message(
            "The ranking metric {metric} cannot be computed from this reference and these options.", metric=metric
        )
    fix = (
        Message("Change the setup, or rank by one of: {rankable}.", rankable=joined(rankable))
        if rankable
        else Message("Change the setup.")
    )
    return sentences(fault, fix)


def check_submission(
    hooks: Hooks, rules: Rules, path: Path, inputs: bytes, was_accepted: bool
) -> tuple[bool, list[Finding]]:
    given = rules.task.inputs_type.model_validate_json(inputs)
    opened = open_submission(rules.task, path, given, rules.options, rules.withdrawn, was_accepted=was_accepted)
    with opened as (answers, findings):
        return answers is not None, findings


def score_submission(
    hooks: Hooks,
    rules: Rules,
    path: Path,
    reference_path: Path,
    details_path: Path | None = None,
    sharing: Sharing | None = None,
    items_path: Path | None = None,
) -> tuple[Scores | Lacking | None, list[Finding]]:
    """With `sharing`, no model runs here. With the setup's items, the groups need not be made again."""
    task, options = rules.task, rules.options
    with (
        load_reference(task, reference_path, options, was_accepted=items_path is not None) as (reference, _),
        open_submission(task, path, task.inputs(reference.content), options, rules.withdrawn, was_accepted=True) as (
            answers,
            findings,
        ),
    ):
        if answers is None:
            return None, findings
        if sharing:
            hooks = _CacheOnly(hooks)
            wanted = task.parts(reference.content, answers, options, sharing.seconds)
            if lacking := [part for part in wanted if not _is_cached(part, rules, hooks)]:
                files = [
                    (part_files.pack(part, sharing.folder / f"part-{n}"), part.size) for n, part in enumerate(lacking)
                ]
                return Lacking(files), findings
        scored = task.score(reference.content, answers, reference.options, hooks)
        grouped = statistics.with_items(scored, items_path.read_bytes()) if items_path else None
        table = reference.grouping.apply(scored).table if grouped is None else grouped
        kept = details_path and details.write(details_path, task.answer_details(reference.content, answers), len(table))
    parts = subsets(table, rules.private_groups)
    metrics = {name: totals(rules.metrics, rows) for name, rows in parts.items()}
    if any(values[rules.ranking_metric] is None for values in metrics.values()):
        problem = Message(
            "This board ranks by {ranking_metric}, which cannot be computed from what this file holds.",
            ranking_metric=rules.ranking_metric,
        )
        return None, [Finding("error", problem, code=NO_RANKING_SCORE), *findings]
    sliced = {
        name: by_key
        for name, rows in parts.items()
        if (by_key := board_slices.compute(rules.metrics, rows, task.board_slice, rules.board_slices))
    }
    rankable = [metric for metric in rules.metrics if metric.can_rank]
    drawn = {name: resample(rankable, rows, options.average) for name, rows in parts.items()}
    intervals = {name: {key: interval(each) for key, each in by_key.items()} for name, by_key in drawn.items()}
    stored, notes = statistics.encode(table, has_setups_items=grouped is not None), task.score_findings(table)
    return Scores(stored, metrics, sliced, draws.encode(drawn), intervals, kept, notes), findings


def run_part(hooks: Hooks, rules: Rules, path: Path, folder: Path) -> dict[str, str]:
    """Returns the versions of the libraries that ran it."""
    rules.task.run_part(part_files.unpack(path, folder), rules.options, hooks)
    return rules.task.library_versions(rules.options)


def _is_cached(part: Part, rules: Rules, hooks: Hooks) -> bool:
    if rules.pins is None:
        return False  # Nothing says yet whose results would count.
    try:
        rules.task.run_part(part, rules.options, hooks)
    except _NotCached:
        return False
    return True
