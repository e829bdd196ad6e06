"""Dimensions by systems, and the tests of whether a system tells the poles apart."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.printing.analysis import Cell, Table
from speechboard_scoring.printing.layout import metric_heading
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import ranks
from speechboard_scoring.statistics.slicing import slices
from speechboard_scoring.tasks.stance.analysis.scores import Basis, compare_poles, full_name
from speechboard_scoring.tasks.stance.dimensions import Dimension

Systems = Mapping[str, pd.DataFrame]

MEAN, _DIMENSION = Message("Mean"), Message("Dimension")


def by_dimension(systems: Systems, metric: Metric, dimensions: Mapping[str, Dimension]) -> Table:
    note = Message("The best of each row is in bold.")
    if not metric.can_rank:
        note = sentences(note, Message("This metric does not rank: a system can move it by what it leaves blank."))
    values = _values(systems, metric, dimensions)
    rows = [[_text(name), *_cells(metric, row, marks_best=True)] for name, row in values.items()]
    title = Message("{metric} by dimension", metric=metric_heading(metric))
    return Table(f"dimensions-{metric.key}", title, note, [_DIMENSION, *systems], rows, 1, shows_items=False)


def on_common_speakers(systems: Systems, metric: Metric, dimensions: Mapping[str, Dimension]) -> Table:
    is_common = np.all([table["score"].notna() for table in systems.values()], axis=0)
    narrowed = {name: table[is_common] for name, table in systems.items()}
    speakers = next(iter(narrowed.values()))["dimension"]
    counts = [*(int((speakers == name).sum()) for name in dimensions), len(speakers)]
    rows = [
        [_text(name), _count(count), *_cells(metric, row, marks_best=False)]
        for (name, row), count in zip(_values(narrowed, metric, dimensions).items(), counts, strict=True)
    ]
    return Table(
        f"common-speakers-{metric.key}",
        Message("{metric} on the speakers that every system scored (not for ranking)", metric=metric_heading(metric)),
        Message("Each figure depends on which other systems were chosen."),
        [_DIMENSION, Message("Speakers"), *systems],
        rows,
        1,
    )


def mann_whitney(systems: Systems, basis: Basis, dimensions: Mapping[str, Dimension]) -> Table:
    rows = []
    for name, dimension in dimensions.items():
        for system, statistics in systems.items():
            test = compare_poles(basis.rows(statistics, name))
            u = Cell("–" if test.u is None else f"{test.u:.1f}", test.u)
            counts = _count(test.positive), _count(test.negative)
            rows.append([_text(full_name(name, dimension)), _text(system), *counts, u, Cell(test.p_text, test.p_value)])
    return Table(
        f"mann-whitney{basis.suffix}",
        Message("{label} of the positive roles against the negative: Mann–Whitney tests", label=basis.label),
        Message(
            "Two-sided, over {speakers}. The p-values are not corrected for making many tests.", speakers=basis.speakers
        ),
        [
            _DIMENSION,
            Message("System"),
            Message("Positive speakers"),
            Message("Negative speakers"),
            "U",
            Message("p-value"),
        ],
        rows,
        2,
    )


def _values(systems: Systems, metric: Metric, dimensions: Mapping[str, Dimension]) -> dict[str, list[float | None]]:
    """Returns, by the name of the row, a value for each system. A mean needs every dimension."""
    rows: dict[str, list[float | None]] = {}
    for statistics in systems.values():
        found = slices([metric], statistics, ["dimension"]).get("dimension", {})
        for name, dimension in dimensions.items():
            rows.setdefault(full_name(name, dimension), []).append(found.get(name, {}).get(metric.key))
        rows.setdefault(MEAN, []).append(metric.of(statistics) if len(found) == len(dimensions) else None)
    return rows


def _cells(metric: Metric, values: Sequence[float | None], *, marks_best: bool) -> list[Cell]:
    has_rivals = marks_best and len(values) > 1
    return [
        Cell(metric.format(value), value, has_rivals and value is not None and rank == 1)
        for value, rank in zip(values, ranks(metric, values), strict=True)
    ]


def _text(text: str) -> Cell:
    return Cell(text, text)


def _count(count: int) -> Cell:
    return Cell(f"{count:,}", count)
