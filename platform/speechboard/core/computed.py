"""Work that grows with a test set. A web process does one piece of it at a time in each lane, and keeps the result."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

from speechboard.core.capacity import outside_page_slot
from speechboard.core.errors import Busy

T = TypeVar("T")

MOST_WAITING = 24
WAIT_SECONDS = 20
SMALL_BYTES = 4 << 20
SMALL_CACHE_BYTES, LARGE_CACHE_BYTES = 32 << 20, 192 << 20


class Lane:
    def __init__(self) -> None:
        # Two caches, so that one large table does not push out hundreds of results that were as slow to compute.
        self._small, self._large = _cache(SMALL_CACHE_BYTES), _cache(LARGE_CACHE_BYTES)
        self._changed = threading.Condition()
        self._is_computing, self._waiting = False, 0

    def get(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """Check the viewer's access first, and put all that the result depends on in `key`.

        The result is shared, so it must not be changed. `size` estimates its bytes. `compute` must not use a lane.
        """
        with self._changed:
            if entry := self._find(key):
                return entry[0]
        with outside_page_slot():
            if entry := self._wait_for_turn(key):
                return entry[0]
            try:
                value = compute()
                self._keep(key, value, size(value))
                return value
            finally:
                with self._changed:
                    self._is_computing = False
                    self._changed.notify_all()

    def _wait_for_turn(self, key: Hashable) -> tuple[Any, int] | None:
        """Gives the entry if another request has computed it meanwhile. Otherwise the turn is now the caller's."""
        with self._changed:
            self._waiting += 1
            seconds = WAIT_SECONDS if self._waiting <= MOST_WAITING else 0
            is_ready = self._changed.wait_for(lambda: not self._is_computing or self._find(key), seconds)
            self._waiting -= 1
            if not is_ready:
                raise Busy
            if not (entry := self._find(key)):
                self._is_computing = True
            return entry

    def _find(self, key: Hashable) -> tuple[Any, int] | None:
        return self._small.get(key) or self._large.get(key)

    def _keep(self, key: Hashable, value: object, size: int) -> None:
        # What is larger than the whole cache is kept alone, or each of its pages would compute it again.
        with self._changed:
            (self._small if size <= SMALL_BYTES else self._large)[key] = value, min(size, LARGE_CACHE_BYTES)


def _cache(capacity: int) -> LRUCache[Hashable, tuple[Any, int]]:
    return LRUCache(capacity, getsizeof=lambda entry: entry[1])


# Anyone can ask for the work of a board, and that must not keep teams from their reports.
for_boards, for_reports = Lane(), Lane()
