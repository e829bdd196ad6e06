"""The stored form of an evaluation's bootstrap draws: NumPy arrays in one file, named `subset/metric`."""

import io
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from speechboard.core.storage import read_bytes
from speechboard_scoring.statistics.resampling import Draws

FORMAT = 1


def encode(draws: Mapping[str, Mapping[str, Draws]]) -> bytes:
    arrays = {f"{subset}/{key}": each.to_array() for subset in draws for key, each in draws[subset].items()}
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, format=np.array(FORMAT), **arrays)
    return content.getvalue()


@lru_cache(maxsize=8192)  # A file never changes, so a rebuilt board reads only those of new rows.
def load(file_key: str, subset: str, metric_key: str) -> Draws:
    with np.load(io.BytesIO(read_bytes(file_key))) as arrays:
        return Draws.from_array(arrays[f"{subset}/{metric_key}"])
