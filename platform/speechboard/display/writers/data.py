"""Sheets for programs and spreadsheets. Values keep full precision, and percentages stay fractions."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

import pandas as pd

from speechboard.display.sheets import Column, Sheet, SheetRow
from speechboard_scoring.printing.spreadsheet import csv_file

_ORIGIN_FIELDS = ["subset", "signature", "reference_sha256"]


def write_csv(sheet: Sheet) -> bytes:
    """Each row names the setups that it came from, so that it can be pasted elsewhere."""
    origin = ["; ".join(getattr(each, name) or "" for each in sheet.origins) for name in _ORIGIN_FIELDS]
    return csv_file(_board_lines(sheet, origin) if sheet.is_board else _overview_lines(sheet, origin))


def _board_lines(sheet: Sheet, origin: list[str]) -> Iterable[Sequence[object]]:
    """New columns go last, so that the others keep their places."""
    keys = [column.metric.key for column in sheet.columns if not column.slice]
    sliced = [f"{column.slice}: {column.metric.key}" for column in sheet.columns if column.slice]
    spans = ["interval_low", "interval_high", "rank_best", "rank_worst"]
    declared = [f"declared: {slug}" for slug in sheet.questions]
    closing = {"drawn": sheet.what_is_drawn, "standing": sheet.standing}
    closing |= {"rule": sheet.rule} if sheet.rule else {}
    rated = [key for key in keys if any(key in row.rating_intervals for row in sheet.rows)]
    linked = ["paper", "code"] if any(row.links for row in sheet.rows) else []
    trailing = [*declared, *closing, *(f"{key}: {end}" for key in rated for end in spans[:2]), *linked]
    yield ["rank", "team", "system", "role", *keys, *_ORIGIN_FIELDS, *spans, "slice", *sliced, *trailing]
    for row in sheet.rows:
        values = [cell.value for cell in row.cells]
        ends = [*(row.interval or (None, None)), *(row.rank_range or (None, None))]
        last = [sheet.slice, *values[len(keys) :], *map(row.declarations.get, sheet.questions), *closing.values()]
        last += [end for key in rated for end in row.rating_intervals.get(key, (None, None))]
        last += map(row.links.get, linked)
        yield [row.rank, row.name, row.system, row.role, *values[: len(keys)], *origin, *ends, *last]


def _overview_lines(sheet: Sheet, origin: list[str]) -> Iterable[Sequence[object]]:
    if sheet.is_published:
        yield ["system", *(f"{column.title}: {column.metric.key}" for column in sheet.columns), "source", "url"]
        for row in sheet.rows:
            cited = ["; ".join(row.sources), " ".join(row.sources.values()).strip()]
            yield [row.name, *(cell.value for cell in row.cells), *cited]
        return
    titles = [f"{column.title}: {name}" for column in sheet.columns for name in (column.metric.key, "rank")]
    yield ["team", *titles, "phases", *_ORIGIN_FIELDS, "standing", "notes"]
    standing = "; ".join(f"{column.title}: {column.standing}" for column in sheet.columns)
    phases = "; ".join(each.phase for each in sheet.origins)
    for row in sheet.rows:
        figures = [part for cell in row.cells for part in (cell.value, cell.rank)]
        notes = [
            f"{column.title}: {cell.note}" for column, cell in zip(sheet.columns, row.cells, strict=True) if cell.note
        ]
        yield [row.name, *figures, phases, *origin, standing, "; ".join(notes)]


def write_json(sheet: Sheet) -> bytes:
    columns = [_json_column(column) for column in sheet.columns if not column.slice]
    document = {
        "title": sheet.title,
        "slice": sheet.slice,
        "where": sheet.where,
        "setups": [asdict(origin) for origin in sheet.origins],
        "drawn": sheet.what_is_drawn or None,
        "columns": columns,
        "rows": [_json_row(sheet, row) for row in sheet.rows],
    }
    if sheet.is_board:
        document["standing"] = sheet.standing
    if sheet.ranking and sheet.rule:
        document["ranking"] = sheet.ranking.describe()
    if sheet.note:
        document["note"] = sheet.note
    return (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode()


def _json_column(column: Column) -> dict[str, object]:
    metric = column.metric
    about = {"title": column.title or metric.label, "metric": metric.key, "better": metric.better}
    return {**about, "percent": metric.percent} | ({"standing": column.standing} if column.standing else {})


def _json_row(sheet: Sheet, row: SheetRow) -> dict[str, object]:
    values = [cell.value for cell in row.cells]
    if not sheet.is_board:
        ranks, notes = [cell.rank for cell in row.cells], [cell.note or None for cell in row.cells]
        return {"name": row.name, "values": values, "ranks": ranks, "sources": row.sources, "notes": notes}
    pairs = list(zip(sheet.columns, values, strict=True))
    optional = {"rating_intervals": row.rating_intervals, "links": row.links}
    return {
        "rank": row.rank,
        "team": row.name,
        "system": row.system,
        "role": row.role,
        "metrics": {column.metric.key: value for column, value in pairs if not column.slice},
        "slices": {column.slice: {column.metric.key: value} for column, value in pairs if column.slice},
        "interval": row.interval,
        "rank_range": row.rank_range,
        "declarations": row.declarations,
    } | {name: value for name, value in optional.items() if value}


def spreadsheet_csv(table: pd.DataFrame) -> bytes:
    cells = table.astype(object).itertuples(index=False)
    return csv_file(
        [list(table.columns), *([None if pd.isna(cell) is True else cell for cell in row] for row in cells)]
    )
