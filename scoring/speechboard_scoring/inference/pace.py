"""How long a loaded model takes for an item on this machine, from a few seconds of work."""

import time
from collections.abc import Callable

COUNTS = (2, 8, 32, 128)
ENOUGH_SECONDS = 1


def seconds_an_item(run: Callable[[int], object], at_least: int = 0) -> float:
    """`run` works through so many items. A GPU shows its pace only on a full batch, and a CPU has no time for one."""
    for count in sorted({max(count, at_least) for count in COUNTS}):
        began = time.perf_counter()
        run(count)
        if (seconds := time.perf_counter() - began) >= ENOUGH_SECONDS:
            break
    return seconds / count
