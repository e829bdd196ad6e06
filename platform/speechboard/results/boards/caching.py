"""Boards are kept in each process's memory under their phase's revision, which every change renews."""

from django.utils.translation import gettext as _

from speechboard.core.errors import NotAllowed
from speechboard.core.latest import Latest
from speechboard.results.boards.board import Board, build_board
from speechboard.results.charts.progress import Timeline, best_over_time
from speechboard.results.visibility import Access

MAX_ROWS = 12_000
MAX_TIMELINES = 200


def size_of(board: Board) -> int:
    """Returns a board's memory in rows. All that it holds besides takes about as much as 50."""
    return 50 + len(board.rows) + len(board.late)


_boards: Latest[Board] = Latest(MAX_ROWS, size_of)
_timelines: Latest[Timeline | None] = Latest(MAX_TIMELINES, lambda timeline: 1)


def current_board(access: Access) -> Board:
    """Requests share the board, so it must not be changed, and it holds no text in one reader's language."""
    if not access.sees_board:
        raise NotAllowed(_("This leaderboard is for the challenge's approved teams."))
    return _boards.get(_key(access), access.phase.revision, lambda: build_board(access))


def current_records(access: Access) -> Timeline | None:
    board = current_board(access)
    return _timelines.get(_key(access), access.phase.revision, lambda: best_over_time(access, board))


def _key(access: Access) -> tuple[object, ...]:
    return access.phase.pk, access.phase.is_revealed, access.sees_final, access.sees_names, access.is_benchmark
