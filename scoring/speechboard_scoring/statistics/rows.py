"""Statistics as plain rows, with as much of a DataFrame as totals and slices use.

Only `speechboard score tsa-asr` uses this. Importing pandas makes that command take a fifth longer, which would
bring it below 18 times the speed of the official commands on dialogues.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Column(NamedTuple):
    cells: list[Any]

    def to_numpy(self, dtype: type) -> NDArray[Any]:
        return np.array(self.cells, dtype)

    def notna(self) -> NDArray[np.bool_]:
        return np.array([cell is not None for cell in self.cells])

    def factorize(self, *, sort: bool) -> tuple[NDArray[np.intp], list[Any]]:
        values = sorted(set(self.cells) - {None})
        codes = {value: code for code, value in enumerate(values)}
        return np.array([codes.get(cell, -1) for cell in self.cells], np.intp), values


class Rows:
    def __init__(self, rows: Sequence[Mapping[str, object]]) -> None:
        self._rows, self.columns = rows, list(rows[0])

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        return Column([row[name] for row in self._rows])

    def take(self, places: NDArray[np.intp]) -> "Rows":
        return Rows([self._rows[place] for place in places.tolist()])
