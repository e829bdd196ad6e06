"""How a team could learn the labels without listening: from the ids, or from a released file."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from sys import intern

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import quote
from speechboard_scoring.statistics.giveaways import Clue, clues_in_ids, ranks_of, sample_of, words_of
from speechboard_scoring.tasks.verification.reading import Key

MAX_CYCLE = 10

Trial = tuple[str, str]
_TARGET = ("target", "tgt", "true", "yes", "same", "genuine", "positive")
_NONTARGET = ("nontarget", "non-target", "imp", "false", "no", "different", "impostor", "imposter", "negative")
_CODES = {"number": {"1": 1, "0": 0, "-1": 0}, "word": dict.fromkeys(_TARGET, 1) | dict.fromkeys(_NONTARGET, 0)}


def how_ids_tell(key: Key) -> str | None:
    targets, others = (
        [_pair(key.trials[place]) for place in sample_of(np.flatnonzero(key.is_target == label).tolist())]
        for label in (True, False)
    )
    for clue in _likenesses(targets, others):
        # Ids that are alike in every target, and less so in every other trial, are no chance even in a short key.
        if clue.tells or (len(targets) > 1 and min(clue.ours) > max(clue.others)):
            return clue.how
    return next((clue.how for clue in _other_clues(targets, others, key.trials) if clue.tells), None)


def label_answers(key: Key) -> Iterator[LabelAnswer]:
    for trial, is_target in zip(key.trials, key.is_target.tolist(), strict=True):
        yield LabelAnswer(tuple(map(intern, trial.split())), int(is_target), _CODES)


def _likenesses(targets: Sequence[Trial], others: Sequence[Trial]) -> Iterator[Clue]:
    measures: list[Callable[[str, str], int]] = [
        Prefix.similarity,
        lambda enrol, test: len(set(words_of(enrol)) & set(words_of(test))),
        lambda enrol, test: Prefix.similarity(_file_name(enrol), _file_name(test)),
        Postfix.similarity,
    ]
    for measure in measures:
        ours, theirs = ([measure(*trial) for trial in side] for side in (targets, others))
        example = quote(" ".join(targets[ours.index(max(ours))]))
        how = Message("The two ids of a target are more alike than those of a nontarget, as in {trial}.", trial=example)
        yield Clue(how, ours, theirs)


def _other_clues(targets: Sequence[Trial], others: Sequence[Trial], trials: Sequence[str]) -> Iterator[Clue]:
    # A recording counts once for each label, since its many trials are no further evidence about its id.
    for side in (0, 1):
        yield from clues_in_ids(*(list(dict.fromkeys(trial[side] for trial in each)) for each in (targets, others)))
    yield _nearness(targets, others)
    yield from _turns(_one_for_each_test(targets), _one_for_each_test(others), trials)


def _nearness(targets: Sequence[Trial], others: Sequence[Trial]) -> Clue:
    """Recordings are often numbered speaker by speaker. Distances are around a circle, so that no id lies at an end."""
    enrolments, tests = (ranks_of([trial[side] for trial in (*targets, *others)]) for side in (0, 1))

    def distance(enrol: str, test: str) -> float:
        apart = abs((enrolments[enrol] + 0.5) / len(enrolments) - (tests[test] + 0.5) / len(tests))
        return min(apart, 1 - apart)

    how = Message("The recordings are numbered or named speaker by speaker.")
    return Clue(how, *([distance(*trial) for trial in _one_for_each_test(each)] for each in (targets, others)))


def _turns(targets: Sequence[Trial], others: Sequence[Trial], trials: Sequence[str]) -> Iterator[Clue]:
    """The example file is sorted, and that keeps the key's order where the ids were numbered along it."""
    example = sorted(trials)
    how = Message("Sorted by their ids, as in the example file, the trials follow a pattern of labels.")

    def line(enrol: str, test: str) -> int:
        return bisect_left(example, f"{enrol} {test}")

    def share_of_enrolment(enrol: str, test: str) -> float:
        first, end = line(enrol, ""), bisect_left(example, f"{enrol}!")  # "!" sorts right after the space.
        return (line(enrol, test) - first + 0.5) / (end - first)

    def number(enrol: str, test: str) -> int:
        return int(next((word[-9:] for word in words_of(test.rsplit(".", 1)[0])[::-1] if word.isdecimal()), 0))

    yield Clue(how, *([share_of_enrolment(*trial) for trial in each] for each in (targets, others)))
    for count in (line, number):
        ours, theirs = ([count(*trial) for trial in each] for each in (targets, others))
        for cycle in range(2, MAX_CYCLE + 1):
            yield Clue(how, [each % cycle for each in ours], [each % cycle for each in theirs])


def _one_for_each_test(trials: Sequence[Trial]) -> list[Trial]:
    return list({trial[1]: trial for trial in trials}.values())


def _pair(trial: str) -> Trial:
    enrol, _, test = trial.partition(" ")
    return enrol, test


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
