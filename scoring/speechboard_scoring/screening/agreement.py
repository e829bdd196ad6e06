"""Whether a column of labels agrees with the reference beyond chance. Any column has some of them right."""

import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray

MIN_KAPPA = 0.4
MAX_CHANCE = 1e-6

Numbers = NDArray[np.int64]


class Agreement:
    """Each item weighs the same, however many rows repeat it."""

    def __init__(self, true: Numbers) -> None:
        self._true = true
        self._rows, self._right, self._stated = (np.zeros(len(true), np.int32) for _ in range(3))

    def add(self, answers: Numbers, stated: Numbers) -> None:
        np.add.at(self._rows, answers, 1)
        np.add.at(self._right, answers[stated == self._true[answers]], 1)
        self._stated[answers] = stated

    def revealed(self, possible: int) -> list[int]:
        """Returns the answers that the column gives away, of the `possible` ones that such a column can state."""
        items = np.flatnonzero(self._rows)
        stated, true = Counter(self._stated[items].tolist()), Counter(self._true[items].tolist())
        if len(stated) < 2:
            return []
        share = float(np.mean(self._right[items] / self._rows[items]))
        chance = sum(count * true[label] for label, count in stated.items()) / len(items) ** 2
        if not chance or (share - chance) / (1 - chance) < MIN_KAPPA:
            return []
        is_whole = share == 1 and len(items) == possible  # A small test set can never pass the bound.
        if is_whole or math.exp(-len(items) * _divergence(share, chance)) <= MAX_CHANCE:
            return np.flatnonzero(self._right).tolist()
        return []


def _divergence(share: float, chance: float) -> float:
    """The Kullback-Leibler divergence is the exponent of Chernoff's bound on a binomial tail."""
    return sum(own * math.log(own / other) for own, other in ((share, chance), (1 - share, 1 - chance)) if own)
