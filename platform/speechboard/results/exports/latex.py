"""Whether a table's LaTeX is beyond pdfLaTeX."""

from speechboard.display.sheets import untranslated
from speechboard.results.boards.overview import Overview
from speechboard.results.boards.view import View
from speechboard.results.exports.sheets import board_title
from speechboard_scoring.printing.latex import needs_unicode_engine


def board_needs_unicode(view: View) -> bool:
    """Returns whether the board is beyond pdfLaTeX. A page says so without building the table."""
    board = view.board
    with untranslated():
        title = board_title(view)
    texts = [title, *(metric.label for metric in view.columns), *(each.title for each in board.questions)]
    texts.append(board.ranking.explanation)
    texts += view.heat.values.values() if view.heat else []
    texts += [board.phase.active_setup.signature] if board.phase.active_setup else []
    texts += [text for row in board.rows + board.late for text in (row.team, row.system, *row.declarations.values())]
    return needs_unicode_engine(texts)


def table_needs_unicode(table: Overview, challenge_title: str) -> bool:
    texts = [challenge_title, *table.base_titles, *(setup.signature for setup in table.setups)]
    texts += [column.metric.label for column in table.columns]
    texts += [text for line in table.lines if not line.is_baseline for text in (line.name, *line.sources)]
    return needs_unicode_engine(texts)
