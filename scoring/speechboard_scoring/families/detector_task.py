"""The part of the contract that is the same for detection and verification."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import pandas as pd

from speechboard_scoring.families.detector_report import trials_report
from speechboard_scoring.families.detectors import CostOptions, trials_of
from speechboard_scoring.measures.detection import shares_outranked
from speechboard_scoring.messages import Message
from speechboard_scoring.reporting import Report, StoredDetails
from speechboard_scoring.statistics.marks import Marks, score_marks
from speechboard_scoring.statistics.metrics import Floats, Metric


class DetectorMixin:
    """The task's statistics have the columns `target` and `score`."""

    def report(self, statistics: pd.DataFrame, options: CostOptions) -> Report:
        return trials_report(statistics, options.costs)

    def item_losses(self, statistics: pd.DataFrame, metric: Metric) -> Floats:
        """Systems score on scales of their own, so only the order of a system's scores is compared."""
        return shares_outranked(*trials_of(statistics))

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        return score_marks(statistics["score"].to_numpy(float), statistics["target"].to_numpy(bool))

    def item_facts(self, row: Mapping[str, Any]) -> dict[str, object]:
        label = Message("target") if row["target"] else Message("nontarget")
        return {Message("Label"): label, Message("Score"): row["score"]}

    def warm_up(self) -> None:
        import_module("scipy.sparse")
