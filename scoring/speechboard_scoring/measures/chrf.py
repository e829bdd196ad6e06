"""sacrebleu's default chrF, from counts by segment, so that any weighting of the segments can be scored."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from speechboard_scoring.measures.ngrams import Counts, characters, ngram_counts
from speechboard_scoring.statistics.metrics import Floats, Weighing

ORDERS = 6
BETA = 2

COLUMNS = [f"chrf_{kind}_{n}" for kind in ("reference", "hypothesis", "matched") for n in range(1, ORDERS + 1)]


def chrf_columns(references: Sequence[str], hypotheses: Sequence[str]) -> dict[str, Counts]:
    wanted, given, matched = ngram_counts(references, hypotheses, characters, ORDERS)
    # Against a reference too short for an order, sacrebleu counts none of that order in the hypothesis.
    return dict(zip(COLUMNS, np.hstack([wanted, given * (wanted > 0), matched]).T, strict=True))


def corpus_chrf(table: pd.DataFrame) -> Weighing:
    counts = table[COLUMNS].to_numpy(float)
    return lambda weights: chrf(weights @ counts)


def chrf(counts: Floats) -> Floats:
    """Scores each row of counts, which are in the order of `COLUMNS`. An empty reference gives NaN."""
    wanted, given, matched = np.split(counts, 3, axis=1)
    orders = np.maximum(((wanted > 0) & (given > 0)).sum(axis=1), 1)
    precision, recall = ((matched / np.maximum(total, 1)).sum(axis=1) / orders for total in (given, wanted))
    weighted = BETA**2 * precision + recall
    score = 100 * (1 + BETA**2) * precision * recall / np.where(weighted > 0, weighted, 1)
    return np.where(wanted[:, 0] > 0, score, np.nan)
