"""The split that a new setup gets, and what is wrong with it. This runs in the sandbox."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from speechboard_scoring.evaluation import InvalidReference, load_reference
from speechboard_scoring.grouping import Grouped
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Finding, quote
from speechboard_scoring.statistics.averaging import averaged_column
from speechboard_scoring.statistics.subsets import MIN_GROUPS_PER_SIDE, draw_split, keep_sides, one_sided_value, subsets
from speechboard_scoring.task import AnyTask

SIDES = ("public", "private")


class Earlier(NamedTuple):
    """This is the active setup, on whose public subset teams may have seen scores."""

    program: AnyTask | None  # Its items are read with the metrics of its own program, if it has one.
    reference: Path
    option_values: dict[str, object]
    private_groups: list[str]
    is_drawn_alike: bool  # It has the same share and seed.


@dataclass(frozen=True)
class Wanted:
    share: float | None
    seed: str
    listed: list[str]
    once_private: set[str]  # A list may still name these, though a correction has dropped them.
    earlier: Earlier | None
    may_be_small: bool


class Split(NamedTuple):
    private_groups: list[str]
    keeps_sides: bool  # It differs from what the share and the seed alone would give.
    findings: list[Finding]


def make_split(task: AnyTask, blank: Grouped, average: str, wanted: Wanted) -> Split:
    table = blank.table
    before = _rows_of(wanted.earlier.program or task, wanted.earlier) if wanted.earlier else None
    private = drawn = draw_split(table, wanted.share, wanted.seed, average) if wanted.share else wanted.listed
    fewest = dict.fromkeys(SIDES, MIN_GROUPS_PER_SIDE)
    if wanted.share and wanted.earlier and wanted.earlier.is_drawn_alike and before is not None:
        kept = keep_sides(table, drawn, before)
        if kept and not _one_sided(task, table, kept, average, blank.noun):
            # A side that an earlier release let be small must not stand in the way of a correction.
            had = _counts(before, wanted.earlier.private_groups)
            private, fewest = kept, {side: min(had[side], MIN_GROUPS_PER_SIDE) for side in SIDES}
    found = [
        _unknown_group(table, set(private) - wanted.once_private)
        or (_too_small(table, private, blank.noun, fewest, wanted.may_be_small) if wanted.share else None),
        _one_sided(task, table, private, average, blank.noun),
        _moved(table, private, before) if before is not None else None,
    ]
    return Split(private, private != drawn, [finding for finding in found if finding])


def _rows_of(task: AnyTask, earlier: Earlier) -> pd.DataFrame | None:
    """Returns None if the scorer has changed, and no longer reads that reference."""
    try:
        with load_reference(task, earlier.reference, task.parse_options(earlier.option_values)) as (reference, _):
            table = reference.score({}, Hooks())
    except InvalidReference:
        return None
    return table[["item", "group"]].assign(private=table["group"].isin(earlier.private_groups))


def _counts(table: pd.DataFrame, private: list[str]) -> dict[str, int]:
    return {name: rows["group"].nunique() for name, rows in subsets(table, private).items()}


def _unknown_group(table: pd.DataFrame, listed: set[str]) -> Finding | None:
    if unknown := sorted(listed - set(table["group"])):
        message = Message(
            "The private subset lists {group}, which is not a group of this reference.", group=quote(unknown[0])
        )
        example = Message("Its groups have names such as {group}.", group=quote(table["group"].iloc[0]))
        return Finding("error", sentences(message, example), code="unknown-private-group")
    return None


def _too_small(
    table: pd.DataFrame, private: list[str], noun: str, fewest: Mapping[str, int], is_allowed: bool
) -> Finding | None:
    counts = _counts(table, private)
    if min(counts[side] for side in SIDES) >= MIN_GROUPS_PER_SIDE:
        return None
    fault = Message(
        "This share makes {public:,} of the groups public and {private:,} private, with a group for each {noun}. "
        "A ranking on fewer than {least} groups is mostly chance.",
        public=counts["public"],
        private=counts["private"],
        noun=noun,
        least=MIN_GROUPS_PER_SIDE,
    )
    if is_allowed or all(counts[side] >= fewest[side] for side in SIDES):
        return Finding("warning", fault, code="small-split")
    if counts["all"] >= 2 * MIN_GROUPS_PER_SIDE:
        fix = Message("Choose a share nearer to 0.5.")
    else:
        fix = Message("Add data, or do without a private subset and show no scores until the reveal.")
    return Finding("error", sentences(fault, fix), code="small-split")


def _one_sided(task: AnyTask, table: pd.DataFrame, private: list[str], average: str, noun: str) -> Finding | None:
    parts = subsets(table, private)
    for column in filter(None, [task.board_slice, None if averaged_column(table, average) is None else average]):
        if value := one_sided_value(parts, column):
            message = Message(
                "Each {name} must be in both the public and the private subset, and {value} is not. "
                "Change the split, or give it more than one {noun}.",
                name=task.slice_name(column),
                value=quote(value),
                noun=noun,
            )
            return Finding("error", message, code="one-sided-split")
    return None


def _moved(table: pd.DataFrame, private: list[str], before: pd.DataFrame) -> Finding | None:
    now = table.loc[table["item"].isin(before["item"]), ["item", "group"]]
    was_private = now["item"].isin(before["item"][before["private"]])
    is_private = now["group"].isin(private)
    if was_private.equals(is_private) or not private:
        return None
    message = Message(
        "This is another split: {hidden:,} public items become private, and {shown:,} private ones become public. "
        "Teams may have seen scores on those that were public.",
        hidden=int((is_private & ~was_private).sum()),
        shown=int((was_private & ~is_private).sum()),
    )
    return Finding("warning", message, code="moved-items")
