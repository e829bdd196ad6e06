"""Progress bars and a cache for `speechboard score`."""

import json
import sqlite3
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechboard_scoring import Hooks, UsageError
from speechboard_scoring.messages import Message, translated

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

REDRAW_SECONDS = 0.1


@contextmanager
def command_hooks(cache: Path | None, quiet_seconds: float) -> Iterator[Hooks]:
    """Bars appear after `quiet_seconds`, so a short run neither flickers nor waits for rich."""
    with ExitStack() as stack:
        try:
            yield _CommandHooks(stack, cache, quiet_seconds)
        except sqlite3.Error as error:
            raise UsageError(
                Message("The cache {cache} cannot be used: {error}. Name another file.", cache=cache, error=error)
            ) from error


class _CommandHooks(Hooks):
    def __init__(self, stack: ExitStack, cache: Path | None, quiet_seconds: float) -> None:
        self._stack = stack
        self._next_draw = time.monotonic() + quiet_seconds if sys.stderr.isatty() else float("inf")
        self._bars: Progress | None = None
        self._stages: dict[str, TaskID] = {}
        self._cache = stack.enter_context(closing(sqlite3.connect(cache, timeout=60))) if cache else None
        if self._cache:
            self._cache.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS stage_results (key TEXT PRIMARY KEY, value TEXT NOT NULL)"
            )

    def progress(self, stage: str, done: int, total: int) -> None:
        due = time.monotonic() >= self._next_draw
        if self._bars is None:
            if not due:
                return
            self._bars = self._stack.enter_context(_bars())
        if stage not in self._stages:
            self._stages[stage] = self._bars.add_task(translated(stage), total=total)
        self._bars.update(self._stages[stage], completed=done, total=total, refresh=due or done in (0, total))
        if due:
            self._next_draw = time.monotonic() + REDRAW_SECONDS

    def recall(self, keys: Sequence[str]) -> dict[str, Any]:
        if self._cache is None:
            return {}
        query = "SELECT key, value FROM stage_results WHERE key IN (SELECT value FROM json_each(?))"
        return {key: json.loads(value) for key, value in self._cache.execute(query, [json.dumps(list(keys))])}

    def remember(self, entries: Mapping[str, Any]) -> None:
        if self._cache is not None:
            with self._cache:
                rows = [(key, json.dumps(value)) for key, value in entries.items()]
                self._cache.executemany("INSERT OR REPLACE INTO stage_results VALUES (?, ?)", rows)


def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        auto_refresh=False,  # A thread would keep scorers from forking.
        redirect_stdout=False,
    )
