"""Spreading CPU-bound work over the cores."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from speechboard_scoring.processes import end_with_parent

MAX_PROCESSES = 4

T = TypeVar("T")

_work: Callable[[str], Any]


@contextmanager
def forked_map(
    work: Callable[[str], T], keys: Sequence[str], *, is_large: bool, chunk: int = 0
) -> Iterator[Iterator[T]]:
    """`map`, in forked children where the work is large and that is safe.

    They start as the block is entered. They inherit the data, so only results are pickled.
    `chunk` is the number of keys that a child takes at once; by default, an eighth of its share.
    """
    can_fork = (
        sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.current_process().daemon
    )
    processes = min(len(os.sched_getaffinity(0)), MAX_PROCESSES, len(keys)) if is_large and can_fork else 1
    if processes < 2:
        yield map(work, keys)
        return
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _adopt, (work,))
    try:
        yield pool.map(_call, keys, chunksize=chunk or max(1, len(keys) // (8 * processes)))
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(work: Callable[[str], Any]) -> None:
    global _work
    _work = work
    end_with_parent()


def _call(key: str) -> Any:
    return _work(key)
