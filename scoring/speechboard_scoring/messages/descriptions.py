"""The descriptions of metrics that hold a value, and the way back from their English, which is what setups store."""

import re
from functools import lru_cache

from speechboard_scoring.messages import Message
from speechboard_scoring.messages.phrases import NOUNS, own_words


def mean_over(description: str, noun: str) -> str:
    return Message(
        "{description} This is the plain mean of that figure for each {noun}.",
        description=description,
        noun=own_words(noun, NOUNS),
    )


def detection_cost(percent: str) -> str:
    return Message(
        "The cost of misses and false alarms at the best threshold, if {percent}% of trials were targets. "
        "A system that knows nothing gets 1.",
        percent=percent,
    )


def share_within_length(percent: str) -> str:
    return Message("Share of clips within {percent}% of their source's length.", percent=percent)


def comet_of_speech(label: str) -> str:
    return Message(
        "Mean {label} of what a recognizer hears, given the source text and its reference translation.", label=label
    )


def comet_of_text(label: str) -> str:
    return Message(
        "Mean {label} of the submitted text, given the source text and its reference translation.", label=label
    )


def quality_of_speech(label: str) -> str:
    return Message("Mean {label} of what a recognizer hears, given the source text alone.", label=label)


def quality_of_text(label: str) -> str:
    return Message("Mean {label} of the submitted text, given the source text alone.", label=label)


_WITH_ONE_VALUE = (
    detection_cost,
    share_within_length,
    comet_of_speech,
    comet_of_text,
    quality_of_speech,
    quality_of_text,
)
_ANY = "\0"


@lru_cache(maxsize=1024)
def recognized(description: str) -> str:
    """The `Message` that gave this English. Any text without values is its own template."""
    if found := _values(mean_over(_ANY, _ANY), description):
        return mean_over(recognized(found[0]), found[1])
    for describe in _WITH_ONE_VALUE:
        if found := _values(describe(_ANY), description):
            return describe(*found)
    return Message(description)


def _values(sample: str, description: str) -> tuple[str, ...]:
    found = re.fullmatch("(.+)".join(map(re.escape, sample.split(_ANY))), description)
    return found.groups() if found else ()
