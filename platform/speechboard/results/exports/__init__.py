"""Tables as files. A board or an overview table becomes a `Sheet`, and each format has one writer of sheets."""

from collections.abc import Callable
from typing import NamedTuple

from speechboard.results.exports.data import spreadsheet_csv, write_csv, write_json
from speechboard.results.exports.latex import write_latex
from speechboard.results.exports.markdown import write_markdown
from speechboard.results.exports.sheets import Sheet

__all__ = ["TABLE_FORMATS", "spreadsheet_csv"]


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
