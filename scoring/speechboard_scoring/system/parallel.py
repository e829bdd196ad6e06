"""Spreading CPU-bound work over the cores, in forked children. They inherit the data, so only results are pickled."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, TypeVar

from speechboard_scoring.system.processes import end_with_parent

MAX_PROCESSES = 4
CHUNKS = 64

T = TypeVar("T")

_work: Callable[[str], Any]


@contextmanager
def forked_map(work: Callable[[str], T], keys: Sequence[str]) -> Iterator[Iterator[T]]:
    """`map` for long work, whose results are used as they come."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import current_process, get_context

    if _processes(keys) < 2 or current_process().daemon:
        yield map(work, keys)
        return
    pool = ProcessPoolExecutor(_processes(keys), get_context("fork"), _adopt, (work,))
    try:
        yield pool.map(_call, keys)
    finally:
        pool.shutdown(cancel_futures=True)


def shared_map(
    work: Callable[[str], T], keys: Sequence[str], progress: Callable[[int], None], *, is_large: bool
) -> list[T]:
    """`map` for work so short that starting a pool would show. `work` must have no effect but its result.

    1. The numbers of the chunks wait in a pipe. This process and its children each take the next, until none is left.
    2. Each child then sends its results, and ends.
    3. This process does again any chunk that did not come back, so a fault in `work` is raised here.
    """
    size = len(keys) // CHUNKS + 1
    chunks = [keys[first : first + size] for first in range(0, len(keys), size)]
    done: dict[int, list[T]] = {}
    with ExitStack() as stack:
        waiting, writer = _pipe(stack)
        with writer:
            writer.write(bytes(range(len(chunks))))

        def take_chunks(progress: Callable[[int], None]) -> dict[int, list[T]]:
            while number := os.read(waiting.fileno(), 1):
                progress(number[0] * size)
                done[number[0]] = list(map(work, chunks[number[0]]))
            return done

        helpers = _processes(keys) - 1 if is_large else 0
        replies = [_fork(lambda: take_chunks(lambda _: None), stack) for _ in range(helpers)]
        take_chunks(progress)
        for reply in replies:
            with suppress(EOFError, pickle.UnpicklingError):
                done |= pickle.load(reply)
    progress(len(keys))
    return [result for number, chunk in enumerate(chunks) for result in done.get(number) or map(work, chunk)]


def _processes(keys: Sequence[str]) -> int:
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    return min(len(os.sched_getaffinity(0)), MAX_PROCESSES, len(keys)) if can_fork else 1


def _pipe(stack: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    reader, writer = os.pipe()
    return stack.enter_context(os.fdopen(reader, "rb")), stack.enter_context(os.fdopen(writer, "wb"))


def _fork(run: Callable[[], object], stack: ExitStack) -> IO[bytes]:
    """The stream on which the child's result comes. The child is ended with the stack."""
    reader, writer = _pipe(stack)
    with writer:
        if not (child := os.fork()):
            try:
                end_with_parent()
                pickle.dump(run(), writer)
                writer.flush()
            finally:
                os._exit(0)
    stack.callback(os.waitpid, child, 0)
    stack.callback(os.kill, child, signal.SIGKILL)
    return reader


def _adopt(work: Callable[[str], Any]) -> None:
    global _work
    _work = work
    end_with_parent()


def _call(key: str) -> Any:
    return _work(key)
