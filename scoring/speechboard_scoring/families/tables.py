"""The base of the tasks whose two sides are tables of labels or numbers. docs/tasks/tables.md gives their rules."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

import pandas as pd
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from speechboard_scoring.files.allowances import reading_limits
from speechboard_scoring.files.budget import Limits
from speechboard_scoring.files.record import field_name
from speechboard_scoring.formats.group_columns import GROUP_COLUMNS, GroupColumns
from speechboard_scoring.formats.values import Values
from speechboard_scoring.messages import Message
from speechboard_scoring.options import Options
from speechboard_scoring.statistics.groups import Groups, by_id_prefix
from speechboard_scoring.task import Task

ROW_BYTES = 500
MAX_LONE_ITEMS, LOTS = 50_000, 10_000


def _as_list(value: object) -> object:
    """A command gives a list as one text, and YAML reads a class such as 1 as a number."""
    parts = value.split(",") if isinstance(value, str) and value else value or []
    if not isinstance(parts, list):
        return parts
    return [str(part).strip() if type(part) in (str, int) else part for part in parts]


def _distinct(names: list[str]) -> list[str]:
    if not all(names) or len(set(names)) < len(names):
        raise ValueError(Message("No name may be empty or stand twice"))
    return names


def _distinct_headers(names: list[str]) -> list[str]:
    _distinct(list(map(field_name, names)))
    return names


Names = Annotated[list[str], BeforeValidator(_as_list), AfterValidator(_distinct)]
Headers = Annotated[list[str], BeforeValidator(_as_list), AfterValidator(_distinct_headers)]


def _one_at_most(names: list[str]) -> list[str]:
    if len(names) > 1:
        raise ValueError(Message("This task scores one column, so make a task for each"))
    return names


class OneTargetOptions(Options):
    targets: Annotated[Headers, AfterValidator(_one_at_most)] = Field(
        [], description=Message("The reference's column of labels, where its other columns do not make that plain.")
    )


class TableInputs(BaseModel):
    """Tasks make these with `model_construct`, since validating would copy a million ids for nothing."""

    ids: list[str]  # These are in the order of the reference, which must reach no team.
    targets: list[str]


OptionsT = TypeVar("OptionsT", bound=Options)
ReferenceT = TypeVar("ReferenceT", bound=Values)
InputsT = TypeVar("InputsT", bound=TableInputs)


class TableTask(Task[OptionsT, ReferenceT, InputsT, Any]):
    item_noun = group_noun = Message("recording")
    group_names: tuple[str, ...] = tuple(GROUP_COLUMNS)

    def item_ids(self, inputs: InputsT) -> Iterable[str]:
        return inputs.ids

    def upload_limits(self, inputs: InputsT) -> Limits:
        return reading_limits(len(inputs.ids), ROW_BYTES * len(inputs.ids) * len(inputs.targets))

    def group_columns(self, reference: ReferenceT) -> GroupColumns:
        wanted = [name for name in self.group_names if name in reference.groups]
        return {name: dict(zip(reference.ids, reference.groups[name], strict=True)) for name in wanted}

    def own_groups(self, statistics: pd.DataFrame) -> Groups:
        """Very many lone items are dealt into lots. Those are as independent, and far quicker to draw and to list."""
        ids = statistics["item"].tolist()
        groups = by_id_prefix(ids, self.item_noun)
        if groups.names is not ids or len(ids) <= MAX_LONE_ITEMS:
            return groups
        lots = [f"lot {number}" for number in range(LOTS)]
        return Groups([lots[zlib.crc32(item.encode()) % LOTS] for item in ids], Message("random lot"))


def statistics_of(ids: Sequence[str], columns: Mapping[str, Any]) -> pd.DataFrame:
    """Texts stay objects, since pandas would check each for its own type of text."""
    items = pd.Series(ids, dtype=object)
    return pd.DataFrame({"item": items, "group": items, **columns}, copy=False)
