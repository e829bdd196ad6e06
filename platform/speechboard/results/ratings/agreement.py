"""How well each automatic metric agrees with the ratings, by clip and by system."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from speechboard.core.computed import for_boards
from speechboard.results.boards.board import Board
from speechboard.results.reports.report import computable
from speechboard.results.visibility import Access
from speechboard.submissions.models import Evaluation
from speechboard.submissions.ratings.scores import Rated
from speechboard_scoring.measures.correlation import pearson, spearman
from speechboard_scoring.options import UsageError
from speechboard_scoring.printing.spreadsheet import csv_file
from speechboard_scoring.statistics.metrics import Floats, Metric, known
from speechboard_scoring.statistics.ranking import direction
from speechboard_scoring.statistics.slicing import within

MIN_POINTS = 3  # Any two points lie on a line.
LINE_BYTES = 1000


@dataclass(frozen=True)
class Correlation:
    count: int
    spearman: float | None
    pearson: float | None


@dataclass(frozen=True)
class Agreement:
    scale: Metric
    metric: Metric
    by_clip: Correlation
    by_system: Correlation

    @property
    def correlations(self) -> list[Correlation]:
        return [self.by_clip, self.by_system]

    @property
    def is_inverse(self) -> bool:
        """The two agree where their correlation is negative."""
        return direction(self.scale) != direction(self.metric)


def agreements(access: Access, board: Board) -> list[Agreement]:
    """Only clips that were rated count, on both sides. The worst values of missing clips would flatter a metric."""
    setup = access.phase.active_setup
    ratings = access.ratings(setup) if setup else {}
    if not (setup and ratings):
        return []
    shown = {metric.key for metric in board.columns}
    try:
        metrics = computable(setup, [each for each in setup.metrics if each.key in shown and not each.is_total])
    except (UsageError, KeyError):
        return []  # The scorer has changed, and can no longer compute them on single clips.
    submissions = [row.submission_id for row in board.rows if any(row.score(key) is not None for key in ratings)]

    def compute() -> list[Agreement]:
        evaluations = Evaluation.objects.filter(setup=setup, submission__in=submissions).select_related("setup")
        rated = {each.submission_id: access.rated_rows(each) for each in evaluations}
        return [line for each in ratings.values() for line in _of_scale(each, metrics, rated)]

    return for_boards.get(("agreement", access.cache_key), compute, lambda lines: LINE_BYTES * (1 + len(lines)))


def _of_scale(rated: Rated, metrics: Sequence[Metric], tables: Mapping[int, pd.DataFrame]) -> Iterator[Agreement]:
    """Each point is a column: its rating, and then its value of each metric."""
    clips, systems = [], []
    for submission, means in rated.clips.groupby("system"):
        if (table := tables.get(int(str(submission)))) is not None:
            opinions = table["item"].map(means.droplevel("system")).to_numpy(float)
            places = np.flatnonzero(~np.isnan(opinions))
            clips.append(np.vstack([opinions[places], within(metrics, table, list(places[:, None]))]))
            systems.append(np.vstack([opinions[places].mean(), within(metrics, table, [places])]))
    for row, metric in enumerate(metrics if clips else [], 1):
        by_clip, by_system = (_correlation(*np.hstack(points)[[0, row]]) for points in (clips, systems))
        yield Agreement(rated.metric, metric, by_clip, by_system)


def _correlation(opinions: Floats, values: Floats) -> Correlation:
    opinions, values = opinions[np.isfinite(values)], values[np.isfinite(values)]
    if len(values) < MIN_POINTS or not (np.ptp(opinions) and np.ptp(values)):
        return Correlation(len(values), None, None)
    weights = np.ones((1, len(values)))
    return Correlation(len(values), *(known(measure(opinions, values)(weights)[0]) for measure in (spearman, pearson)))


def agreement_csv(lines: Sequence[Agreement]) -> bytes:
    header = [
        "scale",
        "metric",
        "clips",
        "clip_spearman",
        "clip_pearson",
        "systems",
        "system_spearman",
        "system_pearson",
    ]
    rows = (
        [line.scale.key, line.metric.key, *vars(line.by_clip).values(), *vars(line.by_system).values()]
        for line in lines
    )
    return csv_file([header, *rows])
