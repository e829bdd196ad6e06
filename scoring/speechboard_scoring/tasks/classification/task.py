"""The classification task."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.families.tables import Names, OneTargetOptions, TableInputs, TableTask, statistics_of
from speechboard_scoring.files import File
from speechboard_scoring.formats.by_item import ByItem, in_order
from speechboard_scoring.formats.examples import Example, example_table
from speechboard_scoring.formats.items import report_missing
from speechboard_scoring.formats.value_cells import Classes, NewClasses
from speechboard_scoring.formats.values import Values, read_reference, read_submission
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.reporting import Report, StoredDetails
from speechboard_scoring.statistics.giveaways import how_ids_tell_classes, with_advice
from speechboard_scoring.statistics.marks import Marks, marks_of
from speechboard_scoring.statistics.metrics import Floats, Metric
from speechboard_scoring.tasks.classification.report import classes_report
from speechboard_scoring.tasks.classification.statistics import METRICS, coded

MAX_CLASSES = 20_000


class ClassificationOptions(OneTargetOptions):
    classes: Names = Field(
        [], description=Message("All classes that teams may answer. By default they are those that the reference uses.")
    )


@dataclass(frozen=True)
class Labels(Values):
    classes: list[str]  # They are sorted, and `array` holds places among them.


class ClassificationInputs(TableInputs):
    classes: list[str]


class Classification(TableTask[ClassificationOptions, Labels, ClassificationInputs]):
    name = "classification"
    title = Message("Classification")
    version = 1
    file_help = Message(
        "A table (CSV, TSV or xlsx) or JSON Lines file with a row for each recording, in any order: its `id`, and "
        "your `prediction` as the name of a class."
    )
    options_type = ClassificationOptions
    inputs_type = ClassificationInputs
    ranking_metric = "macro_f1"
    signed_options = ()

    def metrics(self, options: ClassificationOptions) -> Sequence[Metric]:
        return METRICS

    def read_reference(self, files: Sequence[File], options: ClassificationOptions, findings: Findings) -> Labels:
        cells = Classes(options.classes) if options.classes else NewClasses()
        values = read_reference(files, cells, options.targets, self.item_noun, findings)
        # The order in which the reference first uses them would tell its first answers.
        classes = sorted(cells.places)
        if findings.has_errors:
            return Labels(values.ids, values.targets, values.array, values.groups, classes)
        if not 2 <= len(classes) <= MAX_CLASSES:
            message = Message(
                "The task needs 2 to {limit:,} classes, and the column {name} has {count:,}. "
                "Check that it holds the labels, or name another with the option targets.",
                limit=MAX_CLASSES,
                name=quote(values.targets[0]),
                count=len(classes),
            )
            findings.error("class-count", message)
        places = np.argsort([cells.places[name] for name in classes]).astype(float)
        return Labels(values.ids, values.targets, places[values.array.astype(int)], values.groups, classes)

    def inputs(self, reference: Labels) -> ClassificationInputs:
        return ClassificationInputs.model_construct(
            ids=reference.ids, targets=reference.targets, classes=reference.classes
        )

    def reference_answers(self, reference: Labels) -> Iterable[LabelAnswer]:
        codes, labels = {"class": Classes(reference.classes).places}, reference.array[:, 0].astype(int).tolist()
        return (LabelAnswer((item,), label, codes) for item, label in zip(reference.ids, labels, strict=True))

    def giveaway(self, reference: Labels) -> str | None:
        return with_advice(how_ids_tell_classes(reference.ids, reference.array[:, 0]))

    def example(self, inputs: ClassificationInputs) -> Example:
        """The classes take turns, so that the example shows how each is spelled."""
        ids, classes = sorted(inputs.ids), inputs.classes
        rows = [{"id": item, "prediction": classes[place % len(classes)]} for place, item in enumerate(ids)]
        return example_table("predictions", rows)

    def check(
        self, files: Sequence[File], inputs: ClassificationInputs, options: ClassificationOptions, findings: Findings
    ) -> ByItem:
        cells = Classes(inputs.classes)
        places, missing = read_submission(files, inputs.ids, cells, inputs.targets, self.item_noun, findings)
        report_missing(missing, self.item_noun, Message("A missing recording counts as wrong."), findings)
        return ByItem(inputs.ids, places[:, 0])

    def score(
        self, reference: Labels, answers: Mapping[str, Any], options: ClassificationOptions, hooks: Hooks
    ) -> pd.DataFrame:
        sides = {"label": reference.array, "prediction": np.nan_to_num(in_order(answers, reference.ids), nan=-1)}
        classes = pd.Index(reference.classes)
        columns = {name: pd.Categorical.from_codes(each[:, 0].astype(int), classes) for name, each in sides.items()}
        return statistics_of(reference.ids, columns)

    def report(self, statistics: pd.DataFrame, options: ClassificationOptions) -> Report:
        return classes_report(statistics)

    def item_losses(self, statistics: pd.DataFrame, metric: Metric) -> Floats:
        labels, predictions, _ = coded(statistics)
        return (labels != predictions).astype(float)

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        return marks_of(statistics["prediction"], self.item_losses(statistics, metric) > 0)

    def item_facts(self, row: Mapping[str, Any]) -> dict[str, object]:
        return {Message("Label"): row["label"], Message("Prediction"): row["prediction"]}
