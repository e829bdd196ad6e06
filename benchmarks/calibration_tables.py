"""Synthetic test sets of labels and numbers for `calibration`. Each function yields equally good systems on one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

Random = np.random.Generator

EMOTION_SHARES = np.array([30, 22, 13, 13, 7, 6, 5, 4]) / 100


def _classes(random: Random, group: np.ndarray, shares: np.ndarray) -> Iterator[pd.DataFrame]:
    """Some speakers are harder than others. A wrong answer follows the shares of the classes."""
    label = random.choice(len(shares), len(group), p=shares)
    ease = random.normal(0, 0.5, group.max() + 1)[group] + random.normal(0, 0.8, len(group))
    while True:
        is_known = random.random(len(group)) < expit(ease)
        prediction = np.where(is_known, label, random.choice(len(shares), len(group), p=shares))
        yield pd.DataFrame({"group": group, "label": label, "prediction": prediction})


def emotions(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    return _classes(random, np.repeat(np.arange(groups), 30), EMOTION_SHARES)


def recordings(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    return _classes(random, np.arange(groups), np.full(4, 0.25))


def attributes(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    """Each speaker has a usual level, and is misjudged in a way of their own."""
    group = np.repeat(np.arange(groups), 10)
    value = np.round(5 * (4 + random.normal(0, 0.5, groups)[group] + random.normal(0, 0.8, len(group)))) / 5
    while True:
        error = random.normal(0, 0.25, groups)[group] + random.normal(0, 0.55, len(group))
        yield pd.DataFrame({"group": group, "value": value, "prediction": 1.3 + 0.7 * value + error})


def ratings(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    """The systems' means correlate at about 0.9, as those of good MOS predictors do."""
    group = np.repeat(np.arange(groups), 10)
    value = np.round(8 * (random.uniform(1.5, 4.5, groups)[group] + random.normal(0, 0.4, len(group)))) / 8
    while True:
        error = random.normal(0, 0.3, groups)[group] + random.normal(0, 0.35, len(group))
        yield pd.DataFrame({"group": group, "system": group, "value": value, "prediction": 0.6 + 0.8 * value + error})


def spoofs(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    """Each speaker has 10 bona fide recordings and 30 spoofs. The scores are roughly calibrated."""
    group, target = np.repeat(np.arange(groups), 40), np.resize([1, 0, 0, 0], 40 * groups)
    apart = 6 * target - 3 + random.normal(0, 0.7, groups)[group] + random.normal(0, 2, len(group))
    while True:
        yield pd.DataFrame({"group": group, "target": target, "score": apart + random.normal(0, 1.2, len(group))})
