"""Child processes: spreading CPU-bound work over the cores, and keeping children from outliving their parent."""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import current_process, get_context
from typing import Any, TypeVar

MAX_PROCESSES = 4

K = TypeVar("K")
T = TypeVar("T")

_work: Callable[[Any], Any]
PR_SET_PDEATHSIG = 1


@contextmanager
def forked_map(
    work: Callable[[K], T], keys: Sequence[K], chunk_size: int = 1, *, in_parallel: bool = True
) -> Iterator[Iterator[T]]:
    """Works as `map` does. The children end with the block, and on one core the work is done in this process."""
    processes = min(_usable_cores(), MAX_PROCESSES, len(keys))
    if not in_parallel or processes < 2 or current_process().daemon:
        yield map(work, keys)
        return
    pool = ProcessPoolExecutor(processes, get_context("fork"), _start_child, (work,))
    try:
        yield pool.map(_call, keys, chunksize=chunk_size)
    finally:
        pool.shutdown(cancel_futures=True)


def end_with_parent(signal_number: int = signal.SIGKILL) -> None:
    """Has Linux signal this process when its parent dies, even by SIGKILL. Other systems cannot."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal_number))


def _usable_cores() -> int:
    """Forking is safe only on Linux, and only while no other thread can hold a lock."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" and threading.active_count() == 1 else 1


def _start_child(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    end_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C would otherwise print a traceback from each child.


def _call(key: Any) -> Any:
    return _work(key)
