"""Boards are kept in each process's memory under their phase's revision, which every change renews."""

from speechboard.core.latest import Latest
from speechboard.results.boards.board import Board, build_board
from speechboard.results.charts.progress import Timeline, best_over_time
from speechboard.results.visibility import Access

MOST_ROWS = 12_000

_boards: Latest[Board] = Latest(MOST_ROWS, lambda board: 50 + len(board.rows) + len(board.late))
_timelines: Latest[Timeline | None] = Latest(200, lambda timeline: 1)


def current_board(access: Access) -> Board:
    """Shared between requests, so it must not be changed, and holds no text in one reader's language."""
    return _boards.get(_key(access), access.phase.revision, lambda: build_board(access))


def current_records(access: Access) -> Timeline | None:
    return _timelines.get(_key(access), access.phase.revision, lambda: best_over_time(access, current_board(access)))


def _key(access: Access) -> tuple[object, ...]:
    return access.phase.pk, access.phase.is_revealed, access.sees_final, access.sees_names
