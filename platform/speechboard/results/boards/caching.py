"""Boards are kept in each process's memory under their phase's revision, which every change renews."""

import threading

from cachetools import LRUCache, cached

from speechboard.results.boards.board import Board, build_board
from speechboard.results.charts.progress import Timeline, best_over_time
from speechboard.results.visibility import Access


def _board_key(access: Access) -> tuple[object, ...]:
    phase = access.phase
    return phase.pk, phase.revision, phase.is_revealed, access.sees_final, access.sees_names


@cached(LRUCache(64), key=_board_key, condition=threading.Condition())
def current_board(access: Access) -> Board:
    """Shared between requests, so it must not be changed."""
    return build_board(access)


@cached(LRUCache(64), key=_board_key, condition=threading.Condition())
def current_records(access: Access) -> Timeline | None:
    return best_over_time(access, current_board(access))
