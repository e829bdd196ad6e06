"""A cache in the process's memory that keeps the newest version of each value, and makes each version once."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

from speechboard.core.capacity import outside_page_slot

T = TypeVar("T")

REST = 5  # times as long as the last making took
LONGEST_REST_SECONDS = 1.0


@dataclass
class _Kept(Generic[T]):
    value: T
    version: Hashable
    begun_at: float
    ended_at: float
    is_sought: bool = False  # callers have had to wait for each other


class Latest(Generic[T]):
    def __init__(self, room: int, size: Callable[[T], int]) -> None:
        self._kept: LRUCache[Hashable, _Kept[T]] = LRUCache(room, getsizeof=lambda kept: size(kept.value))
        self._makers: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable, version: Hashable, make: Callable[[], T], *, or_newer: bool = False) -> T:
        """With `or_newer`, a value that was begun while this call waited will do, whatever its version.

        That is for a `make` that reads all its inputs afresh. While versions follow each other fast, it rests between
        two makings, so that one serves more callers, and no caller gets anything older than its call.
        """
        asked_at = time.monotonic()
        with self._lock:
            if (kept := self._kept.get(key)) and kept.version == version:
                return kept.value
            maker = self._makers.setdefault(key, threading.Lock())
            if kept and maker.locked():
                kept.is_sought = True
        with _acquired(maker):
            with self._lock:
                kept = self._kept.get(key)
            if kept and (kept.version == version or (or_newer and kept.begun_at > asked_at)):
                return kept.value
            if kept and or_newer and kept.is_sought:
                rest = min(REST * (kept.ended_at - kept.begun_at), LONGEST_REST_SECONDS)
                time.sleep(max(0, kept.ended_at + rest - time.monotonic()))
            begun_at = time.monotonic()
            value = make()
            with self._lock, suppress(ValueError):  # larger than the whole cache
                self._kept[key] = _Kept(value, version, begun_at, time.monotonic(), bool(kept and kept.is_sought))
            return value


@contextmanager
def _acquired(lock: threading.Lock) -> Iterator[None]:
    """Those who wait for one value must not keep all other pages from running."""
    while not lock.acquire(blocking=False):
        with outside_page_slot(), lock:
            pass
    try:
        yield
    finally:
        lock.release()
