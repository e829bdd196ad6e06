"""The files of an analysis."""

from collections.abc import Callable, Sequence
from functools import partial

from speechboard_scoring.printing.analysis import Analysis, Table
from speechboard_scoring.printing.figures import FIGURE_FORMATS, figure_file
from speechboard_scoring.printing.latex import latex_table
from speechboard_scoring.printing.layout import Printed
from speechboard_scoring.printing.spreadsheet import csv_file


def analysis_files(analysis: Analysis, origins: Sequence[str]) -> dict[str, Callable[[], bytes]]:
    """Returns a function that writes each file, by its name."""
    files: dict[str, Callable[[], bytes]] = {}
    for table in analysis.tables:
        files[f"{table.name}.csv"] = partial(_csv, table, origins)
        files[f"{table.name}.tex"] = partial(_latex, table, origins)
    for figure in analysis.figures:
        for extension in FIGURE_FORMATS:
            notes = [figure.note, *origins]
            make = partial(figure_file, figure.title, notes, figure.height, figure.draw, extension)
            files[f"{figure.name}.{extension}"] = make
    return files


def _csv(table: Table, origins: Sequence[str]) -> bytes:
    """Each row says what it is and where it came from, so that it can be pasted elsewhere."""
    about = [table.title, " ".join(origins)]
    rows = [[*(cell.value for cell in row), *about] for row in table.rows]
    return csv_file([[*table.headings, "Table", "Origin"], *rows])


def _latex(table: Table, origins: Sequence[str]) -> bytes:
    columns = []
    for index, heading in enumerate(table.headings):
        cells = [row[index] for row in table.rows]
        bold = frozenset(place for place, cell in enumerate(cells) if cell.is_best)
        columns.append(Printed(heading, [cell.text for cell in cells], index >= table.text_columns, bold))
    return latex_table(table.name, table.title, table.note, columns, origins)
