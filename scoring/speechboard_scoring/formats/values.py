"""Tables with a label, a score or some numbers for each item: references, and submissions in their order."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from speechboard_scoring.files import File, pick_files, report_passed_over, report_unused
from speechboard_scoring.files.columns import Table, open_tables
from speechboard_scoring.formats.by_item import are_distinct, hashes_of, places_among
from speechboard_scoring.formats.items import Items, Spellings, report_empty
from speechboard_scoring.formats.value_cells import Cells, NewClasses
from speechboard_scoring.formats.value_columns import (
    group_columns,
    headers_for,
    id_column,
    reference_columns,
    submission_columns,
)
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.statistics.metrics import Floats

_TABLES, _LISTS = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson"), (".txt", ".score", ".scores", ".key")


@dataclass(frozen=True)
class Values:
    ids: list[str]
    targets: list[str]  # These are the headers of the value columns.
    array: Floats  # It has a row for each id, and a column for each target.
    groups: dict[str, list[str]]  # By the name of a group column, these are its cells for each id.


@dataclass
class _Rows:
    """All rows of one side as they come, with any that are repeated, unknown or faulty."""

    cells: Cells
    noun: str
    findings: Findings
    ids: list[str] = field(default_factory=list)
    groups: dict[str, list[str]] = field(default_factory=dict)
    _arrays: list[Floats] = field(default_factory=list)
    _lines: list[tuple[int, str, Sequence[int]]] = field(default_factory=list)  # Each block's first row is in front.

    def read(self, table: Table, value_places: Sequence[int], group_places: dict[str, int]) -> None:
        for lines, (ids, *columns) in table.read([id_column(table), *value_places, *group_places.values()]):
            array = np.column_stack(
                [self.cells.parse(each, table.decimal_comma) for each in columns[: len(value_places)]]
            )
            for row, column in np.argwhere(np.isnan(array)).tolist():
                self._report(ids[row], columns[column][row], table.file.name, lines[row])
            for name, cells in zip(group_places, columns[len(value_places) :], strict=True):
                own = self.groups.setdefault(name, [])
                own += [""] * (len(self.ids) - len(own))  # An earlier file may lack the column.
                own += map({cell: cell for cell in cells}.__getitem__, cells)  # Equal cells then share their memory.
            self._lines.append((len(self.ids), table.file.name, lines))
            self.ids += ids
            self._arrays.append(array)

    def _report(self, item: str, text: str, file: str, line: int) -> None:
        if text:
            self.findings.error(self.cells.code, self.cells.fault(text), file, line, quote(text))
        else:
            message = Message("The {noun} {item} has no value. Fill it in.", noun=self.noun, item=quote(item))
            self.findings.error("no-value", message, file, line)

    @property
    def array(self) -> Floats:
        return np.concatenate(self._arrays)

    def place_of(self, row: int) -> tuple[str, int]:
        start, file, lines = self._lines[bisect(self._lines, row, key=itemgetter(0)) - 1]
        return file, lines[row - start]

    def kept_by(self, items: Items[Any]) -> list[int]:
        """Returns the rows that count. This names each fault of the ids, and so takes a second for a million."""
        answers = zip(*np.nan_to_num(self.array, nan=np.inf).T.tolist(), *self.groups.values(), strict=True)
        places = ((file, line) for _, file, lines in self._lines for line in lines)
        rows = zip(self.ids, answers, places, strict=True)
        return [row for row, (item, answer, place) in enumerate(rows) if items.add(item, answer, *place)]


def read_reference(
    files: Sequence[File], cells: Cells, targets: Sequence[str], noun: str, findings: Findings, *, several: bool = False
) -> Values:
    """With `several`, the reference may have more than one value column."""
    picked, rows = _pick(files), _Rows(cells, noun, findings)
    report_unused(files, picked, findings)
    names: list[str] = []
    for table in chain.from_iterable(open_tables(file, headers_for(file, cells), findings) for file in picked):
        columns = reference_columns(table, cells, names if several and names else targets, several=several)
        names = names or list(columns)
        rows.read(table, list(columns.values()), group_columns(table, {id_column(table), *columns.values()}))
    if not rows.ids:
        report_empty(noun, findings)
        return Values([], names, np.empty((0, len(names) or 1)), {})
    for own in rows.groups.values():
        own += [""] * (len(rows.ids) - len(own))
    if isinstance(cells, NewClasses) and not findings.has_errors:
        spellings, first_rows = Spellings(findings), np.unique(rows.array, return_index=True)[1]
        for name, row in zip(cells.places, first_rows.tolist(), strict=True):
            spellings.check(Message("label"), name, *rows.place_of(row))
    groups = {name: own for name, own in rows.groups.items() if any(own)}
    if all(rows.ids) and are_distinct(hashes_of(rows.ids)):
        return Values(rows.ids, names, rows.array, groups)
    kept = rows.kept_by(Items(noun, findings))
    groups = {name: [own[row] for row in kept] for name, own in groups.items()}
    return Values([rows.ids[row] for row in kept], names, rows.array[kept], groups)


def read_submission(
    files: Sequence[File],
    ids: Sequence[str],
    cells: Cells,
    targets: Sequence[str],
    noun: str,
    findings: Findings,
    preferred: Sequence[str] = (),
) -> tuple[Floats, list[str]]:
    """Returns a row for each of `ids`, and those that are missing, unless all are.

    Whatever a finding names comes from the ids sorted, since the order of a key often follows its labels.
    """
    picked, rows = _pick(files), _Rows(cells, noun, findings)
    report_passed_over(files, picked, (*_TABLES, *_LISTS), findings)
    for table in chain.from_iterable(open_tables(file, headers_for(file, cells, ids), findings) for file in picked):
        rows.read(table, submission_columns(table, cells, targets, preferred, findings), {})
    if rows.ids == ids:
        return rows.array, []
    array, is_missing = np.full((len(ids), len(targets)), np.nan), np.ones(len(ids), bool)
    if rows.ids:
        places, given = places_among(hashes_of(ids), hashes_of(rows.ids)), rows.array
        if places is None:
            kept, place_of = (
                rows.kept_by(Items(noun, findings, sorted(ids))),
                dict(zip(ids, range(len(ids)), strict=True)),
            )
            places, given = np.array([place_of[rows.ids[row]] for row in kept], np.intp), given[kept]
        array[places], is_missing[places] = given, False
    if is_missing.all():
        report_empty(noun, findings)
        return array, []
    return array, sorted(map(ids.__getitem__, np.flatnonzero(is_missing).tolist()))


def _pick(files: Sequence[File]) -> list[File]:
    others = [file for file in files if not file.is_utt2spk] or files
    # JSON beside a list is more likely to describe the run.
    return pick_files(others, _TABLES, _LISTS if any(file.suffix in _LISTS for file in others) else (".json", ""))
