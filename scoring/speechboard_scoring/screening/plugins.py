"""The answers of a task that does not name them: whatever its reference holds and its inputs do not."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Any

import numpy as np
from pydantic import BaseModel

from speechboard_scoring.answers import LabelAnswer, ReferenceAnswer, TextAnswer

MAX_DEPTH = 12  # Objects may refer to each other.

Fields = dict[str, dict[str, list[str]]]  # The values are keyed by field, and then by item.


def fields_of(data: Any, ids: set[str]) -> Fields:
    fields: Fields = defaultdict(lambda: defaultdict(list))
    for item, field, text in _values(data, ids, "", "", 0):
        if item and text != item:
            fields[field][item].append(text)
    return fields


def withheld(reference: Fields, inputs: Fields) -> Iterator[ReferenceAnswer]:
    given = [_all_values(by_item) for by_item in inputs.values()]
    for field, by_item in reference.items():
        if _all_values(by_item) in given:
            continue
        for item, values in by_item.items():
            text = " ".join(values)
            choices = next((each[item] for each in inputs.values() if text in each.get(item, ())), None)
            if choices:  # Teams see the text, and the secret is that it is the right one.
                classes = {choice: choices.index(choice) for choice in choices}
                yield LabelAnswer((item,), classes[text], {field: classes})
            else:
                yield TextAnswer(item, text, field)


def _all_values(by_item: Mapping[str, list[str]]) -> Counter[str]:
    return Counter(value for values in by_item.values() for value in values)


def _values(data: Any, ids: set[str], item: str, field: str, depth: int) -> Iterator[tuple[str, str, str]]:
    """Yields each text or number, after the id of its item and the path of its field."""
    if hasattr(data, "to_dict") and hasattr(data, "columns"):
        data = data.reset_index(drop=data.index.dtype.kind == "i").to_dict("records")
    elif isinstance(data, np.ndarray | np.generic):
        data = data.tolist()
    if isinstance(data, str | Number):
        yield item, field, str(data)
        return
    parts = _parts(data) if depth < MAX_DEPTH else []
    if not item and not any(name in ids for name, _ in parts):
        item = next((part for name, part in parts if name and isinstance(part, str) and part in ids), "")
    for name, part in parts:
        if not item and name in ids:
            yield from _values(part, ids, name, field, depth + 1)
        else:
            yield from _values(part, ids, item, f"{field}/{name}", depth + 1)


def _parts(data: Any) -> list[tuple[str, Any]]:
    """The members of a list have no names, so they all belong to one field."""
    if isinstance(data, Mapping):
        return [(str(name), part) for name, part in data.items()]
    if isinstance(data, tuple) and hasattr(data, "_fields"):
        return list(zip(data._fields, data, strict=True))
    if isinstance(data, list | tuple | set | frozenset):
        return [("", part) for part in data]
    if isinstance(data, BaseModel):
        return list(data)
    if dataclasses.is_dataclass(data):
        return [(field.name, getattr(data, field.name)) for field in dataclasses.fields(data)]
    return list(getattr(data, "__dict__", {}).items())
