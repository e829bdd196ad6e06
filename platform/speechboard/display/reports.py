"""The parts of a system's report, a page at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from django.core.paginator import Page, Paginator

from speechboard_scoring.evaluation import totals
from speechboard_scoring.messages import translated
from speechboard_scoring.options import Options
from speechboard_scoring.reporting import Report
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.slicing import ATTRIBUTE, Values, attribute_names, slice_column, slices
from speechboard_scoring.task import AnyTask, plain_cells

PAGE_ROWS = 40
PAGE_SLICES = 12

SliceRow = tuple[Any, int, Values]  # A row has a value, how many items have it, and their metrics.


@dataclass(frozen=True)
class WholeReport:
    """All pages of a report, so that turning one costs the same however large the test set is."""

    rows: pd.DataFrame
    data: Mapping[str, Any]
    item_count: int
    slices: dict[str, list[SliceRow]]  # The keys are columns, in the order in which they are shown.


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


def report_of(task: AnyTask, table: pd.DataFrame, options: Options, columns: Sequence[Metric]) -> WholeReport:
    report = task.report(table, options)
    rows = report.rows.copy()  # A view would keep the whole table in memory.
    return WholeReport(rows, report.data, len(table), dict(_slice_rows(report, table, columns)))


def report_templates(task: AnyTask) -> list[str]:
    return [f"reports/{task.name}.html", "reports/parts/generic.html"]


def item_template(task: AnyTask) -> str:
    return f"reports/{task.name}-item.html"


def page_of(rows: Any, number: str | None, size: int = PAGE_ROWS) -> Page:
    return Paginator(rows, size).get_page(number)


def items(rows: pd.DataFrame, columns: Sequence[Metric]) -> list[Item]:
    own = rows[[column for column in rows.columns if not column.startswith(ATTRIBUTE)]]
    records: list[Any] = plain_cells(own).to_dict("records")
    return [Item(number, rows.loc[[number]], columns, cells) for number, cells in zip(rows.index, records, strict=True)]


def report_context(
    task: AnyTask,
    report: WholeReport,
    columns: Sequence[Metric],
    titles: Mapping[str, str],
    query: Mapping[str, Any],
    sizes: tuple[int, int] = (PAGE_ROWS, PAGE_SLICES),
) -> dict[str, Any]:
    """Returns what a report's template gets. `query` names the pages, whose `sizes` are those of rows and slices."""
    page = page_of(report.rows.index, query.get("page"), sizes[0])
    return {
        "scorer": task,
        "columns": columns,
        "data": report.data,
        "item_count": report.item_count,
        "page_of_items": page,
        "items": items(report.rows.iloc[max(page.start_index() - 1, 0) : page.end_index()], columns),
        "breakdowns": [
            _breakdown(task, column, page_of(rows, query.get(f"by-{column}"), sizes[1]), titles)
            for column, rows in report.slices.items()
        ],
    }


def _breakdown(task: AnyTask, column: str, page: Page, titles: Mapping[str, str]) -> Breakdown:
    rows = []
    for value, count, results in page:
        parts = task.slice_value(column, value), titles.get(value, "") if column == task.board_slice else ""
        rows.append((" ".join(map(translated, parts)).strip(), count, results))
    return Breakdown(column, page, rows)


def _slice_rows(report: Report, table: pd.DataFrame, metrics: Sequence[Metric]) -> Iterator[tuple[str, list[SliceRow]]]:
    for column in dict.fromkeys([*attribute_names(table), *report.slices]):
        if (values := slice_column(table, column)) is not None:
            counts: dict[Any, int] = values.value_counts().to_dict()
            order = [value for value in report.orders.get(column) or sorted(counts) if value in counts]
            results = slices(metrics, table, [column])[column]
            yield column, [(value, counts[value], results[str(value)]) for value in order]
