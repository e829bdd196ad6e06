"""Keeping a device busy: batches that fit its memory, and audio that is decoded while it works."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from speechboard_scoring.inference.local.runtime import OutOfMemory, running
from speechboard_scoring.inference.settings import DEFAULT_BATCH_SIZE, read_settings

logger = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")

MAX_BATCH_SIZE = 128
MEMORY_SHARE = 0.5  # The rest is for the job's other models, and for other workers on the same card.
DECODING_THREADS = 4

_max_batch_size: dict[str, int] = {}  # A role gets an entry once a batch has been too large.


def batch_size(model: Any, item_bytes: int) -> int:
    """On CUDA it is a power of two, so that a little more or less free memory does not change the kernels."""
    import torch

    if given := read_settings().batch_size:
        return given
    if model.device.type != "cuda":
        return DEFAULT_BATCH_SIZE
    # What torch holds from earlier batches is free to it, though not to the driver.
    free = torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
    fitting = max(1, int(MEMORY_SHARE * free / item_bytes))
    return min(MAX_BATCH_SIZE, 1 << fitting.bit_length() - 1)


def in_batches(role: str, items: Sequence[T], work: Callable[[Sequence[T]], Sequence[R]], size: int) -> list[R]:
    """Returns each item's result, in order. A batch that does not fit in memory is halved, and so are later ones."""
    results: list[R] = []
    while batch := items[len(results) : len(results) + min(size, _max_batch_size.get(role, size))]:
        try:
            with running(role):
                results += work(batch)
        except OutOfMemory:
            if len(batch) == 1:
                raise
            _max_batch_size[role] = len(batch) // 2
            logger.warning("The %s model ran out of memory, and goes on with batches of %d.", role, len(batch) // 2)
    return results


def prefetched(groups: Iterable[Sequence[int]], prepare: Callable[[int], T]) -> Iterator[dict[int, T]]:
    """Yields what `prepare` makes of each group's indices. Threads prepare the next group meanwhile, and no more."""
    with ThreadPoolExecutor(DECODING_THREADS, "prefetch") as threads:
        begun = ({index: threads.submit(prepare, index) for index in group} for group in groups)
        current = next(begun, None)
        while current:
            following = next(begun, None)
            yield {index: future.result() for index, future in current.items()}
            current = following
