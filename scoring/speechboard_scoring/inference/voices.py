"""What the speaker models share: how alike two voices are, given their embeddings."""

from collections.abc import Sequence

import numpy as np


def pair_cosines(vectors: Sequence[list[float]]) -> list[float]:
    """Of the first vector with the second, the third with the fourth, and so on. An empty one is silence, and gives 0.

    >>> pair_cosines([[0.6, 0.8], [1.0, 0.0], [1.0, 0.0], []])
    [0.6, 0.0]
    """
    return [
        float(np.clip(np.dot(source, hypothesis), -1, 1)) if source and hypothesis else 0.0
        for source, hypothesis in zip(vectors[::2], vectors[1::2], strict=True)
    ]
