"""The charts of the stance report agree with its metric."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import auc, roc_auc_score

from speechboard_scoring.tasks.stance.dimensions import DIMENSIONS
from speechboard_scoring.tasks.stance.report import dimensions_report


def dimension(positive, scores):
    table = pd.DataFrame({"dimension": "S0", "positive": positive, "score": scores})
    return dimensions_report(table, DIMENSIONS).data["dimensions"][0]


def test_area_under_the_drawn_curve_is_the_auroc_and_bars_hold_the_scored():
    positive, scores = [1, 1, 1, 1, 0, 0, 0], [2, 0.5, -1, np.nan, 0.5, -2, 0]
    shown = dimension(positive, scores)
    x, y = np.array([point.split(",") for point in shown["curve"].split()], float).T / 100
    assert auc(x, 1 - y) == pytest.approx(roc_auc_score(positive, np.nan_to_num(scores)), abs=1e-3)
    counts = [[bar.count for bar in pole["scores"].bars] for pole in shown["poles"]]
    assert counts == [[0, 0, 1, 0, 0, 1, 0, 0, 1], [1, 0, 0, 0, 1, 1, 0, 0, 0]]
    assert [pole["unscored"] for pole in shown["poles"]] == [1, 0]


def test_one_pole_alone_has_no_curve():
    assert dimension([1, 1], [1.0, 2.0])["curve"] == ""
