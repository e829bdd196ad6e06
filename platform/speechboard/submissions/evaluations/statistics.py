"""The stored form of a statistics table: a zip with a compressed member for each column, and every float exact.

The ids, groups and attributes are the same for all submissions, and most of a long table. So a setup keeps them once,
as its items, and an evaluation leaves them out. Format 1 was gzipped JSON by column.
"""

import gzip
import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from speechboard.core.compression import compress, decompress
from speechboard.core.storage import read_bytes
from speechboard_scoring.statistics.slicing import ATTRIBUTE
from speechboard_scoring.statistics.subsets import subsets
from speechboard_scoring.task import plain_cells

if TYPE_CHECKING:
    from speechboard.submissions.models import Evaluation

FORMAT = 2

_INDEX = "index.json"
_ARRAY_TYPES = {"f": "<f8", "i": "<i8"}  # Any other column is JSON.
_JSON, _OF_SETUP = "json", "setup"


def encode_items(blank: pd.DataFrame) -> bytes:
    return _encode(blank[_item_columns(blank)], left_out=[], about={"ids": _digest_of_ids(blank)})


def with_items(scored: pd.DataFrame, items: bytes) -> pd.DataFrame | None:
    """Gives a task's own table the groups and attributes of its setup, or returns None if it has other rows."""
    with zipfile.ZipFile(io.BytesIO(items)) as archive:
        if _index(archive)["ids"] != _digest_of_ids(scored):
            return None
        columns = _columns(archive, but="item")
    return scored.assign(**{name: pd.Series(cells, scored.index, object) for name, cells in columns.items()})


def encode(table: pd.DataFrame, *, has_setups_items: bool = False) -> bytes:
    return _encode(table, _item_columns(table) if has_setups_items else [], {})


def decode(content: bytes, read_items: Callable[[], bytes]) -> pd.DataFrame:
    if not content.startswith(b"PK"):
        return pd.DataFrame(json.loads(gzip.decompress(content))["columns"])
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        columns = _columns(archive)
    if any(cells is None for cells in columns.values()):
        with zipfile.ZipFile(io.BytesIO(read_items())) as archive:
            columns |= _columns(archive)
    return pd.DataFrame(columns)


def rows_of(evaluation: "Evaluation", subset: str) -> pd.DataFrame:
    """The rows keep the index of the whole table. They give the reference away, so `Access` decides who gets them."""
    table = decode(read_bytes(evaluation.statistics_key), lambda: read_bytes(evaluation.setup.items_key))
    return subsets(table, evaluation.setup.private_groups)[subset]


def memory_of(table: pd.DataFrame) -> int:
    """Returns the table's size in bytes, with its texts."""
    return int(table.memory_usage(deep=True).sum())


def _item_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if name in ("item", "group") or name.startswith(ATTRIBUTE)]


def _digest_of_ids(table: pd.DataFrame) -> str:
    return hashlib.sha256("\0".join(map(str, table["item"].tolist())).encode(errors="surrogatepass")).hexdigest()


def _encode(table: pd.DataFrame, left_out: Sequence[str], about: Mapping[str, str]) -> bytes:
    kinds, content = {}, io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for place, name in enumerate(table.columns):
            kinds[name] = _OF_SETUP if name in left_out else _kind(table[name])
            if name not in left_out:
                archive.writestr(zipfile.ZipInfo(str(place)), compress(_as_bytes(table[name], kinds[name])))
        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps({"format": FORMAT, "columns": kinds, **about}))
    return content.getvalue()


def _kind(column: pd.Series) -> str:
    return _ARRAY_TYPES.get(column.dtype.kind, _JSON) if isinstance(column.dtype, np.dtype) else _JSON


def _as_bytes(column: pd.Series, kind: str) -> bytes:
    if kind != _JSON:
        return column.to_numpy(kind).tobytes()
    return json.dumps(plain_cells(column.to_frame()).iloc[:, 0].tolist()).encode()


def _index(archive: zipfile.ZipFile) -> dict[str, Any]:
    index = json.loads(archive.read(_INDEX))
    if index["format"] != FORMAT:
        raise ValueError(f"These statistics have format {index['format']}, from a newer Speechboard. Upgrade it.")
    return index


def _columns(archive: zipfile.ZipFile, but: str = "") -> dict[str, Any]:
    """A column that the setup keeps is None."""
    return {
        name: None if kind == _OF_SETUP else _from_bytes(decompress(archive.read(str(place))), kind)
        for place, (name, kind) in enumerate(_index(archive)["columns"].items())
        if name != but
    }


def _from_bytes(content: bytes, kind: str) -> Any:
    return json.loads(content) if kind == _JSON else np.frombuffer(content, kind)
