"""Running one stage of models over many items, paying only for those not seen before."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks

T = TypeVar("T")


@dataclass(frozen=True)
class Stage:
    """Results are kept under the id and the revision, so the title may be reworded at any time."""

    id: str
    revision: int  # Raise it with any change that can alter a result, also one to the decoding of audio.
    title: str


def run_stage(
    hooks: Hooks,
    stage: Stage,
    recipe: object,
    items: Sequence[T],
    identify: Callable[[T], object],
    compute: Callable[[Sequence[T]], Iterable[tuple[int, Any]]],
) -> list[Any]:
    """Returns a result for each item, in order.

    `recipe` (model, prompt, settings) and `identify(item)` (an audio hash, texts) are JSON data that
    together decide a result. `compute` yields the index and the JSON result of each item that it is
    given, in any order. It is not called if all is remembered, so no model is loaded for nothing.
    """
    prefix = json.dumps([stage.id, stage.revision, recipe], sort_keys=True)
    keys = [hashlib.sha256(json.dumps([prefix, identify(item)], sort_keys=True).encode()).hexdigest() for item in items]
    results = hooks.recall(keys) if keys else {}
    wanted = {key: item for key, item in zip(keys, items, strict=True) if key not in results}
    if wanted:
        wanted_keys = list(wanted)
        hooks.progress(stage.title, 0, len(wanted))
        for done, (index, result) in enumerate(compute(list(wanted.values())), 1):
            # Through JSON, so that a fresh result has the same types as a remembered one.
            results[wanted_keys[index]] = json.loads(json.dumps(result, allow_nan=False))
            hooks.remember({wanted_keys[index]: results[wanted_keys[index]]})
            hooks.progress(stage.title, done, len(wanted))
        # Another worker may have been first with the same item. Later stages must build on the result that is kept.
        results |= hooks.recall(wanted_keys)
    return [results[key] for key in keys]


def run_clip_stage(
    hooks: Hooks, stage: Stage, recipe: object, clips: Sequence[Clip], work: Callable[[Clip], Any]
) -> list[Any]:
    """Runs a stage whose model takes one clip at a time."""
    return run_stage(hooks, stage, recipe, clips, lambda clip: clip.sha256, lambda new: enumerate(map(work, new)))
