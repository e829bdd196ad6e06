"""The slu task."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from pydantic import BaseModel

from speechboard_scoring.examples import example_table
from speechboard_scoring.files import File
from speechboard_scoring.findings import Findings
from speechboard_scoring.metrics import Metric, mean
from speechboard_scoring.reporting import Report
from speechboard_scoring.slu.reference import Question, Solution, read_solutions
from speechboard_scoring.slu.report import WORDING_COLUMNS, missed_report, wording
from speechboard_scoring.slu.submission import read_answers
from speechboard_scoring.task import Example, Hooks, Options, Task

ACCURACY = Metric("accuracy", "Accuracy", "Right answers over all questions.", mean("correct"), percent=True)

_OUTCOME_COLUMNS = ["item", "group", "type", "session", "correct", "choice"]


class SluInputs(BaseModel):
    questions: list[Question]


class Slu(Task[Options, list[Solution], SluInputs, str | None]):
    name = "slu"
    title = "Spoken language understanding"
    version = 1
    file_help = (
        "A table (CSV, TSV or xlsx) or JSON Lines file with a row for each question: "
        "its `id`, and your `prediction` as a letter such as `B`."
    )
    options_type = Options
    inputs_type = SluInputs
    ranking_metric = ACCURACY.key
    signed_options = ()
    slices = ("type", "session")

    def metrics(self, options: Options) -> Sequence[Metric]:
        return [ACCURACY]

    def read_reference(self, files: Sequence[File], options: Options, findings: Findings) -> list[Solution]:
        return read_solutions(files, findings)

    def inputs(self, reference: list[Solution]) -> SluInputs:
        return SluInputs(questions=[solution.question for solution in reference])

    def item_ids(self, inputs: SluInputs) -> Iterable[str]:
        return (question.id for question in inputs.questions)

    def example(self, inputs: SluInputs) -> Example:
        return example_table("answers", [{"id": question.id, "prediction": "A"} for question in inputs.questions])

    def check(
        self, files: Sequence[File], inputs: SluInputs, options: Options, findings: Findings
    ) -> Mapping[str, str | None]:
        return read_answers(files, inputs.questions, findings)

    def score(
        self, reference: list[Solution], answers: Mapping[str, str | None], options: Options, hooks: Hooks
    ) -> pd.DataFrame:
        rows = []
        for solution in reference:
            item, session = solution.question.id, solution.question.session
            choice = answers.get(item)
            outcome = item, session or item, solution.type, session, choice == solution.answer, choice
            rows.append((*outcome, *wording(solution, choice)))
        # As objects, since pandas' own text type would turn None into NaN.
        table = pd.DataFrame(rows, columns=[*_OUTCOME_COLUMNS, *WORDING_COLUMNS], dtype=object)
        return table.astype({"correct": int})

    def item_records(self, statistics: pd.DataFrame, options: Options) -> list[dict[str, Any]]:
        return super().item_records(statistics[_OUTCOME_COLUMNS], options)

    def report(self, statistics: pd.DataFrame, options: Options) -> Report:
        return missed_report(statistics)
