"""`attributes.csv`: what a reference says of its groups or items, for slices and averages."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from speechboard_scoring.files import File
from speechboard_scoring.files.records import read_table
from speechboard_scoring.formats.items import Items, Spellings, report_unknown
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable, quote, some_of
from speechboard_scoring.statistics.averaging import GROUPS, POOLED, averaged_column
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.slicing import ATTRIBUTE, attribute_names, rows_by_code, slice_column, within

if TYPE_CHECKING:
    import pandas as pd

FILE_NAMES = ("attributes.csv", "attributes.tsv", "attributes.xlsx")
MAX_ATTRIBUTES = 20
MAX_VALUE_LENGTH = 100


@dataclass(frozen=True)
class Attributes:
    file: str
    id_column: str
    names: list[str]
    rows: dict[str, tuple[str | None, ...]]  # The keys are the ids of groups or of items.
    lines: dict[str, int]

    def added_to(self, table: pd.DataFrame) -> pd.DataFrame:
        import pandas as pd

        blank = (None,) * len(self.names)
        cells = [self.rows.get(key, blank) for key in self._keys(table)]
        return table.join(pd.DataFrame(cells, table.index, [ATTRIBUTE + name for name in self.names], dtype=object))

    def _keys(self, table: pd.DataFrame) -> list[str]:
        """Returns, for each item, the id under which its row should stand. Its own id wins over its group's."""
        items, groups = table["item"].tolist(), table["group"].tolist()
        group_ids = self.rows.keys() & set(groups)
        pairs = list(zip(items, groups, strict=True))
        shared = next((item for item, group in pairs if item in group_ids and item != group), None)
        if shared is None:
            return [item if item in self.rows or not group_ids else group for item, group in pairs]
        # Groups and items share ids, as when both are numbered from 1. Then the table must be of one kind throughout.
        is_of_groups, is_of_items = self.rows.keys() == set(groups), self.rows.keys() == set(items)
        if self.id_column == "group" or (is_of_groups and not is_of_items):
            return groups
        if self.id_column == "item" or (is_of_items and not is_of_groups):
            return items
        message = Message(
            '{shared} is the id of a group and of an item. Name the first column "group" or "item".',
            shared=quote(shared),
        )
        raise Unreadable(message, self.file, self.lines[shared], code="ambiguous-id")

    def check(self, blank: pd.DataFrame, own_slices: Sequence[str], findings: Findings) -> None:
        """`blank` holds the statistics of a submission with no answers."""
        known = dict.fromkeys([*blank["group"].tolist(), *blank["item"].tolist()])
        for name, line in self.lines.items():
            if name not in known:
                report_unknown(name, known, Message("id"), findings, self.file, line)
        if lacking := [key for key in dict.fromkeys(self._keys(blank)) if key not in self.rows]:
            message = Message(
                "There is no row for {lacking} Each item needs a row, of its own or of its group.",
                lacking=some_of(lacking),
            )
            findings.error("no-attributes", message, self.file)
        for name in self.names:
            if name in (POOLED, GROUPS) or (name in own_slices and slice_column(blank, name) is not None):
                message = Message("The name {name} is in use by the task itself. Rename this column.", name=quote(name))
                findings.add(f"attribute {name}", Finding("error", message, self.file, code="attribute-name"))


def take_attributes(files: Sequence[File], findings: Findings) -> tuple[list[File], Attributes | None]:
    """Returns the task's own files, and the attributes. A lone file is the reference, whatever its name."""
    found = [file for file in files if PurePosixPath(file.name).name.lower() in FILE_NAMES]
    if not found or len(files) == 1:
        return list(files), None
    if len(found) > 1:
        message = Message("{file} holds attributes too. Join the two tables.", file=quote(found[0].name))
        raise Unreadable(message, found[1].name, code="two-attribute-tables")
    return [file for file in files if file is not found[0]], _read(found[0], findings)


def check_average(blank: pd.DataFrame, average: str, own_slices: Sequence[str], findings: Findings) -> None:
    """`blank` must have the columns of the attributes already."""
    if average in (POOLED, GROUPS):
        return
    choices = [name for name in (*own_slices, *attribute_names(blank)) if slice_column(blank, name) is not None]
    column = averaged_column(blank, average)
    if column is None or average not in choices:
        message = Message(
            "The option average is {average}, but the reference has no such column. "
            "Add it to {file}, or choose from: {choices}.",
            average=quote(average),
            file=FILE_NAMES[0],
            choices=joined(dict.fromkeys([POOLED, GROUPS, *choices])),
        )
        findings.error("unknown-average", message)
    elif column.isna().any():
        items = some_of(blank["item"][column.isna()].tolist())
        message = Message(
            "There is no {average} for {items} The average needs one for each item.", average=average, items=items
        )
        findings.error("average-gap", message)


def report_undefined_parts(blank: pd.DataFrame, average: str, metric: Metric, findings: Findings) -> None:
    """Warns of the groups or values on which the ranking `metric`, not yet averaged, is undefined."""
    column = blank["group"] if average == GROUPS else averaged_column(blank, average)
    if column is None or metric.of(blank) is None:
        return
    codes, names = column.factorize(sort=True)
    (values,) = within([metric], blank, rows_by_code(codes))
    if undefined := [name for name, value in zip(names, values, strict=True) if math.isnan(value)]:
        cost = (
            Message("What a system does there is left out of the mean.")
            if average == GROUPS
            else Message("So the mean is null.")
        )
        message = Message(
            "{metric} is undefined on {undefined} {cost} Consider another average.",
            metric=metric.label,
            undefined=some_of(undefined),
            cost=cost,
        )
        findings.warning("undefined-parts", message)


def _read(file: File, findings: Findings) -> Attributes:
    header, records = read_table(file, findings)
    names = [name for name in header[1:] if name]
    if not 1 <= len(names) <= MAX_ATTRIBUTES:
        message = Message(
            'The table needs a header, a first column of ids, and 1 to {limit} more columns, as in "id,scenario".',
            limit=MAX_ATTRIBUTES,
        )
        raise Unreadable(message, file.name, code="attribute-columns")
    rows, lines, spellings = Items[tuple[str | None, ...]](Message("entry"), findings), {}, Spellings(findings)
    for record in records:
        values = tuple(record.text(name) or None for name in names)
        if rows.add(record.text(header[0]), values, file.name, record.line):
            lines[record.text(header[0])] = record.line
        for name, value in zip(names, values, strict=True):
            if value and (len(value) > MAX_VALUE_LENGTH or "\n" in value):
                message = Message(
                    "The {name} {value} is not one line of up to {limit} characters. Shorten it, or remove the column.",
                    name=name,
                    value=quote(value),
                    limit=MAX_VALUE_LENGTH,
                )
                findings.error("attribute-value", message, file.name, record.line)
            elif value:
                spellings.check(name, value, file.name, record.line)
    return Attributes(file.name, header[0], names, rows.answers, lines)
