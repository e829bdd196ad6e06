"""Tables as files. A board or an overview table becomes a `Sheet`, and each format has one writer of sheets."""

from collections.abc import Callable
from typing import NamedTuple

from speechboard.display.sheets import Sheet
from speechboard.display.writers.data import spreadsheet_csv, write_csv, write_json
from speechboard.display.writers.layout import legend, printed_columns
from speechboard.display.writers.markdown import write_markdown
from speechboard_scoring.printing.latex import latex_table

__all__ = ["TABLE_FORMATS", "spreadsheet_csv"]


def write_latex(sheet: Sheet) -> bytes:
    return latex_table(sheet.stem, sheet.title, legend(sheet), printed_columns(sheet), list(map(str, sheet.origins)))


class Format(NamedTuple):
    label: str
    write: Callable[[Sheet], bytes]
    is_data: bool = False  # Programs read such a file, so it has every metric in every view.


TABLE_FORMATS = {
    "csv": Format("CSV", write_csv, is_data=True),
    "json": Format("JSON", write_json, is_data=True),
    "md": Format("Markdown", write_markdown),
    "tex": Format("LaTeX", write_latex),
}
