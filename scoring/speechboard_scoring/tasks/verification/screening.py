"""The labels, in each way that a released file may write them."""

from collections.abc import Iterator
from sys import intern

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.tasks.verification.reading import Key

_TARGET = ("target", "tgt", "true", "yes", "same", "genuine", "positive")
_NONTARGET = ("nontarget", "non-target", "imp", "false", "no", "different", "impostor", "imposter", "negative")
_CODES = {"number": {"1": 1, "0": 0, "-1": 0}, "word": dict.fromkeys(_TARGET, 1) | dict.fromkeys(_NONTARGET, 0)}


def label_answers(key: Key) -> Iterator[LabelAnswer]:
    for trial, is_target in zip(key.trials, key.is_target.tolist(), strict=True):
        yield LabelAnswer(tuple(map(intern, trial.split())), int(is_target), _CODES)
