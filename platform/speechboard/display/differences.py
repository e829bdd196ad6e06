"""The items on which several systems differ most, and what to say of each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from speechboard.display.standings import Standings


class Facts(NamedTuple):
    shared: dict[str, object]  # These are the same for all systems, as the reference is.
    own: list[dict[str, object]]  # There is one for each system.


def most_different(standings: Standings, count: int) -> list[int]:
    """Returns the places of the rows on which the losses spread most, without those on which all agree."""
    task, metric = standings.task, standings.computed[0]
    losses = np.ma.masked_invalid([task.item_losses(each.statistics, metric) for each in standings.systems])
    spreads = np.ma.filled(losses.std(axis=0), 0).round(12)
    return [place for place in np.argsort(-spreads, kind="stable")[:count].tolist() if spreads[place]]


def sorted_facts(facts: Sequence[Mapping[str, object]]) -> Facts:
    names = [name for name in facts[0] if any(each.get(name) not in (None, "") for each in facts)]
    shared = {name: facts[0][name] for name in names if all(each.get(name) == facts[0][name] for each in facts)}
    return Facts(shared, [{name: each.get(name) for name in names if name not in shared} for each in facts])
