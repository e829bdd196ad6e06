"""A submission's report, as far as its reader may see it."""

import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from speechboard.challenges.models import Feedback, Setup
from speechboard.core.computed import for_reports
from speechboard.core.jobs import Status
from speechboard.display.reports import Item, WholeReport, report_of
from speechboard.results.visibility import Access
from speechboard.submissions.evaluations.details import Detail
from speechboard.submissions.evaluations.statistics import memory_of
from speechboard.submissions.models import Evaluation
from speechboard_scoring.statistics.metrics import Metric

# These estimate the memory that a computed page holds.
DATA_BYTES = 200_000
SLICE_VALUE_BYTES = 600
BYTES_PER_DETAIL_BYTE = 50


def why_no_report(allowed: Access, evaluation: Evaluation) -> str:
    if evaluation.status != Status.SCORED:
        if evaluation.is_finished:
            return _("This submission was not scored, so it has no report.")
        return _("This submission is not scored yet. A report needs its scores.")
    if not evaluation.setup.has_items:
        return _("The scoring program gives totals only.")
    if allowed.phase.is_revealed:
        return _("A report would give the reference away, and the organizers have not released it.")
    if allowed.phase.feedback == Feedback.NONE:
        return _(
            "This phase shows no scores, since a report would give the reference away. "
            "The organizers may release reports after the reveal."
        )
    return _(
        "This phase shows only total scores, since a report would give the reference away. "
        "The organizers may release reports after the reveal."
    )


def computable(setup: Setup, columns: Sequence[Metric]) -> list[Metric]:
    """Gives a setup's stored metrics their functions, so that they can be computed on parts of its statistics."""
    installed = {metric.key: metric for metric in setup.scorer.averaged_metrics(setup.parse_options())}
    pairs = ((column, installed[column.key]) for column in columns)
    return [replace(column, aggregate=own.aggregate, min_groups=own.min_groups) for column, own in pairs]


def whole_report(allowed: Access, evaluation: Evaluation, columns: Sequence[Metric]) -> WholeReport:
    assert allowed.has_report(evaluation)
    scorer, options = evaluation.setup.scorer, evaluation.setup.parse_options()

    def compute() -> tuple[WholeReport, int]:
        table = allowed.statistics(evaluation)
        assert table is not None
        table = table.reset_index(drop=True)
        report = report_of(scorer, table, options, columns)
        # A task's data may hold on to the table, in order to work out only the rows that are shown.
        held = weakref.ref(table)
        del table
        size = DATA_BYTES + SLICE_VALUE_BYTES * sum(map(len, report.slices.values()))
        return report, size + sum(memory_of(each) for each in (report.rows, held()) if each is not None)

    key = "report", allowed.rows_key(evaluation), tuple(each.key for each in columns), get_language()
    return for_reports.get(key, compute, lambda sized: sized[1])[0]


def item_data(
    allowed: Access, evaluation: Evaluation, item: Item, reference: Detail | None, answer: Detail | None
) -> Mapping[str, Any]:
    """The item must come from `allowed`. It is cached, as aligning one session can take as long as a whole report."""
    scorer, options, sides = allowed.phase.task.scorer, evaluation.setup.parse_options(), (reference, answer)

    def compute() -> Mapping[str, Any]:
        theirs, ours = (side.read() if side else b"" for side in sides)
        return scorer.item_report(item.cells, theirs, ours, options)

    size = BYTES_PER_DETAIL_BYTE * (memory_of(item.rows) + sum(side.size for side in sides if side))
    return for_reports.get(("item", allowed.rows_key(evaluation), item.number, get_language()), compute, lambda _: size)
