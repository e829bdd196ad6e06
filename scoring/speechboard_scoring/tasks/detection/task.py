"""The detection task."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.families.detector_task import DetectorMixin
from speechboard_scoring.families.detectors import (
    CostOptions,
    detector_metrics,
    report_decisions,
    report_one_label,
)
from speechboard_scoring.families.tables import OneTargetOptions, TableInputs, TableTask, statistics_of
from speechboard_scoring.files import File
from speechboard_scoring.files.record import field_name
from speechboard_scoring.formats.by_item import ByItem, in_order
from speechboard_scoring.formats.examples import Example, example_table
from speechboard_scoring.formats.items import report_missing
from speechboard_scoring.formats.value_cells import Numbers, Words
from speechboard_scoring.formats.values import Values, read_reference, read_submission
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.measures.detection import interpolated_eer, nearest_eer
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.options import preset_option
from speechboard_scoring.statistics.giveaways import how_ids_tell_classes, with_advice
from speechboard_scoring.statistics.metrics import Metric

_TARGET = ("bonafide", "bona-fide", "bona fide", "genuine", "real", "target")
_NONTARGET = ("spoof", "fake", "nontarget", "non-target")
_CODES = {"number": {"1": 1, "0": 0}, "word": dict.fromkeys(_TARGET, 1) | dict.fromkeys(_NONTARGET, 0)}
_LABELS = Words(
    {**_CODES["word"], **_CODES["number"], "1.0": 1, "0.0": 0},
    Message("Write bonafide, target or 1, against spoof, nontarget or 0."),
)
# These columns win over one of decisions beside them.
_SCORES = ("cm_score", "score", "llr", "logit", "probability", "prob")
_EERS = {"interpolated": interpolated_eer, "nearest": nearest_eer}


class DetectionOptions(CostOptions, OneTargetOptions):
    preset: Literal["asvspoof5"] | None = preset_option()
    eer: Literal["interpolated", "nearest"] = Field(
        "interpolated",
        description=Message("EER lies on a line between two thresholds, or is the mean of the nearest two rates."),
    )


class Detection(DetectorMixin, TableTask[DetectionOptions, Values, TableInputs]):
    name = "detection"
    title = Message("Detection")
    version = 1
    file_help = Message(
        "A table (CSV, TSV or xlsx) or JSON Lines file with a row for each recording, in any order: its `id` and "
        "your `score`. A higher score means more surely a target, such as bona fide speech."
    )
    options_type = DetectionOptions
    inputs_type = TableInputs
    ranking_metric = "min_dcf"
    signed_options = ("p_target", "c_miss", "c_fa", "eer")
    presets = {"asvspoof5": {"p_target": 0.95, "c_miss": 1, "c_fa": 10, "eer": "nearest", "average": "pooled"}}

    def metrics(self, options: DetectionOptions) -> Sequence[Metric]:
        return detector_metrics(options.costs, _EERS[options.eer])

    def read_reference(self, files: Sequence[File], options: DetectionOptions, findings: Findings) -> Values:
        key = read_reference(files, _LABELS, options.targets, self.item_noun, findings)
        report_one_label(key.array, findings)
        if key.targets and not {"spoof", "fake", "deepfake"}.isdisjoint(field_name(key.targets[0]).split("_")):
            message = Message(
                "The labels are in the column {name}, but 1 is read as a target, such as bona fide speech. "
                "If 1 means a spoof here, write the labels as words.",
                name=quote(key.targets[0]),
            )
            findings.warning("reversed-labels", message)
        return key

    def inputs(self, reference: Values) -> TableInputs:
        return TableInputs.model_construct(ids=reference.ids, targets=["score"])

    def reference_answers(self, reference: Values) -> Iterable[LabelAnswer]:
        labels = reference.array[:, 0].astype(int).tolist()
        return (LabelAnswer((item,), label, _CODES) for item, label in zip(reference.ids, labels, strict=True))

    def giveaway(self, reference: Values) -> str | None:
        return with_advice(how_ids_tell_classes(reference.ids, reference.array[:, 0]))

    def example(self, inputs: TableInputs) -> Example:
        rows = [{"id": item, "score": f"0.{place * 37 % 100:02}"} for place, item in enumerate(sorted(inputs.ids))]
        return example_table("scores", rows)

    def check(
        self, files: Sequence[File], inputs: TableInputs, options: DetectionOptions, findings: Findings
    ) -> ByItem:
        scores, missing = read_submission(
            files, inputs.ids, Numbers(), inputs.targets, self.item_noun, findings, _SCORES
        )
        cost = Message("A missing trial gets the worst score for its label.")
        report_missing(missing, self.item_noun, cost, findings)
        report_decisions(scores, findings)
        return ByItem(inputs.ids, scores[:, 0])

    def score(
        self, reference: Values, answers: Mapping[str, Any], options: DetectionOptions, hooks: Hooks
    ) -> pd.DataFrame:
        columns = {"target": reference.array[:, 0].astype(np.int8), "score": in_order(answers, reference.ids)[:, 0]}
        return statistics_of(reference.ids, columns)
