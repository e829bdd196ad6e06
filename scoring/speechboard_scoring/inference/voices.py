"""How alike two voices are, by the embeddings of any speaker model."""

from collections.abc import Callable, Sequence

import numpy as np

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.stages import Stage, run_clip_stage


def pair_cosines(
    hooks: Hooks, stage: Stage, recipe: object, pairs: Sequence[tuple[Clip, Clip]], embed: Callable[[Clip], list[float]]
) -> list[float]:
    """Returns the cosine of each pair. `embed` gives a vector of length 1, or none for silence, whose cosine is 0."""
    # Clips go one by one, as padding would leak into a model's norms and its pooling.
    vectors = run_clip_stage(hooks, stage, recipe, [clip for pair in pairs for clip in pair], embed)
    return [
        float(np.clip(np.dot(source, hypothesis), -1, 1)) if source and hypothesis else 0.0
        for source, hypothesis in zip(vectors[::2], vectors[1::2], strict=True)
    ]
