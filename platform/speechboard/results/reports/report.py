"""The parts of a submission's report, a page at a time."""

import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from django.core.paginator import Page, Paginator
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from speechboard.challenges.models import Feedback, Setup
from speechboard.core.computed import for_reports
from speechboard.core.jobs import Status
from speechboard.results.visibility import Access
from speechboard.submissions.evaluations.details import Detail
from speechboard.submissions.evaluations.statistics import memory_of
from speechboard.submissions.models import Evaluation
from speechboard_scoring.evaluation import totals
from speechboard_scoring.messages import translated
from speechboard_scoring.reporting import Report
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.slicing import ATTRIBUTE, Values, attribute_names, slice_column, slices
from speechboard_scoring.task import plain_cells

PAGE_ROWS = 40
PAGE_SLICES = 12

# These estimate the memory that a computed page holds.
DATA_BYTES = 200_000
SLICE_VALUE_BYTES = 600
BYTES_PER_DETAIL_BYTE = 50

SliceRow = tuple[Any, int, Values]  # A row has a value, how many items have it, and their metrics.


@dataclass(frozen=True)
class WholeReport:
    """All pages of a report, so that turning one costs the same however large the test set is."""

    rows: pd.DataFrame
    data: Mapping[str, Any]
    item_count: int
    slices: dict[str, list[SliceRow]]  # The keys are columns, in the order in which they are shown.
    size: int


@dataclass(frozen=True)
class Item:
    number: int  # This is its place in the visible table.
    rows: pd.DataFrame  # This table has that one row.
    columns: Sequence[Metric]
    cells: dict[str, Any]

    @property
    def metrics(self) -> Values:
        return totals(self.columns, self.rows)


@dataclass(frozen=True)
class Breakdown:
    column: str
    page: Page
    rows: list[tuple[str, int, Values]]  # Each is a `SliceRow` with the value's title.

    @property
    def parameter(self) -> str:
        return f"by-{self.column}"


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
    return [replace(column, aggregate=installed[column.key].aggregate) for column in columns]


def whole_report(allowed: Access, evaluation: Evaluation, columns: Sequence[Metric]) -> WholeReport:
    assert allowed.has_report(evaluation)
    scorer, options = evaluation.setup.scorer, evaluation.setup.parse_options()

    def compute() -> WholeReport:
        table = allowed.statistics(evaluation)
        assert table is not None
        table = table.reset_index(drop=True)
        report, count = scorer.report(table, options), len(table)
        sliced = dict(_slice_rows(report, table, columns))
        rows, data = report.rows.copy(), report.data  # A view would keep the whole table in memory.
        # A task's data may hold on to the table, in order to work out only the rows that are shown.
        held = weakref.ref(table)
        del table, report
        size = DATA_BYTES + SLICE_VALUE_BYTES * sum(map(len, sliced.values()))
        size += sum(memory_of(each) for each in (rows, held()) if each is not None)
        return WholeReport(rows, data, count, sliced, size)

    key = "report", allowed.rows_key(evaluation), tuple(each.key for each in columns), get_language()
    return for_reports.get(key, compute, lambda report: report.size)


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


def page_of(rows: Any, number: str | None, size: int = PAGE_ROWS) -> Page:
    return Paginator(rows, size).get_page(number)


def items(rows: pd.DataFrame, columns: Sequence[Metric]) -> list[Item]:
    own = rows[[column for column in rows.columns if not column.startswith(ATTRIBUTE)]]
    records: list[Any] = plain_cells(own).to_dict("records")
    return [Item(number, rows.loc[[number]], columns, cells) for number, cells in zip(rows.index, records, strict=True)]


def page_of_items(report: WholeReport, number: str | None, columns: Sequence[Metric]) -> tuple[Page, list[Item]]:
    page = page_of(report.rows.index, number)
    return page, items(report.rows.iloc[max(page.start_index() - 1, 0) : page.end_index()], columns)


def breakdowns(setup: Setup, report: WholeReport, query: Mapping[str, Any]) -> Iterator[Breakdown]:
    scorer = setup.phase.task.scorer
    for column, all_rows in report.slices.items():
        page = page_of(all_rows, query.get(f"by-{column}"), PAGE_SLICES)
        titles, rows = setup.slice_titles if column == scorer.board_slice else {}, []
        for value, count, results in page:
            parts = scorer.slice_value(column, value), titles.get(value, "")
            rows.append((" ".join(map(translated, parts)).strip(), count, results))
        yield Breakdown(column, page, rows)


def _slice_rows(report: Report, table: pd.DataFrame, metrics: Sequence[Metric]) -> Iterator[tuple[str, list[SliceRow]]]:
    for column in dict.fromkeys([*attribute_names(table), *report.slices]):
        if (values := slice_column(table, column)) is not None:
            counts: dict[Any, int] = values.value_counts().to_dict()
            order = [value for value in report.orders.get(column) or sorted(counts) if value in counts]
            results = slices(metrics, table, [column])[column]
            yield column, [(value, counts[value], results[str(value)]) for value in order]
