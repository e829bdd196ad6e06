"""Work that grows with a test set. A web process does one piece of it at a time in each lane, and keeps the result."""

import threading
from collections.abc import Callable, Hashable
from operator import itemgetter
from typing import Any, TypeVar

from cachetools import LRUCache

from speechboard.core.capacity import acquired_or_busy, outside_page_slot

T = TypeVar("T")

MAX_WAITING = 24
WAIT_SECONDS = 20
SMALL_BYTES = 4 << 20
SMALL_CACHE_BYTES, LARGE_CACHE_BYTES = 32 << 20, 192 << 20

_Entry = tuple[Any, int]  # An entry is a result and its size.


class Lane:
    def __init__(self) -> None:
        # With one cache, a large table would push out hundreds of small results that were as slow to compute.
        self._small: LRUCache[Hashable, _Entry] = LRUCache(SMALL_CACHE_BYTES, itemgetter(1))
        self._large: LRUCache[Hashable, _Entry] = LRUCache(LARGE_CACHE_BYTES, itemgetter(1))
        self._cache_lock = threading.Lock()
        self._queue, self._turn = threading.Semaphore(1 + MAX_WAITING), threading.Semaphore(1)

    def get(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """Check the viewer's access first, and put all that the result depends on in `key`.

        The result is shared, so it must not be changed. `size` estimates its bytes. `compute` must not use a lane.
        """
        if entry := self._find(key):
            return entry[0]
        with outside_page_slot(), acquired_or_busy(self._queue, 0), acquired_or_busy(self._turn, WAIT_SECONDS):
            if entry := self._find(key):  # Another request has computed it meanwhile.
                return entry[0]
            value = compute()
            # A result that is larger than the whole cache is kept alone, or each of its pages would compute it again.
            cost = min(size(value), LARGE_CACHE_BYTES)
            with self._cache_lock:
                (self._small if cost <= SMALL_BYTES else self._large)[key] = value, cost
            return value

    def _find(self, key: Hashable) -> _Entry | None:
        with self._cache_lock:
            return self._small.get(key) or self._large.get(key)


# Anyone can ask for the work of a board, and that must not keep teams from their reports.
for_boards, for_reports = Lane(), Lane()
