"""What a task hands to the template of its report."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, SupportsFloat

import numpy as np

from speechboard_scoring.measures.der import BAND_NAMES, OVERLAP_BANDS
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Floats

if TYPE_CHECKING:
    import pandas as pd

TIMELINE_WIDTH = 1000
HEAT_LEVELS = 6  # The style sheet has a colour for each level from 0 to this.
ERROR_TITLES = {
    "substitutions": Message("Substitutions"),
    "deletions": Message("Deletions"),
    "insertions": Message("Insertions"),
}


@dataclass(frozen=True)
class Report:
    rows: pd.DataFrame  # These are listed in order, and keep the index that they came with.
    slices: Sequence[str] = ()  # The metrics are broken down by these columns.
    data: Mapping[str, Any] = field(default_factory=dict)
    # A slice needs this if its values do not sort by name.
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredDetails:
    """Each has the bytes of every row in order, and can be read once."""

    of_reference: Iterable[bytes]
    of_answers: Iterable[bytes]


@dataclass(frozen=True)
class Stimulus:
    """What people are given to rate a system's answer to one item. Its clip comes from the task's details."""

    is_answered: bool  # Without an answer, the item gets the worst rating.
    text: str = ""
    context: Mapping[str, str | None] = field(default_factory=dict)  # These texts of the reference are by column.


@dataclass(frozen=True)
class Bar:
    """Its place is in percent of the plot, from the top left."""

    low: float
    high: float
    count: int
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Histogram:
    bars: list[Bar]
    peak: int


def histogram(values: Floats, low: float, high: float, bins: int) -> Histogram:
    """Values beyond either end count in the outer bars, and NaN in none."""
    width, step = (high - low) / bins, 100 / bins
    # The places are rounded, so that a value on an edge is in the upper bar whichever way the division erred.
    places = np.floor(np.round((values[~np.isnan(values)] - low) / width, 9)).clip(0, bins - 1)
    counts = np.bincount(places.astype(int), minlength=bins).tolist()
    bars = []
    for place, count in enumerate(counts):
        height = round(100 * count / max(*counts, 1), 2)
        edges = round(low + place * width, 9), round(low + (place + 1) * width, 9)
        bars.append(Bar(*edges, count, round(place * step, 2), round(100 - height, 2), round(step, 2), height))
    return Histogram(bars, max(counts))


def worst_first(table: pd.DataFrame, error_rates: pd.Series) -> pd.DataFrame:
    """Errors against an empty reference come first, as their rate is infinite."""
    return table.iloc[np.argsort(-error_rates.fillna(0).to_numpy(float), kind="stable")]


def sessions_worst_first(table: pd.DataFrame, error_rates: pd.Series, data: Mapping[str, Any]) -> Report:
    """Returns a report for a template that extends `reports/parts/sessions.html`."""
    bands = {"overlap_bands": dict(zip(OVERLAP_BANDS, BAND_NAMES, strict=True))}
    return Report(
        worst_first(table, error_rates), ("speakers", "overlap"), {**data, **bands}, {"overlap": OVERLAP_BANDS}
    )


def error_kinds(counts: Mapping[str, int], words: int) -> dict[str, Any]:
    errors = sum(counts.values())
    kinds = [
        {
            "name": kind.removesuffix("s"),
            "title": ERROR_TITLES[kind],
            "count": count,
            "rate": 100 * count / words if words else None,
            "share": round(100 * count / max(errors, 1), 2),
        }
        for kind, count in counts.items()
    ]
    return {"kinds": kinds, "errors": errors, "words": words}


def timeline_path(spans: Iterable[Sequence[SupportsFloat]], scale: float) -> str:
    """Returns an SVG path with a block for each span. Blocks that would touch are one, so its size is bounded."""
    blocks: list[list[float]] = []
    for begin, end in sorted((float(begin) * scale, float(end) * scale) for begin, end in spans):
        if blocks and begin <= blocks[-1][1]:
            blocks[-1][1] = max(blocks[-1][1], end)
        else:
            blocks.append([begin, max(end, begin + 0.5)])
    return "".join(f"M{begin:.1f} 0h{end - begin:.1f}v1h-{end - begin:.1f}z" for begin, end in blocks)


def clock_ticks(seconds: float) -> list[str]:
    return [clock(seconds * quarter / 4) for quarter in range(5)]


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def truncated_hypothesis(hypothesis: str, reference: str) -> str:
    """Cuts a text for a report, whose size must follow the reference and not an output that runs away."""
    limit = 3 * len(reference) + 1000
    return hypothesis if len(hypothesis) <= limit else f"{hypothesis[:limit]}…"
