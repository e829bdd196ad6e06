"""Sheets as LaTeX tables."""

from speechboard.results.exports.layout import legend, printed_columns
from speechboard.results.exports.sheets import Sheet
from speechboard_scoring.printing.latex import latex_table


def write_latex(sheet: Sheet) -> bytes:
    return latex_table(sheet.stem, sheet.title, legend(sheet), printed_columns(sheet), list(map(str, sheet.origins)))
