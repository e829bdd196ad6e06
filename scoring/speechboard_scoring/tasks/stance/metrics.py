"""Each metric is computed for each dimension, and then averaged over them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from speechboard_scoring.measures import roc
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Floats, Metric, divide

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, Floats]  # A speaker who has no value gets NaN.
Measure = Callable[[Columns, Floats], Floats]

_NUMERIC = ("positive", "score", "flip_rate", "disagreement", "signed_probability", "kept")


def _metric(key: str, label: str, description: str, measure: Measure, **traits: Any) -> Metric:
    def aggregate(table: pd.DataFrame, weights: Floats) -> Floats:
        columns = {name: table[name].to_numpy(float) for name in _NUMERIC}
        codes, names = table["dimension"].factorize(sort=True)
        total, count = np.zeros((2, len(weights)))
        for code in range(len(names)):
            rows = np.flatnonzero(codes == code)
            present = weights[:, rows].any(axis=1)  # A slice leaves other dimensions out altogether.
            total += np.where(present, measure({n: values[rows] for n, values in columns.items()}, weights[:, rows]), 0)
            count += present
        return divide(total, count)

    traits.setdefault("decimals", 3)
    # The others skip what a system leaves blank, so blanking hard cases would win.
    return Metric(key, label, description, aggregate, can_rank=key == "auroc", **traits)


def _mean(values: Any, among: Any, weights: Floats) -> Floats:
    return divide(weights @ np.where(among, values, 0.0), weights @ among.astype(float))


def _mean_of(column: str) -> Measure:
    return lambda c, weights: _mean(c[column], ~np.isnan(c[column]), weights)


def _over_kept(measure: Callable[[roc.Tally], Floats]) -> Measure:
    def over_kept(c: Columns, weights: Floats) -> Floats:
        kept = c["kept"] == 1
        return measure(roc.tally(c["signed_probability"][kept], c["positive"][kept] == 1, weights[:, kept]))

    return over_kept


def _auroc(c: Columns, weights: Floats) -> Floats:
    return roc.auroc(roc.tally(np.nan_to_num(c["score"]), c["positive"] == 1, weights))


def _failure_rate(c: Columns, weights: Floats) -> Floats:
    return divide(weights @ np.isnan(c["score"]).astype(float), weights.sum(axis=1))


def _pole_consistency(c: Columns, weights: Floats) -> Floats:
    return _mean((c["score"] > 0) == (c["positive"] == 1), np.abs(c["score"]) > 0, weights)


def _paper_pole_consistency(c: Columns, weights: Floats) -> Floats:
    return _mean((c["signed_probability"] >= 0) == (c["positive"] == 1), c["kept"] == 1, weights)


def _paper_coverage(c: Columns, weights: Floats) -> Floats:
    has_evidence = weights @ ~np.isnan(c["signed_probability"]) > 0
    return np.where(has_evidence, divide(weights @ c["kept"], weights.sum(axis=1)), np.nan)


_SHARE = {"percent": True, "decimals": 1}

METRICS = (
    _metric(
        "auroc",
        "AUROC",
        Message(
            "The chance that a speaker of the positive pole outscores one of the negative pole, averaged over "
            "dimensions. A missing score counts as 0, and 0.5 is guessing."
        ),
        _auroc,
    ),
    _metric(
        "failure_rate",
        Message("Failures"),
        Message("Labelled speakers without a score."),
        _failure_rate,
        better="lower",
        **_SHARE,
    ),
    _metric(
        "pole_consistency",
        Message("Pole consistency"),
        Message("Of the scores other than 0, those with the sign of the speaker's pole."),
        _pole_consistency,
        **_SHARE,
    ),
    _metric(
        "flip_rate",
        Message("Flip rate"),
        Message("Clips whose score changes sign with the order of the prompt, as the system reports it."),
        _mean_of("flip_rate"),
        better="lower",
        **_SHARE,
    ),
    _metric(
        "item_disagreement",
        Message("Disagreement"),
        Message("A speaker's clips on which the two prompt orders choose differently."),
        _mean_of("disagreement"),
        better="lower",
        **_SHARE,
    ),
    _metric(
        "paper_coverage",
        Message("Paper coverage"),
        Message(
            "Labelled speakers that the paper's metrics cover: those with a score and evidence on which the orders "
            "agree."
        ),
        _paper_coverage,
        **_SHARE,
    ),
    _metric(
        "paper_pole_consistency",
        Message("Paper consistency"),
        Message("Covered speakers whose signed probability has the sign of their pole."),
        _paper_pole_consistency,
        **_SHARE,
    ),
    _metric(
        "paper_auroc",
        Message("Paper AUROC"),
        Message("AUROC of the signed probability, over covered speakers."),
        _over_kept(roc.auroc),
    ),
    _metric(
        "paper_eer",
        Message("Paper EER"),
        Message("Equal error rate of the signed probability, over covered speakers."),
        _over_kept(roc.equal_error_rate),
        better="lower",
        **_SHARE,
    ),
    _metric(
        "paper_oracle_f1",
        Message("Paper oracle F1"),
        Message("F1 of the positive pole at the best threshold, over covered speakers."),
        _over_kept(roc.oracle_f1),
    ),
)
