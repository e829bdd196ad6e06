"""The confusion matrix, the figures of each class, and the recordings that got a wrong one."""

from typing import Any

import numpy as np
import pandas as pd

from speechboard_scoring.measures.classes import Counts, counts_of
from speechboard_scoring.reporting import HEAT_LEVELS, Report
from speechboard_scoring.statistics.metrics import divide, known
from speechboard_scoring.statistics.slicing import Places
from speechboard_scoring.tasks.classification.statistics import coded

MATRIX_CLASSES = 20
CLASSES_LISTED = 100


def classes_report(table: pd.DataFrame) -> Report:
    labels, predictions, classes = coded(table)
    counts = counts_of(labels, predictions, len(classes), np.ones((1, len(table))))
    true, predicted, right = (each[0] for each in counts)
    confused = np.argsort(2 * right - true - predicted, kind="stable")[:MATRIX_CLASSES]
    shown = sorted(confused.tolist(), key=lambda code: (len(classes[code]) * classes[code].isdigit(), classes[code]))
    data = {
        "class_count": len(classes),
        "columns": [classes[code] for code in shown],
        "has_others": len(shown) < len(classes),
        "missing": int((predictions < 0).sum()),
        "by_class": _figures(classes, counts),
    }
    matrix = _matrix(labels, predictions, shown, len(classes))
    matrix = matrix[:, [True] * len(shown) + [bool(data["has_others"]), bool(data["missing"])]]
    data["matrix"] = [_row(classes[code], matrix[place], place) for place, code in enumerate(shown)]
    return Report(table[labels != predictions], data=data)


def _matrix(labels: Places, predictions: Places, shown: list[int], classes: int) -> Places:
    """Has two more columns than rows: one for all other classes, and one for missing predictions."""
    size = len(shown) + 2
    places = np.full(classes + 1, size - 2)
    places[shown], places[-1] = np.arange(len(shown)), size - 1
    return np.bincount(places[labels] * size + places[predictions], minlength=size**2).reshape(size, size)[:-2]


def _row(name: str, counts: Places, own: int) -> dict[str, Any]:
    shares = (counts / max(counts.sum(), 1)).tolist()
    cells = [
        {"count": count, "share": 100 * share, "level": round(HEAT_LEVELS * share**0.5), "is_right": place == own}
        for place, (count, share) in enumerate(zip(counts.tolist(), shares, strict=True))
    ]
    return {"name": name, "cells": cells}


def _figures(classes: list[str], counts: Counts) -> list[dict[str, Any]]:
    """Returns the classes with the lowest F1 first, in percent."""
    true, predicted, right = (each[0] for each in counts)
    figures = {
        "precision": divide(100 * right, predicted),
        "recall": divide(100 * right, true),
        "f1": divide(200 * right, true + predicted),
    }
    return [
        {"name": classes[code], "count": int(true[code]), **{name: known(each[code]) for name, each in figures.items()}}
        for code in np.argsort(figures["f1"], kind="stable")[:CLASSES_LISTED].tolist()
    ]
