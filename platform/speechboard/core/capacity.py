"""How many pages a web process works on at once.

Python runs one thread at a time, so each running page slows an arriving upload. A page also holds a database
connection only while it runs, and there are fewer of these slots than connections. The rest are left for uploads.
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
def page_slot() -> Iterator[None]:
    if not _slots.acquire(timeout=WAIT_SECONDS):
        raise Busy
    _this_thread.has_slot = True
    try:
        yield
    finally:
        _this_thread.has_slot = False
        _slots.release()
        release_pooled_connection()  # Django would keep it until a slow reader has the whole response


@contextmanager
def outside_page_slot() -> Iterator[None]:
    """For a long wait or a long computation, during which other pages get the slot and the connection."""
    release_pooled_connection()
    # Within a transaction it may hold a lock, for which the pages in all the slots would then wait.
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
