"""The slu task."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, Field

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import reading_limits
from speechboard_scoring.files.budget import Limits, Unit
from speechboard_scoring.formats.examples import Example, example_table
from speechboard_scoring.formats.group_columns import GroupColumns
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.options import Options, preset_option
from speechboard_scoring.reporting import Report, StoredDetails
from speechboard_scoring.statistics.giveaways import how_ids_tell_labels
from speechboard_scoring.statistics.marks import Marks, marks_of
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.task import Task
from speechboard_scoring.tasks.slu.reference import Question, Solution, read_solutions
from speechboard_scoring.tasks.slu.report import WORDING_COLUMNS, missed_report, wording
from speechboard_scoring.tasks.slu.screening import label_answers
from speechboard_scoring.tasks.slu.submission import Answer, Unread, read_answers

ACCURACY = Metric(
    "accuracy", Message("Accuracy"), Message("Right answers over all questions."), mean("correct"), percent=True
)

_OUTCOME_COLUMNS = ["item", "group", "type", "session", "correct", "choice"]


class SluOptions(Options):
    preset: Literal["mmar"] | None = preset_option()
    match: Literal["choice", "words"] = Field(
        "choice",
        description=Message(
            "With choice, an answer is a letter or an option's text. With words, it is any text that has the words "
            "of one option, and a letter is wrong."
        ),
    )


class SluInputs(BaseModel):
    questions: list[Question]


class Slu(Task[SluOptions, list[Solution], SluInputs, Answer]):
    name = "slu"
    title = Message("Spoken language understanding")
    version = 2
    file_help = Message(
        "A table (CSV, TSV or xlsx) or JSON Lines file with a row for each question: its `id`, and your "
        "`prediction` as a letter such as `B`."
    )
    options_type = SluOptions
    presets = {"mmar": {"match": "words", "average": "pooled"}}
    inputs_type = SluInputs
    ranking_metric = ACCURACY.key
    signed_options = ()
    group_noun = Message("session")
    item_noun = Message("question")
    slices = ("type", "session")

    def file_help_under(self, options: SluOptions) -> str:
        if options.match == "choice":
            return self.file_help
        return Message(
            "A table (CSV, TSV or xlsx) or JSON Lines file with a row for each question: its `id`, and your "
            "`prediction` as the text of an option. A letter alone is wrong."
        )

    def metrics(self, options: SluOptions) -> Sequence[Metric]:
        return [ACCURACY]

    def read_reference(self, files: Sequence[File], options: SluOptions, findings: Findings) -> list[Solution]:
        return read_solutions(files, options.match == "words", findings)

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
        rows = [{"id": each.id, "prediction": each.options[0] if each.by_words else "A"} for each in inputs.questions]
        return example_table("answers", rows)

    def check(
        self, files: Sequence[File], inputs: SluInputs, options: SluOptions, findings: Findings
    ) -> Mapping[str, Answer]:
        return read_answers(files, inputs.questions, findings)

    def score(
        self, reference: list[Solution], answers: Mapping[str, Answer], options: SluOptions, hooks: Hooks
    ) -> pd.DataFrame:
        rows = []
        for solution in reference:
            item, session = solution.question.id, solution.question.session
            answer = answers.get(item)
            choice = None if isinstance(answer, Unread) else answer
            is_right = choice is not None and solution.question.is_one_choice(choice, solution.answer)
            rows.append((item, session or item, solution.type, session, is_right, choice, *wording(solution, answer)))
        # The cells stay objects, since pandas' own text type would turn None into NaN.
        table = pd.DataFrame(rows, columns=[*_OUTCOME_COLUMNS, *WORDING_COLUMNS], dtype=object)
        return table.astype({"correct": int})

    def group_columns(self, reference: list[Solution]) -> GroupColumns:
        return {"speaker": {each.question.id: each.speaker for each in reference if each.speaker}}

    def giveaway(self, reference: list[Solution]) -> str | None:
        how = how_ids_tell_labels([each.question.id for each in reference], [each.answer for each in reference])
        return how and sentences(how, Message("Shuffle the questions, and then number them anew."))

    def item_records(self, statistics: pd.DataFrame, options: SluOptions) -> list[dict[str, Any]]:
        return super().item_records(statistics[_OUTCOME_COLUMNS], options)

    def report(self, statistics: pd.DataFrame, options: SluOptions) -> Report:
        return missed_report(statistics)

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        return marks_of(statistics["choice"], statistics["correct"] == 0)

    def item_facts(self, row: Mapping[str, Any]) -> dict[str, object]:
        given = " ".join(filter(None, [row["choice"], row["choice_text"]])) or row["unread"]
        right = " ".join(filter(None, [row["answer"], row["answer_text"]]))
        return {Message("Question"): row["question"], Message("Right answer"): right, Message("Answer"): given}
