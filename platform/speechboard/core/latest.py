"""A cache in the process's memory that keeps the newest version of each value, and builds each version once."""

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


@dataclass(frozen=True)
class _Entry(Generic[T]):
    value: T
    version: Hashable
    started_at: float


class Latest(Generic[T]):
    def __init__(self, capacity: int, size: Callable[[T], int]) -> None:
        self._entries: LRUCache[Hashable, _Entry[T]] = LRUCache(capacity, getsizeof=lambda entry: size(entry.value))
        self._build_locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable, version: Hashable, build: Callable[[], T], *, or_newer: bool = False) -> T:
        """With `or_newer`, any build that started after this call will do. `build` must then read its inputs afresh.

        One build then serves all the callers that waited for it, however fast the versions follow each other.
        """
        asked_at = time.monotonic()
        with self._lock:
            if (entry := self._entries.get(key)) and entry.version == version:
                return entry.value
            build_lock = self._build_locks.setdefault(key, threading.Lock())
        with _acquired(build_lock):
            with self._lock:
                entry = self._entries.get(key)
            if entry and (entry.version == version or (or_newer and entry.started_at > asked_at)):
                return entry.value
            started_at = time.monotonic()
            value = build()
            with self._lock, suppress(ValueError):  # The value is larger than the whole cache.
                self._entries[key] = _Entry(value, version, started_at)
            return value


@contextmanager
def _acquired(lock: threading.Lock) -> Iterator[None]:
    """Waits for the lock without a page slot, and never holds the lock while it waits for a slot."""
    while not lock.acquire(blocking=False):
        with outside_page_slot(), lock:
            pass
    try:
        yield
    finally:
        lock.release()
