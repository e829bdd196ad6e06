"""The parts of a submission's report, a page at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from django.core.paginator import Page, Paginator
from django.utils.translation import gettext as _

from speechboard.challenges.models import Feedback, Setup
from speechboard.core.jobs import Status
from speechboard.results.visibility import Access
from speechboard.submissions.models import Evaluation
from speechboard_scoring.evaluation import totals
from speechboard_scoring.messages import translated
from speechboard_scoring.metrics import Metric
from speechboard_scoring.reporting import Report
from speechboard_scoring.slicing import ATTRIBUTE, Values, attribute_names, slice_column, slices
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
            return _("This submission was not scored, so it has no report.")
        return _("This submission is not scored yet. A report needs its scores.")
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
    """A setup's metrics as it describes them, able to compute their values on parts of its statistics."""
    installed = {metric.key: metric for metric in setup.phase.task.scorer.averaged_metrics(setup.parse_options())}
    return [replace(column, aggregate=installed[column.key].aggregate) for column in columns]


def page_of(rows: Sequence[Any], number: str | None, size: int = PAGE_ROWS) -> Page:
    return Paginator(rows, size).get_page(number)


def items(rows: pd.DataFrame, columns: Sequence[Metric]) -> list[Item]:
    own = rows[[column for column in rows.columns if not column.startswith(ATTRIBUTE)]]
    records: list[Any] = plain_cells(own).to_dict("records")
    return [Item(number, rows.loc[[number]], columns, cells) for number, cells in zip(rows.index, records, strict=True)]


def breakdowns(
    setup: Setup, report: Report, table: pd.DataFrame, metrics: Sequence[Metric], query: Mapping[str, Any]
) -> Iterator[Breakdown]:
    scorer = setup.phase.task.scorer
    for column in dict.fromkeys([*attribute_names(table), *report.slices]):
        values = slice_column(table, column)
        if values is None:
            continue
        counts: dict[Any, int] = values.value_counts().to_dict()
        order: list[Any] = [value for value in report.orders.get(column) or sorted(counts) if value in counts]
        page = page_of(order, query.get(f"by-{column}"), PAGE_SLICES)
        results = slices(metrics, table[values.isin(page.object_list)], [column])[column]
        titles = setup.slice_titles if column == scorer.board_slice else {}
        parts = {value: (scorer.slice_value(column, value), titles.get(value, "")) for value in page}
        names = {value: " ".join(map(translated, each)).strip() for value, each in parts.items()}
        rows = [(name, counts[value], results[str(value)]) for value, name in names.items()]
        yield Breakdown(column, page, rows)
