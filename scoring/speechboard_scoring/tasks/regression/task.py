"""The regression task."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.families.tables import Headers, TableInputs, TableTask, statistics_of
from speechboard_scoring.files import File
from speechboard_scoring.formats.by_item import ByItem, in_order
from speechboard_scoring.formats.examples import Example, example_table
from speechboard_scoring.formats.group_columns import GROUP_COLUMNS, SYSTEM
from speechboard_scoring.formats.items import report_missing
from speechboard_scoring.formats.value_cells import Numbers
from speechboard_scoring.formats.values import Values, read_reference, read_submission
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote, some_of
from speechboard_scoring.options import Options
from speechboard_scoring.reporting import Report, StoredDetails
from speechboard_scoring.statistics.giveaways import how_ids_tell_classes, with_advice
from speechboard_scoring.statistics.marks import Marks, measured_marks
from speechboard_scoring.statistics.metrics import Floats, Metric
from speechboard_scoring.tasks.regression.report import numbers_report
from speechboard_scoring.tasks.regression.statistics import METRICS, TARGET, sides_of

_NUMBERS = Numbers(largest=1e15)  # The squares of much larger ones would overflow.
_DECIMALS = range(7)


class RegressionOptions(Options):
    targets: Headers = Field(
        [], description=Message("The reference's columns to predict. By default they are all its columns of numbers.")
    )


class Regression(TableTask[RegressionOptions, Values, TableInputs]):
    name = "regression"
    title = Message("Regression")
    version = 1
    file_help = Message(
        "A table (CSV, TSV or xlsx) or JSON Lines file with a row for every recording, in any order: its `id`, and "
        "your number for each target. Name the columns as the example file does."
    )
    options_type = RegressionOptions
    inputs_type = TableInputs
    ranking_metric = "ccc"
    signed_options = ()
    slices = (TARGET,)
    board_slice = TARGET
    group_names = (SYSTEM, *GROUP_COLUMNS)

    def metrics(self, options: RegressionOptions) -> Sequence[Metric]:
        return METRICS

    def read_reference(self, files: Sequence[File], options: RegressionOptions, findings: Findings) -> Values:
        values = read_reference(files, _NUMBERS, options.targets, self.item_noun, findings, several=True)
        if findings.has_errors:
            return values
        for name, column in zip(values.targets, values.array.T, strict=True):
            if column.min() == column.max():
                message = Message(
                    "All numbers of the column {name} are equal, so nothing can correlate with them. "
                    "Name the columns to predict with the option targets.",
                    name=quote(name),
                )
                findings.error("constant-target", message)
        if not all(systems := values.groups.get(SYSTEM, [])):
            lacking = [item for item, system in zip(values.ids, systems, strict=True) if not system]
            message = Message("There is no system for {items} Name one, or remove the column.", items=some_of(lacking))
            findings.error("no-system", message)
        return values

    def inputs(self, reference: Values) -> TableInputs:
        return TableInputs.model_construct(ids=reference.ids, targets=reference.targets)

    def reference_answers(self, reference: Values) -> Iterator[LabelAnswer]:
        """Each distinct number is a class, which a copy may write with more zeros."""
        for name, column in zip(reference.targets, reference.array.T, strict=True):
            numbers, labels = (each.tolist() for each in np.unique(column, return_inverse=True))
            spellings = {
                text: label
                for label, number in enumerate(numbers)
                for text in (repr(number), *(f"{number:.{decimals}f}" for decimals in _DECIMALS))
                if float(text) == number
            }
            codes = {name: spellings}
            yield from (LabelAnswer((item,), label, codes) for item, label in zip(reference.ids, labels, strict=True))

    def giveaway(self, reference: Values) -> str | None:
        """A system counts once. Its recordings are rated alike, which is no further evidence about its ids."""
        systems = reference.groups.get(SYSTEM, reference.ids)
        rows = list({system: row for row, system in enumerate(systems)}.values())
        ids, columns = [reference.ids[row] for row in rows], reference.array[rows].T
        clues = (how_ids_tell_classes(ids, side) for each in columns for side in _halves(each))
        return with_advice(next(filter(None, clues), None))

    def example(self, inputs: TableInputs) -> Example:
        names = inputs.targets if len(inputs.targets) > 1 else ["prediction"]
        rows = [
            {"id": item} | {name: f"{1 + (place * 37 + shift * 11) % 41 / 10:.1f}" for shift, name in enumerate(names)}
            for place, item in enumerate(sorted(inputs.ids))
        ]
        return example_table("predictions", rows)

    def check(
        self, files: Sequence[File], inputs: TableInputs, options: RegressionOptions, findings: Findings
    ) -> ByItem:
        numbers, missing = read_submission(files, inputs.ids, _NUMBERS, inputs.targets, self.item_noun, findings)
        fix = Message("No number can stand in for a missing one, so add a row for each.")
        report_missing(missing, self.item_noun, fix, findings, severity="error")
        if len(numbers) > 1 and (numbers == numbers[0]).all(axis=0).any():
            message = Message("All predictions of a target are equal, so they have no correlation.")
            findings.warning("constant-predictions", message)
        return ByItem(inputs.ids, numbers)

    def score(
        self, reference: Values, answers: Mapping[str, Any], options: RegressionOptions, hooks: Hooks
    ) -> pd.DataFrame:
        """Each target of a recording has a row."""
        count, width = reference.array.shape
        # With no answers, the table only shows which metrics the reference allows, so its own numbers serve.
        predicted = reference.array if not answers else in_order(answers, reference.ids, width)
        columns: dict[str, Any] = {"value": reference.array.T.ravel(), "prediction": predicted.T.ravel()}
        if width > 1:
            columns[TARGET] = pd.Categorical(reference.targets).repeat(count)
        if SYSTEM in reference.groups:
            columns[SYSTEM] = pd.Categorical(reference.groups[SYSTEM] * width)
        return statistics_of(reference.ids * width, columns)

    def report(self, statistics: pd.DataFrame, options: RegressionOptions) -> Report:
        return numbers_report(statistics)

    def item_losses(self, statistics: pd.DataFrame, metric: Metric) -> Floats:
        return np.abs(np.subtract(*sides_of(statistics)))

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        """Errors are counted in steps of a tenth of the target's spread, so that rounding a copy does not hide it."""
        values, predictions = sides_of(statistics)
        spread = statistics.groupby(TARGET)["value"].transform("std") if TARGET in statistics else values.std()
        steps = np.round(10 * (predictions - values) / np.asarray(spread))
        return measured_marks(predictions, np.where(steps == 0, np.nan, steps))

    def item_facts(self, row: Mapping[str, Any]) -> dict[str, object]:
        numbers = {Message("True value"): row["value"], Message("Prediction"): row["prediction"]}
        return {self.slice_name(TARGET): row.get(TARGET)} | numbers


def _halves(numbers: Floats) -> list[Any]:
    """Many numbers may equal the median, so they go to either half in turn."""
    return [numbers > np.median(numbers), numbers >= np.median(numbers)]
