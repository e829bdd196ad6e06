"""Running one stage of models over many items, paying only for those not seen before."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks

T = TypeVar("T")

CLIPS_PER_WRITE = 16


@dataclass(frozen=True)
class Stage:
    """Results are kept under the id and the revision, so the title may be reworded at any time."""

    id: str
    revision: int  # Raise it with any change that can alter a result, also one to the decoding of audio.
    title: str
    keeps_refusals: bool = True  # Otherwise an item whose result is None is tried again by the next run.


def run_stage(
    hooks: Hooks,
    stage: Stage,
    recipe: object,
    items: Sequence[T],
    identify: Callable[[T], object],
    compute: Callable[[Sequence[T]], Iterable[Mapping[int, Any]]],
) -> list[Any]:
    """Returns a result for each item, in order.

    `recipe` (model, prompt, settings) and `identify(item)` (an audio hash, texts) are JSON data that
    together decide a result. `compute` yields batches of JSON results by the index of their item, and each
    batch is one write to the cache. It is not called if all is remembered, so no model is loaded for nothing.
    """
    prefix = json.dumps([stage.id, stage.revision, recipe], sort_keys=True)
    keys = [hashlib.sha256(json.dumps([prefix, identify(item)], sort_keys=True).encode()).hexdigest() for item in items]
    results = hooks.recall(keys) if keys else {}
    wanted = {key: item for key, item in zip(keys, items, strict=True) if key not in results}
    if wanted:
        wanted_keys, done = list(wanted), 0
        hooks.progress(stage.title, 0, len(wanted))
        for batch in compute(list(wanted.values())):
            # A fresh result goes through JSON, so that it has the same types as a remembered one.
            fresh = json.loads(json.dumps({wanted_keys[index]: batch[index] for index in batch}, allow_nan=False))
            results |= fresh
            hooks.remember({key: value for key, value in fresh.items() if value is not None or stage.keeps_refusals})
            done += len(fresh)
            hooks.progress(stage.title, done, len(wanted))
        # Another worker may have been first with the same item. Later stages must build on the result that is kept.
        results |= hooks.recall(wanted_keys)
    return [results[key] for key in keys]


def run_clip_stage(
    hooks: Hooks, stage: Stage, recipe: object, clips: Sequence[Clip], work: Callable[[Clip], Any]
) -> list[Any]:
    """Runs a stage whose model takes one clip at a time."""

    def compute(wanted: Sequence[Clip]) -> Iterator[dict[int, Any]]:
        for indices in batches(range(len(wanted)), CLIPS_PER_WRITE):
            yield {index: work(wanted[index]) for index in indices}

    return run_stage(hooks, stage, recipe, clips, lambda clip: clip.sha256, compute)


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[first : first + size] for first in range(0, len(items), size))
