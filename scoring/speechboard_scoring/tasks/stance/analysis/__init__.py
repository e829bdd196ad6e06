"""The analyses of StanceBench's paper, for several systems at once."""

from collections.abc import Mapping

import pandas as pd

from speechboard_scoring.printing.analysis import Analysis
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.tasks.stance.analysis import figures, tables
from speechboard_scoring.tasks.stance.analysis.scores import PAPER, RANKING
from speechboard_scoring.tasks.stance.dimensions import Dimension


def analyze(systems: Mapping[str, pd.DataFrame], metric: Metric, known: Mapping[str, Dimension]) -> Analysis:
    """The curves and the tests take the scores that the metric does."""
    present = set(next(iter(systems.values()))["dimension"])
    dimensions = {name: known[name] for name in sorted(present)}
    basis = PAPER if metric.key.startswith("paper_") else RANKING
    return Analysis(
        [
            tables.by_dimension(systems, metric, dimensions),
            tables.on_common_speakers(systems, metric, dimensions),
            tables.mann_whitney(systems, basis, dimensions),
        ],
        [
            *figures.roc_curves(systems, basis, dimensions),
            *(each for named in dimensions.items() for each in figures.violins(systems, basis, *named)),
        ],
    )
