"""Pairing the speakers of two sides one to one."""

import numpy as np
from numpy.typing import NDArray


def best_pairs(gains: NDArray[np.int64] | NDArray[np.float64]) -> tuple[list[int], list[int]]:
    """Returns the rows and columns of as many pairs as the smaller side allows, with the largest total gain."""
    if gains.shape[0] > gains.shape[1]:
        columns, rows = best_pairs(gains.T)
        return rows, columns
    # Usually no two speakers want the same partner. Then SciPy, whose import is a fifth of a run, is not needed.
    favourites = gains.argmax(axis=1).tolist()
    if len(set(favourites)) < len(favourites):
        from scipy.optimize import linear_sum_assignment

        favourites = linear_sum_assignment(gains, maximize=True)[1].tolist()
    return list(range(len(gains))), favourites
