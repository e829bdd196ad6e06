"""Numbers in the order of a reference's ids, since a dict of a million takes seconds to fill."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.statistics.metrics import Floats
from speechboard_scoring.statistics.slicing import Places

Hashes = NDArray[np.int64]


class ByItem(Mapping[str, Any]):
    """`array` has a number, or a row of them, for each id. NaN stands for an item that is missing."""

    def __init__(self, ids: Sequence[str], array: Floats) -> None:
        self.ids, self.array = ids, array
        self._is_given = ~np.isnan(array if array.ndim == 1 else array[:, 0])

    @cached_property
    def _given(self) -> dict[str, Any]:
        places = np.flatnonzero(self._is_given)
        return dict(zip(map(self.ids.__getitem__, places.tolist()), self.array[places].tolist(), strict=True))

    def __getitem__(self, item: str) -> Any:
        return self._given[item]

    def __iter__(self) -> Iterator[str]:
        return iter(self._given)

    def __len__(self) -> int:
        return int(self._is_given.sum())


def in_order(answers: Mapping[str, Any], ids: Sequence[str], width: int = 1) -> Floats:
    """Returns a row of `width` numbers for each id."""
    if isinstance(answers, ByItem) and answers.ids == ids:
        return answers.array.reshape(len(ids), width)
    array = np.full((len(ids), width), np.nan)
    for place, item in enumerate(ids) if answers else ():
        array[place] = answers.get(item, np.nan)
    return array


def hashes_of(ids: Sequence[str]) -> Hashes:
    """They have 64 bits. Two that are equal in one list send it to `Items`, which compares the ids themselves."""
    return np.fromiter(map(hash, ids), np.int64, len(ids))


def are_distinct(hashes: Hashes) -> bool:
    return bool(np.diff(np.sort(hashes)).all())


def places_among(wanted: Hashes, given: Hashes) -> Places | None:
    """Returns where each given id is among the wanted, or None if one is unknown or repeated."""
    by_wanted, by_given = np.argsort(wanted), np.argsort(given)
    wanted, given = wanted[by_wanted], given[by_given]
    found = wanted.searchsorted(given).clip(max=len(wanted) - 1)
    if not ((wanted[found] == given).all() and np.diff(given).all() and np.diff(wanted).all()):
        return None
    places = np.empty(len(given), np.intp)
    places[by_given] = by_wanted[found]
    return places
