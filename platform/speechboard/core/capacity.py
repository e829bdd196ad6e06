"""How many pages a web process works on at once.

Python runs one thread at a time, so each running page slows an arriving upload. A page holds a database connection
only while it has a slot, and there are fewer slots than connections. The other connections are left for uploads.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from speechboard.core.database import release_pooled_connection
from speechboard.core.errors import Busy

RUNNING_PAGES = 8
WAIT_SECONDS = 30

_slots = threading.BoundedSemaphore(RUNNING_PAGES)
_this_thread = threading.local()


@contextmanager
def acquired_or_busy(semaphore: threading.Semaphore, seconds: float) -> Iterator[None]:
    if not semaphore.acquire(timeout=seconds):
        raise Busy
    try:
        yield
    finally:
        semaphore.release()


@contextmanager
def page_slot() -> Iterator[None]:
    with acquired_or_busy(_slots, WAIT_SECONDS):
        _this_thread.has_slot = True
        try:
            yield
        finally:
            _this_thread.has_slot = False
            release_pooled_connection()  # Django would keep it until a slow reader has the whole response.


@contextmanager
def outside_page_slot() -> Iterator[None]:
    """Lends the slot and the connection to other pages, during a long wait or a long computation."""
    release_pooled_connection()
    # A transaction may hold a lock, for which the pages in all the slots would then wait.
    if not getattr(_this_thread, "has_slot", False) or connection.in_atomic_block:
        yield
        return
    _this_thread.has_slot = False
    _slots.release()
    try:
        yield
    finally:
        release_pooled_connection()
        _slots.acquire()
        _this_thread.has_slot = True
