"""Sheets for programs and spreadsheets. Values keep full precision, and percentages stay fractions."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

import pandas as pd

from speechboard.results.exports.sheets import Sheet, SheetRow
from speechboard_scoring.printing.spreadsheet import csv_file

_ORIGIN_FIELDS = ["subset", "signature", "reference_sha256"]


def write_csv(sheet: Sheet) -> bytes:
    """Each row names the setups that it came from, so that it can be pasted elsewhere."""
    origin = ["; ".join(getattr(each, name) or "" for each in sheet.origins) for name in _ORIGIN_FIELDS]
    return csv_file(_board_lines(sheet, origin) if sheet.is_board else _overview_lines(sheet, origin))


def _board_lines(sheet: Sheet, origin: list[str]) -> Iterable[Sequence[object]]:
    keys = [column.metric.key for column in sheet.columns]
    spans = ["interval_low", "interval_high", "rank_best", "rank_worst"]
    yield ["rank", "team", "system", "role", *keys, *_ORIGIN_FIELDS, *spans, "slice"]
    for row in sheet.rows:
        values = [cell.value for cell in row.cells]
        ends = [*(row.interval or (None, None)), *(row.rank_range or (None, None))]
        yield [row.rank, row.name, row.system, row.role, *values, *origin, *ends, sheet.slice]


def _overview_lines(sheet: Sheet, origin: list[str]) -> Iterable[Sequence[object]]:
    if sheet.is_published:
        yield ["system", *(f"{column.title}: {column.metric.key}" for column in sheet.columns), "source", "url"]
        for row in sheet.rows:
            cited = ["; ".join(row.sources), " ".join(row.sources.values()).strip()]
            yield [row.name, *(cell.value for cell in row.cells), *cited]
        return
    titles = [f"{column.title}: {name}" for column in sheet.columns for name in (column.metric.key, "rank")]
    yield ["team", *titles, "phases", *_ORIGIN_FIELDS]
    phases = "; ".join(each.phase for each in sheet.origins)
    for row in sheet.rows:
        yield [row.name, *(part for cell in row.cells for part in (cell.value, cell.rank)), phases, *origin]


def write_json(sheet: Sheet) -> bytes:
    columns = [
        {"title": title or metric.label, "metric": metric.key, "better": metric.better, "percent": metric.percent}
        for title, metric in ((column.title, column.metric) for column in sheet.columns)
    ]
    document = {
        "title": sheet.title,
        "slice": sheet.slice,
        "setups": [asdict(origin) for origin in sheet.origins],
        "columns": columns,
        "rows": [_json_row(sheet, row) for row in sheet.rows],
    }
    return (json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode()


def _json_row(sheet: Sheet, row: SheetRow) -> dict[str, object]:
    values = [cell.value for cell in row.cells]
    if not sheet.is_board:
        return {"name": row.name, "values": values, "ranks": [cell.rank for cell in row.cells], "sources": row.sources}
    return {
        "rank": row.rank,
        "team": row.name,
        "system": row.system,
        "role": row.role,
        "metrics": {column.metric.key: value for column, value in zip(sheet.columns, values, strict=True)},
        "interval": row.interval,
        "rank_range": row.rank_range,
    }


def spreadsheet_csv(table: pd.DataFrame) -> bytes:
    cells = table.astype(object).itertuples(index=False)
    return csv_file(
        [list(table.columns), *([None if pd.isna(cell) is True else cell for cell in row] for row in cells)]
    )
