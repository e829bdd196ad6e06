"""The split of a test set into a public and a private subset, by whole groups."""

import hashlib
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from speechboard_scoring.statistics.averaging import strata
from speechboard_scoring.statistics.slicing import rows_by_code, slice_column

MIN_GROUPS_PER_SIDE = 5  # With fewer groups, a ranking is a matter of which ones were drawn.


def draw_private_groups(groups: Iterable[str], share: float, seed: str) -> list[str]:
    """Groups are ordered by a keyed hash, so a corrected reference keeps nearly all of its split."""
    ordered = sorted(set(groups), key=lambda group: hashlib.sha256(f"{seed}/{group}".encode()).digest())
    count = max(1, min(len(ordered) - 1, round(share * len(ordered))))
    return sorted(ordered[:count])


def draw_split(table: pd.DataFrame, share: float, seed: str, average: str) -> list[str]:
    """Returns the private groups, drawn within each value of the averaged column."""
    parts = rows_by_code(strata(table, average))
    return sorted(group for rows in parts for group in draw_private_groups(table["group"].iloc[rows], share, seed))


def keep_sides(table: pd.DataFrame, drawn: Collection[str], earlier: pd.DataFrame) -> list[str] | None:
    """Returns the private groups, where all that an earlier split had keep their side and new ones are as `drawn`.

    `earlier` has the columns `item`, `group` and `private`. None if a group now holds items of both sides.
    """
    by_item, by_group = (dict(zip(earlier[name], earlier["private"], strict=True)) for name in ("item", "group"))
    sides: dict[str, bool] = {}
    for item, group in zip(table["item"].tolist(), table["group"].tolist(), strict=True):
        if item in by_item and sides.setdefault(group, by_item[item]) != by_item[item]:
            return None
    known = dict.fromkeys(drawn, True) | by_group | sides
    return sorted(group for group in table["group"].unique() if known.get(group))


def one_sided_value(parts: Mapping[str, pd.DataFrame], name: str) -> str | None:
    """Returns a value of this slice that the public or the private subset lacks."""
    columns = [slice_column(rows, name) for rows in parts.values()]
    values = [set() if column is None else set(column.dropna()) for column in columns]
    return min(map(str, set.union(*values) - set.intersection(*values)), default=None)


def subsets(table: pd.DataFrame, private_groups: Collection[str]) -> dict[str, pd.DataFrame]:
    """Returns the rows of `all`, and of `public` and `private` where there is a split."""
    if not private_groups:
        return {"all": table}
    private = table["group"].isin(private_groups)
    return {"all": table, "public": table[~private], "private": table[private]}
