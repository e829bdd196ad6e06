"""Running one stage of models over many items, paying only for those not seen before."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from speechboard_scoring.task import Hooks

T = TypeVar("T")


def run_stage(
    hooks: Hooks,
    title: str,
    recipe: object,
    items: Sequence[T],
    identify: Callable[[T], object],
    compute: Callable[[Sequence[T]], Iterable[tuple[int, Any]]],
) -> list[Any]:
    """A result for each item, in order.

    `recipe` (model, prompt, settings) and `identify(item)` (an audio hash, texts) are JSON data that
    together decide a result. `compute` yields the index and the JSON result of each item that it is
    given, in any order. It is not called if all is remembered, so no model is loaded for nothing.
    """
    prefix = json.dumps([title, recipe], sort_keys=True)
    keys = [hashlib.sha256(json.dumps([prefix, identify(item)], sort_keys=True).encode()).hexdigest() for item in items]
    results = hooks.recall(keys) if keys else {}
    wanted = {key: item for key, item in zip(keys, items, strict=True) if key not in results}
    if wanted:
        wanted_keys = list(wanted)
        hooks.progress(title, 0, len(wanted))
        for done, (index, result) in enumerate(compute(list(wanted.values())), 1):
            # Through JSON, so that a fresh result has the same types as a remembered one.
            results[wanted_keys[index]] = json.loads(json.dumps(result, allow_nan=False))
            hooks.remember({wanted_keys[index]: results[wanted_keys[index]]})
            hooks.progress(title, done, len(wanted))
    return [results[key] for key in keys]
