"""Working through a stage's items on a bounded number of threads."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeVar

from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.served.connection import Connection
from speechboard_scoring.inference.served.pool import Pool, Stopped
from speechboard_scoring.inference.served.settings import Host
from speechboard_scoring.inference.stages import Stage, run_stage

T = TypeVar("T")


def run_served_stage(
    hooks: Hooks,
    stage: Stage,
    role: str,
    recipe: object,
    items: Sequence[T],
    identify: Callable[[T], object],
    work: Callable[[Connection, T], Any],
    host: Host | None = None,
) -> list[Any]:
    """Runs a stage that calls `work` for each new item. A stage with nothing new needs no server."""
    pools: list[Pool] = []

    def compute(new_items: Sequence[T]) -> Iterator[dict[int, Any]]:
        pools.append(Pool(role, host))
        return _results(pools[0], new_items, work)

    try:
        return run_stage(hooks, stage, recipe, items, identify, compute)
    finally:  # A hook may raise too, as it does to cancel a job.
        for pool in pools:
            pool.stopped.set()


def _results(pool: Pool, items: Sequence[T], work: Callable[[Connection, T], Any]) -> Iterator[dict[int, Any]]:
    waiting = enumerate(items)
    turn = threading.Lock()
    finished: queue.SimpleQueue[tuple[int, Any] | BaseException] = queue.SimpleQueue()

    def run(connection: Connection) -> None:
        try:
            with closing(connection):
                while not pool.stopped.is_set():
                    with turn:
                        entry = next(waiting, None)
                    if entry is None:
                        return
                    finished.put((entry[0], work(connection, entry[1])))
        except Stopped:
            pass
        except BaseException as error:
            pool.stopped.set()
            finished.put(error)

    # These are daemon threads, since neither a failure nor an exit should wait for a server that hangs.
    for connection in [Connection(pool) for _ in range(min(pool.settings.concurrency, len(items)))]:
        threading.Thread(target=run, args=[connection], name=f"served-{pool.role}", daemon=True).start()
    left = len(items)
    while left:
        outcomes = [finished.get(), *(finished.get() for _ in range(finished.qsize()))]
        # Results that have been paid for are kept, also beside a failure.
        if results := dict(outcome for outcome in outcomes if isinstance(outcome, tuple)):
            yield results
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome
        left -= len(results)
