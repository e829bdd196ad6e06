"""What is kept of a submission to compare it with others. Its size does not grow with the test set."""

import hashlib
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from speechboard_scoring.statistics.marks import Marks

MAX_ERRORS = 500

Hashes = NDArray[np.uint64]


class Fingerprint(NamedTuple):
    digest: str  # This is of all the answers.
    # Each is the hash of an item with its wrong answer. The lowest are kept, so all submissions keep the same sample.
    errors: Hashes
    can_coincide: bool = True
    is_blank: bool = False  # It has no answers, or the same one for every item.


def fingerprint(marks: Marks) -> Fingerprint:
    answers, errors = _hashes(marks.answers), np.unique(_hashes(marks.errors))
    is_constant = len(answers) > 1 and len(errors) > 0 and marks.answers.nunique() == 1
    digest = hashlib.sha256(answers.astype("<u8").tobytes()).hexdigest()
    return Fingerprint(digest, errors[:MAX_ERRORS], marks.can_coincide, is_constant or len(answers) == 0)


def _hashes(answers: pd.Series) -> Hashes:
    # Adding 0 turns -0.0 into 0.0, which has other bits.
    cells = answers + 0.0 if answers.dtype.kind == "f" else answers
    # The hashes of a place and of its answer are combined by plain arithmetic, and so are mixed once more.
    return pd.util.hash_array(pd.util.hash_pandas_object(cells, index=True).to_numpy())
