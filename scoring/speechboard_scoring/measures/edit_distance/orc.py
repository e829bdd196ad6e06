"""What tcORC-WER would cost MeetEval. Each reference turn goes to whichever hypothesis speaker suits it."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from speechboard_scoring.measures.edit_distance.word_times import word_times
from speechboard_scoring.measures.turns import Turn, by_speaker, with_words

MAX_STREAMS = 10  # This is MeetEval's own limit.
MAX_STATES = 5_000_000  # This is for one turn. Two tables of states are kept, at up to 100 bytes a state.


def orc_steps(reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal) -> float:
    """Returns about how many cells MeetEval would fill; infinite if it could not hold them.

    For each reference turn it keeps a state for every combination of places in the streams within reach.
    """
    turns, streams = with_words(reference), by_speaker(with_words(hypothesis))
    if not turns or not streams:
        return 0
    if len(streams) > MAX_STREAMS:
        return np.inf
    begins, ends = np.array([(turn.begin, turn.end) for turn in turns], float).T
    states, active = np.ones(len(turns)), np.zeros(len(turns))
    for own in streams.values():
        lengths = np.array([len(word) for turn in own for word in turn.text.split(" ")])
        word_begins, word_ends = word_times(own, lengths, collar)
        passed = np.maximum.accumulate(word_ends).searchsorted(begins)
        reached = np.minimum.accumulate(word_begins[::-1])[::-1].searchsorted(np.maximum.accumulate(ends))
        states *= np.maximum(reached - passed, 0) + 1
        active += reached > passed
    if states.max() > MAX_STATES:
        return np.inf
    # Copying a state and its path costs about as much as ten words.
    return float(states * active @ [turn.word_count + 10 for turn in turns])
