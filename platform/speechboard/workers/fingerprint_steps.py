"""The scoring library's part of taking a fingerprint. Like those of `steps`, these have no database and no storage."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from speechboard.submissions.evaluations import details, statistics
from speechboard.workers.steps import Rules
from speechboard_scoring.evaluation import load_reference, open_submission
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.reporting import StoredDetails
from speechboard_scoring.statistics.fingerprints import Fingerprint, fingerprint
from speechboard_scoring.statistics.marks import Marks, without_unanswered
from speechboard_scoring.tasks.program.marks import upload_marks


class Stored(NamedTuple):
    """These are the files of one evaluation and of its setup."""

    statistics: Path
    items: Path | None
    reference_details: Path | None
    answer_details: Path | None
    reference: Path | None  # It is needed only where a task has no marks of its own.
    upload: Path | None  # It is needed only where a program gives nothing but totals.


def of_stored(hooks: Hooks, rules: Rules, stored: Stored) -> Fingerprint:
    table = statistics.decode(stored.statistics.read_bytes(), stored.items.read_bytes if stored.items else bytes)
    if stored.upload:
        return fingerprint(upload_marks(stored.upload, table))
    of_reference = details.read_all(stored.reference_details) if stored.reference_details else ()
    kept = StoredDetails(of_reference, details.read_all(stored.answer_details)) if stored.answer_details else None
    return fingerprint(_marks(rules, table, kept, stored.reference))


def of_example(hooks: Hooks, rules: Rules, reference_path: Path, example: Path) -> tuple[str, Fingerprint | None]:
    """Also returns the hash of its file, which is all there is where scoring it would take models."""
    task, options = rules.task, rules.options
    with example.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    if task.queue(options) == "gpu" and not rules.program:
        return sha256, None
    with load_reference(task, reference_path, options, was_accepted=True) as (reference, _):
        content = reference.content
        if rules.program:  # Its task has the example's results for a reference.
            table = _as_stored(task.score(content, {}, options, hooks))
            marks = _marks(rules, table, None, None) if rules.program.item_fields else upload_marks(example, table)
            return sha256, fingerprint(marks)
        with open_submission(task, example, task.inputs(content), options, was_accepted=True) as (answers, _):
            if answers is None:
                return sha256, None
            table = _as_stored(task.score(content, answers, options, hooks))
            given = task.answer_details(content, answers)
            kept = None if given is None else StoredDetails(task.reference_details(content) or (), given)
            return sha256, fingerprint(_marks(rules, table, kept, reference_path))


def _marks(rules: Rules, table: pd.DataFrame, kept: StoredDetails | None, reference_path: Path | None) -> Marks:
    task, options = rules.task, rules.options
    metric = min(task.metrics(options), key=lambda each: each.key != rules.ranking_metric)
    marks = task.item_marks(table, metric, kept)
    if task.has_own_marks or reference_path is None:
        return marks
    with load_reference(task, reference_path, options, was_accepted=True) as (reference, _):
        blank = _as_stored(task.score(reference.content, {}, options, Hooks()))
    return without_unanswered(marks, task.item_marks(blank, metric, None))


def _as_stored(table: pd.DataFrame) -> pd.DataFrame:
    """Storing changes the types of some columns, and with them the hashes of their cells."""
    return statistics.decode(statistics.encode(table), bytes)
