"""Groups are the items that splits and draws keep together. These are the parts that a task gives to `grouping`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from speechboard_scoring.messages import Message, counted

# These values of the option `group_by` name no column.
AUTO, ITEM, LEGACY = "auto", "item", "legacy"

MIN_PREFIXES = 10


class Groups(NamedTuple):
    names: Sequence[str]  # Each item has one.
    noun: str


def by_id_prefix(ids: Sequence[str], noun: str) -> Groups:
    """Kaldi's ids start with the speaker. A prefix that few ids differ in is more likely the name of a corpus.

    >>> by_id_prefix(["1089-134686-0000", "1089-134686-0001", "dev_3"], "utterance").names
    ['1089-134686-0000', '1089-134686-0001', 'dev_3']
    """
    prefixes = [each.partition("_")[0].partition("-")[0] or each for each in ids]
    if prefixes == list(ids) or len(set(prefixes)) < MIN_PREFIXES:
        return Groups(ids, noun)
    return Groups(prefixes, Message("id prefix"))


def groups_text(count: int, noun: str) -> str:
    return counted("{count} group, for the only {noun}", "{count} groups, one for each {noun}", count, noun=noun)


def what_is_drawn(count: int, noun: str) -> str:
    """Returns the sentence that goes with every interval."""
    return Message("Intervals are from resampling {groups}.", groups=groups_text(count, noun))
