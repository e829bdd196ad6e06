"""The slu task."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from pydantic import BaseModel

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import reading_limits
from speechboard_scoring.files.budget import Limits, Unit
from speechboard_scoring.formats.examples import Example, example_table
from speechboard_scoring.formats.group_columns import GroupColumns
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.options import Options
from speechboard_scoring.reporting import Report
from speechboard_scoring.statistics.giveaways import how_ids_tell_labels
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.task import Task
from speechboard_scoring.tasks.slu.choices import same_choice
from speechboard_scoring.tasks.slu.reference import Question, Solution, read_solutions
from speechboard_scoring.tasks.slu.report import WORDING_COLUMNS, missed_report, wording
from speechboard_scoring.tasks.slu.screening import label_answers
from speechboard_scoring.tasks.slu.submission import Answer, Unread, read_answers

ACCURACY = Metric(
    "accuracy", Message("Accuracy"), Message("Right answers over all questions."), mean("correct"), percent=True
)

_OUTCOME_COLUMNS = ["item", "group", "type", "session", "correct", "choice"]


class SluInputs(BaseModel):
    questions: list[Question]


class Slu(Task[Options, list[Solution], SluInputs, Answer]):
    name = "slu"
    title = Message("Spoken language understanding")
    version = 2
    file_help = Message(
        "A table (CSV, TSV or xlsx) or JSON Lines file with a row for each question: its `id`, and your "
        "`prediction` as a letter such as `B`."
    )
    options_type = Options
    inputs_type = SluInputs
    ranking_metric = ACCURACY.key
    signed_options = ()
    group_noun = Message("session")
    item_noun = Message("question")
    slices = ("type", "session")

    def metrics(self, options: Options) -> Sequence[Metric]:
        return [ACCURACY]

    def read_reference(self, files: Sequence[File], options: Options, findings: Findings) -> list[Solution]:
        return read_solutions(files, findings)

    def inputs(self, reference: list[Solution]) -> SluInputs:
        return SluInputs(questions=[solution.question for solution in reference])

    def item_ids(self, inputs: SluInputs) -> Iterable[str]:
        return (question.id for question in inputs.questions)

    def reference_answers(self, reference: list[Solution]) -> Iterable[LabelAnswer]:
        return label_answers(reference)

    def upload_limits(self, inputs: SluInputs) -> Limits:
        questions = len(inputs.questions)
        # A reply may hold a model's thinking. That is passed over, unless it came to no answer.
        return {**reading_limits(questions, 16_000 * questions), Unit.CHARACTERS: 4_000_000 + 4000 * questions}

    def example(self, inputs: SluInputs) -> Example:
        return example_table("answers", [{"id": question.id, "prediction": "A"} for question in inputs.questions])

    def check(
        self, files: Sequence[File], inputs: SluInputs, options: Options, findings: Findings
    ) -> Mapping[str, Answer]:
        return read_answers(files, inputs.questions, findings)

    def score(
        self, reference: list[Solution], answers: Mapping[str, Answer], options: Options, hooks: Hooks
    ) -> pd.DataFrame:
        rows = []
        for solution in reference:
            item, session = solution.question.id, solution.question.session
            answer = answers.get(item)
            choice = None if isinstance(answer, Unread) else answer
            is_right = choice is not None and same_choice(choice, solution.answer, solution.question.options)
            rows.append((item, session or item, solution.type, session, is_right, choice, *wording(solution, answer)))
        # As objects, since pandas' own text type would turn None into NaN.
        table = pd.DataFrame(rows, columns=[*_OUTCOME_COLUMNS, *WORDING_COLUMNS], dtype=object)
        return table.astype({"correct": int})

    def group_columns(self, reference: list[Solution]) -> GroupColumns:
        return {"speaker": {each.question.id: each.speaker for each in reference if each.speaker}}

    def giveaway(self, reference: list[Solution]) -> str | None:
        how = how_ids_tell_labels([each.question.id for each in reference], [each.answer for each in reference])
        return how and sentences(how, Message("Shuffle the questions, and then number them anew."))

    def item_records(self, statistics: pd.DataFrame, options: Options) -> list[dict[str, Any]]:
        return super().item_records(statistics[_OUTCOME_COLUMNS], options)

    def report(self, statistics: pd.DataFrame, options: Options) -> Report:
        return missed_report(statistics)
