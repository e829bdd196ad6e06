"""The rule of groups, for every task. docs/attributes.md states it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from speechboard_scoring.formats.attributes import FILE_NAMES, Attributes
from speechboard_scoring.formats.group_columns import GROUP_COLUMNS, SYSTEM, GroupColumns
from speechboard_scoring.formats.utt2spk import Utt2Spk
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.messages.findings import Findings, quote, some_of
from speechboard_scoring.messages.phrases import NOUNS, own_words
from speechboard_scoring.statistics.groups import AUTO, ITEM, LEGACY, Groups
from speechboard_scoring.statistics.slicing import ATTRIBUTE, attribute_names, slice_column
from speechboard_scoring.task import AnyTask

if TYPE_CHECKING:
    import pandas as pd

Cells = Sequence[str | None]


class Grouped(NamedTuple):
    table: pd.DataFrame  # It has the attributes and the final groups.
    noun: str


@dataclass(frozen=True)
class Grouping:
    """All that a reference and the option `group_by` say of groups. None of it comes from a submission."""

    task: AnyTask
    group_by: str
    attributes: Attributes | None
    utt2spk: Utt2Spk | None
    reference: object

    @cached_property
    def columns(self) -> GroupColumns:
        return self.task.group_columns(self.reference)

    def apply(self, scored: pd.DataFrame) -> Grouped:
        """`scored` is a table as the task made it."""
        table = scored
        if self.attributes:
            table = self.attributes.added_to(self._keyed(scored, self.attributes)).assign(group=scored["group"])
        names, noun = self._groups(table)
        if self.task.item_noun and names == table["item"].tolist():
            noun = self.task.item_noun
        return Grouped(_with_groups(table, names), noun)

    def check(self, blank: pd.DataFrame, findings: Findings) -> None:
        """Checks the reference's files against `blank`, the task's table for a submission with no answers."""
        if self.utt2spk:
            _check_utt2spk(self.utt2spk, self.task.utterance_ids(blank), findings)
        if self.attributes:
            keyed = self._keyed(blank, self.attributes)
            self.attributes.check(keyed, self.task.slices, findings)
            blank = self.attributes.added_to(keyed)
        if self.group_by not in (AUTO, ITEM, LEGACY) and not findings.has_errors:
            self._check_named(blank, findings)

    def _groups(self, table: pd.DataFrame) -> Groups:
        if self.group_by == LEGACY:
            return Groups(table["group"].tolist(), self.task.group_noun)
        if self.group_by == ITEM:
            return Groups(table["item"].tolist(), Message("item"))
        if self.group_by == AUTO:
            return self._automatic(table)
        return Groups(list(map(str, self._named(table, self.group_by) or [])), own_words(self.group_by, NOUNS))

    def _automatic(self, table: pd.DataFrame) -> Groups:
        """An item whose speaker or session is not known stays in the group that the task's own rule gives it."""
        for name in (SYSTEM, *GROUP_COLUMNS):
            if cells := next(filter(any, self._sources(table, name)), None):
                others = cells if all(cells) else self.task.own_groups(table).names
                names = [cell or other or "" for cell, other in zip(cells, others, strict=True)]
                return Groups(names, own_words(name, NOUNS))
        return self.task.own_groups(table)

    def _sources(self, table: pd.DataFrame, name: str) -> Iterator[Cells]:
        """Yields whatever may name the speaker, or the session, of each item. The strongest comes first."""
        if self.utt2spk and name == "speaker":
            yield list(map(self.utt2spk.speakers.get, self.task.utterance_ids(table)))
        if name in self.columns:
            yield list(map(self.columns[name].get, table["item"].tolist()))
        for header in GROUP_COLUMNS.get(name, ()):
            if ATTRIBUTE + header in table:
                yield table[ATTRIBUTE + header].tolist()

    def _named(self, table: pd.DataFrame, name: str) -> Cells | None:
        if name in (*attribute_names(table), *self.task.slices) and (column := slice_column(table, name)) is not None:
            return [str(cell) if is_given else None for cell, is_given in zip(column, column.notna(), strict=True)]
        return next(filter(any, self._sources(table, name)), None)

    def _keyed(self, scored: pd.DataFrame, attributes: Attributes) -> pd.DataFrame:
        """Returns the table with the groups that the attributes list: the task's, or any that need no attribute."""
        best, best_count, ids = scored, -1, attributes.rows.keys()
        for groups in self._listable(scored):
            table = _with_groups(scored, groups)
            listed = int((table["item"].isin(ids) | table["group"].isin(ids)).sum())
            if listed == len(table):
                return table
            if listed > best_count:
                best, best_count = table, listed
        return best

    def _listable(self, scored: pd.DataFrame) -> Iterator[Sequence[str]]:
        yield scored["group"].tolist()
        if self.group_by != LEGACY:
            yield self._automatic(scored).names
            yield self.task.own_groups(scored).names
            yield self.task.utterance_ids(scored)

    def _check_named(self, blank: pd.DataFrame, findings: Findings) -> None:
        cells = self._named(blank, self.group_by)
        if cells is None:
            names = dict.fromkeys([*GROUP_COLUMNS, *self.task.slices, *attribute_names(blank)])
            message = Message(
                "The option group_by is {group_by}, but the reference has no such column. "
                "Add it to {file}, or choose from: {choices}.",
                group_by=quote(self.group_by),
                file=FILE_NAMES[0],
                choices=joined([AUTO, ITEM, *(name for name in names if self._named(blank, name))]),
            )
            findings.error("unknown-group-by", message)
        elif lacking := [item for item, cell in zip(blank["item"], cells, strict=True) if not cell]:
            message = Message(
                "There is no {column} for {items} The option group_by needs one for each item.",
                column=self.group_by,
                items=some_of(lacking),
            )
            findings.error("group-gap", message)


def _with_groups(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    import pandas as pd

    return table.assign(group=pd.Series(names, table.index, dtype=object))


def _check_utt2spk(utt2spk: Utt2Spk, utterances: Sequence[str], findings: Findings) -> None:
    wanted = dict.fromkeys(utterances)
    if lacking := [each for each in wanted if each not in utt2spk.speakers]:
        message = Message(
            "There is no speaker for {lacking} Add them, so that splits and intervals keep each speaker together.",
            lacking=some_of(lacking),
        )
        findings.warning("no-speaker", message, utt2spk.file)
