"""The parts of a submission's report, a page at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from django.core.paginator import Page, Paginator

from speechboard.challenges.models import Feedback, Setup
from speechboard.core.jobs import Status
from speechboard.results.visibility import Access
from speechboard.submissions.models import Evaluation
from speechboard_scoring.evaluation import Values, slices, totals
from speechboard_scoring.metrics import Metric
from speechboard_scoring.reporting import Report
from speechboard_scoring.task import plain_cells

PAGE_ROWS = 40
PAGE_SLICES = 12


@dataclass(frozen=True)
class Item:
    number: int  # its place in the visible table
    rows: pd.DataFrame  # that one row
    columns: Sequence[Metric]
    cells: dict[str, Any]

    @property
    def metrics(self) -> Values:
        return totals(self.columns, self.rows)


@dataclass(frozen=True)
class Breakdown:
    column: str
    page: Page
    rows: list[tuple[str, int, Values]]  # the value's title, how many items have it, and their metrics

    @property
    def parameter(self) -> str:
        return f"by-{self.column}"


def why_no_report(allowed: Access, evaluation: Evaluation) -> str:
    if evaluation.status != Status.SCORED:
        if evaluation.is_finished:
            return "This submission was not scored, so it has no report."
        return "This submission is not scored yet. A report needs its scores."
    if allowed.phase.is_revealed:
        return "A report would give the reference away, and the organizers have not released it."
    shown = "no scores" if allowed.phase.feedback == Feedback.NONE else "only total scores"
    return (
        f"This phase shows {shown}, since a report would give the reference away. "
        "The organizers may release reports after the reveal."
    )


def computable(setup: Setup, columns: Sequence[Metric]) -> list[Metric]:
    """A setup's metrics as it describes them, able to compute their values on parts of its statistics."""
    installed = {metric.key: metric for metric in setup.phase.task.scorer.metrics(setup.parse_options())}
    return [replace(column, aggregate=installed[column.key].aggregate) for column in columns]


def page_of(rows: Sequence[Any], number: str | None, size: int = PAGE_ROWS) -> Page:
    return Paginator(rows, size).get_page(number)


def items(rows: pd.DataFrame, columns: Sequence[Metric]) -> list[Item]:
    records: list[Any] = plain_cells(rows).to_dict("records")
    return [Item(number, rows.loc[[number]], columns, cells) for number, cells in zip(rows.index, records, strict=True)]


def breakdowns(
    setup: Setup, report: Report, table: pd.DataFrame, metrics: Sequence[Metric], query: Mapping[str, Any]
) -> Iterator[Breakdown]:
    for column in report.slices:
        if column not in table or table[column].isna().all():
            continue
        counts: dict[Any, int] = table[column].value_counts().to_dict()
        order: list[Any] = [value for value in report.orders.get(column) or sorted(counts) if value in counts]
        page = page_of(order, query.get(f"by-{column}"), PAGE_SLICES)
        results = slices(metrics, table[table[column].isin(page.object_list)], [column])[column]
        titles = setup.slice_titles if column == setup.phase.task.scorer.board_slice else {}
        rows = [(f"{value} {titles.get(value, '')}".strip(), counts[value], results[str(value)]) for value in page]
        yield Breakdown(column, page, rows)
