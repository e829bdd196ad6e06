"""The tables of either side: which files to read, each row's dimension, and one run for each dimension."""

import filecmp
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import PurePosixPath
from typing import TypeVar

from speechboard_scoring.files import File, Record, pick_files, read_records
from speechboard_scoring.formats.items import Items
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.messages.findings import Finding, Findings, quote
from speechboard_scoring.tasks.stance.dimensions import Dimension

T = TypeVar("T")

KEY_COLUMNS = ("prompt_id_unique", "a_id", "b_id")
KEY_SEPARATOR = " | "
RUN_FILES = ("scores.csv", "filtered_rows.csv", "legacy_filtered_subset.csv")


def key_of(record: Record) -> str:
    """Returns empty if a part is."""
    parts = list(map(record.text, KEY_COLUMNS))
    return KEY_SEPARATOR.join(parts) if all(parts) else ""


def spellings_of(dimensions: Mapping[str, Dimension]) -> dict[str, str]:
    return {each.title.upper(): name for name, each in dimensions.items()} | {name.upper(): name for name in dimensions}


def read_tables(
    files: Sequence[File],
    columns: Mapping[str, Sequence[str]],
    read_row: Callable[[Record, str, str], T],
    dimensions: Mapping[str, Dimension],
    findings: Findings,
    known: Mapping[str, Collection[str]] | None = None,
) -> dict[str, dict[str, T]]:
    """Returns what `read_row(record, dimension, key)` makes of each row, by dimension and key.

    `known` has the reference's keys by dimension, and is None while the reference itself is read.
    """
    runs: dict[str, tuple[File, dict[str, T]]] = {}
    for file in distinct_tables(files):
        for dimension, rows in _read_file(file, columns, read_row, dimensions, findings, known).items():
            first, first_rows = runs.setdefault(dimension, (file, rows))
            if rows != first_rows:
                message = Message(
                    "{first} and {second} are different runs of {dimension}. Submit one run of one judge.",
                    first=first.name,
                    second=file.name,
                    dimension=dimension,
                )
                findings.error("two-runs", message, file.name, example=dimension)
    return {dimension: rows for dimension, (_, rows) in sorted(runs.items())}


def distinct_tables(files: Sequence[File]) -> list[File]:
    """Leaves out a run folder's copies of its table, and whatever else the run left there."""
    tables = {PurePosixPath(file.name): file for file in pick_files(files, (".csv", ".tsv", ".xlsx"))}
    runs = {path.parent for path in tables if path.name in RUN_FILES[1:]}
    kept: dict[PurePosixPath, File] = {}
    for path, file in sorted(tables.items(), key=lambda entry: entry[0].name != RUN_FILES[0]):
        if path.parent in runs and path.name in RUN_FILES:
            first = kept.setdefault(path.parent, file)
            if first is not file and not filecmp.cmp(first.path, file.path, shallow=False):
                kept[path] = file
        elif runs.isdisjoint(path.parents):
            kept[path] = file
    return list(kept.values())


def _read_file(
    file: File,
    columns: Mapping[str, Sequence[str]],
    read_row: Callable[[Record, str, str], T],
    dimensions: Mapping[str, Dimension],
    findings: Findings,
    known: Mapping[str, Collection[str]] | None,
) -> dict[str, dict[str, T]]:
    spellings = spellings_of(dimensions)
    usual = _dimension_of_path(file.name, dimensions) or (next(iter(known)) if known and len(known) == 1 else "")
    found: dict[str, Items[T]] = {}
    for record in read_records(file, {name: (name,) for name in KEY_COLUMNS} | dict(columns), findings):
        named = record.text("dimension") if "dimension" in record.fields else ""
        dimension = spellings.get(named.upper(), named) or usual
        if dimension not in found:
            if dimension not in (dimensions if known is None else known):
                _report_dimension(dimension, dimensions, record, findings, is_reference=known is None)
                continue
            noun = Message("{dimension} conversation", dimension=dimension)
            found[dimension] = Items(noun, findings, known and known[dimension])
        key = key_of(record)
        found[dimension].add(key, read_row(record, dimension, key), file.name, record.line)
    return {dimension: items.answers for dimension, items in found.items()}


def _dimension_of_path(name: str, dimensions: Collection[str]) -> str | None:
    """A file or folder called `S3` decides before one that only mentions it, such as `model-s2`."""
    path = PurePosixPath(name.upper())
    parts = [path.stem, *reversed(path.parent.parts)]
    ids = {each.upper(): each for each in dimensions}
    named = [ids.get(part, part) for part in parts if part in ids or re.fullmatch(r"S\d+", part)]
    mentioned = {ids[word] for part in parts for word in re.findall("[A-Z0-9]+", part) if word in ids}
    if named:
        return named[0]
    return mentioned.pop() if len(mentioned) == 1 else None


def _report_dimension(
    dimension: str, dimensions: Collection[str], record: Record, findings: Findings, *, is_reference: bool
) -> None:
    if not dimension:
        message = Message(
            'The dimension of this row is unknown. Name the file after it, as in "S3.csv", or add a "dimension" column.'
        )
        findings.error("no-dimension", message, record.file, record.line)
    elif is_reference:
        message = Message(
            "There is no dimension {dimension}. Use one of {dimensions}, or define it in the option dimensions.",
            dimension=quote(dimension),
            dimensions=joined(dimensions),
        )
        findings.error("unknown-dimension", message, record.file, record.line)
    else:
        message = Message(
            "The reference has no dimension {dimension}, so its rows are ignored.", dimension=quote(dimension)
        )
        finding = Finding("warning", message, record.file, record.line, "ignored-dimension")
        findings.add(f"ignored {dimension if dimension in dimensions else ''}", finding)
