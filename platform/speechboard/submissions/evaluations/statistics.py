"""The stored form of a statistics table: gzipped JSON by column, which keeps every float exact."""

import gzip
import json

import pandas as pd

from speechboard_scoring.task import plain_cells

FORMAT = 1


def encode(table: pd.DataFrame) -> bytes:
    columns = plain_cells(table).to_dict("list")
    return gzip.compress(json.dumps({"format": FORMAT, "columns": columns}).encode(), compresslevel=3)


def memory_of(table: pd.DataFrame) -> int:
    """Returns the table's size in bytes, with its texts."""
    return int(table.memory_usage(deep=True).sum())


def decode(content: bytes) -> pd.DataFrame:
    stored = json.loads(gzip.decompress(content))
    if stored["format"] != FORMAT:
        raise ValueError(f"These statistics have format {stored['format']}, from a newer Speechboard. Upgrade it.")
    return pd.DataFrame(stored["columns"])
