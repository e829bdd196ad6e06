"""Figures from papers, laid out beside a board."""

from dataclasses import dataclass

from speechboard.challenges.models import Phase, PublishedResult
from speechboard.display.rows import columns_of
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.slicing import Values


@dataclass(frozen=True)
class Published:
    columns: list[Metric]
    rows: list[tuple[PublishedResult, Values]]
    slice_values: list[str]
    slice_rows: list[tuple[PublishedResult, Metric, list[str]]]  # A row has a text for each of those values.


def published_results(phase: Phase, slice_value: str | None) -> Published | None:
    """A board that is cut to one value of its slice gets only the figures of that value."""
    results = list(phase.task.published_results.all())
    figures = [(each, each.slices.get(slice_value) if slice_value else each.metrics) for each in results]
    rows = [(result, values) for result, values in figures if values]
    names = [] if slice_value else sorted({name for result in results for name in result.slices})
    slice_rows = []
    for metric in phase.metrics:
        for result in results:
            values = [result.slices.get(name, {}).get(metric.key) for name in names]
            if any(value is not None for value in values):
                slice_rows.append((result, metric, list(map(metric.format, values))))
    if not rows and not slice_rows:
        return None
    return Published(columns_of(phase.metrics, (values for _, values in rows)), rows, names, slice_rows)
