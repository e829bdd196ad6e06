"""What a setup records of its groups."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from speechboard_scoring.evaluation import InvalidReference, load_reference
from speechboard_scoring.grouping import Grouped
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message, wording_of
from speechboard_scoring.messages.findings import Finding
from speechboard_scoring.options import Options
from speechboard_scoring.statistics import board_slices
from speechboard_scoring.statistics.groups import AUTO, LEGACY, groups_text
from speechboard_scoring.statistics.metrics import Floats, Metric
from speechboard_scoring.statistics.subsets import subsets
from speechboard_scoring.task import AnyTask


def describe_groups(task: AnyTask, blank: Grouped, private: Sequence[str], shown: Sequence[str]) -> dict[str, Any]:
    """Returns the value of `Setup.grouping`. `shown` names the columns whose slices a board can compare."""
    parts, counting = subsets(blank.table, private), [Metric("groups", "", "", _count_groups)]
    sliced = {name: board_slices.compute(counting, rows, task.board_slice, shown) for name, rows in parts.items()}
    return {
        "noun": wording_of(blank.noun),
        "counts": {name: rows["group"].nunique() for name, rows in parts.items()},
        "slices": {name: {key: int(each["groups"] or 0) for key, each in own.items()} for name, own in sliced.items()},
    }


def _count_groups(table: pd.DataFrame, weights: Floats) -> Floats:
    return np.array([table["group"][row > 0].nunique() for row in weights], float)


def legacy_findings(task: AnyTask, path: Path, options: Options, blank: Grouped) -> list[Finding]:
    """Returns a warning if the setup keeps its legacy groups, and the present rule would give others."""
    if options.group_by != LEGACY:
        return []
    try:
        with load_reference(task, path, options.model_copy(update={"group_by": AUTO})) as (reference, _):
            table, noun = reference.score_in_groups({}, Hooks())
    except InvalidReference:
        return []
    old, new = blank.table["group"], table["group"]
    if old.nunique() == new.nunique() == len(set(zip(old, new, strict=True))):
        return []
    message = Message(
        "This setup keeps the groups of release 0.2.0, so that no score moves: {old}. The reference has {new}, and "
        "intervals are right only for those. To use them, set the option group_by to auto. That also draws a private "
        "subset anew.",
        old=groups_text(old.nunique(), blank.noun),
        new=groups_text(new.nunique(), noun),
    )
    return [Finding("warning", message, code="legacy-groups")]
