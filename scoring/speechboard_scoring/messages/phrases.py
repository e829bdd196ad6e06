"""Small parts of messages that several tasks share."""

from collections.abc import Iterable, Sequence
from functools import reduce

from speechboard_scoring.messages import Message, from_wording, joined, wording_of
from speechboard_scoring.messages.findings import EXAMPLES_SHOWN, quote

# Our tasks call their groups and their slices by these nouns.
NOUNS = (
    Message("clip"),
    Message("conversation"),
    Message("dimension"),
    Message("enrolled speaker"),
    Message("enrolment"),
    Message("group"),
    Message("id prefix"),
    Message("item"),
    Message("overlap"),
    Message("question"),
    Message("segment"),
    Message("session"),
    Message("speaker"),
    Message("speakers"),
    Message("system"),
    Message("talk"),
    Message("target"),
    Message("trial"),
    Message("type"),
    Message("utterance"),
)


def own_words(text: str, known: Iterable[str]) -> str:
    """Returns the `Message` that reads the same, if there is one, for text that was stored or made by other code."""
    return next((message for message in known if message == text), text)


def any_quoted(values: Iterable[object]) -> str:
    """
    >>> any_quoted(["id", "qid"])
    '"id" or "qid"'
    """
    return joined(map(quote, values), Message("{first} or {second}"))


def any_named(names: Sequence[str]) -> str:
    """Joins names without quotation marks. Chinese then has spaces around its "or"."""
    return reduce(lambda names, name: Message("{names} or {name}", names=names, name=name), names or [""])


def first_examples(values: Sequence[object]) -> str:
    """Quotes the first few values, and ends their sentence."""
    shown = joined(map(quote, values[:EXAMPLES_SHOWN]))
    return Message("{examples}, …", examples=shown) if len(values) > EXAMPLES_SHOWN else Message("{all}.", all=shown)


def with_subject(message: str, subject: str) -> str:
    """For a sentence that was made where its `{subject}` was not known.

    >>> with_subject(Message("{subject} is empty.", subject="It"), "a.wav")
    'a.wav is empty.'
    """
    wording = wording_of(message)
    assert isinstance(wording, dict)
    return from_wording(wording | {"values": wording["values"] | {"subject": wording_of(subject)}})
