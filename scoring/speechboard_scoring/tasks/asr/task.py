"""The asr task."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from pydantic import BaseModel, Field
from rapidfuzz.distance import Levenshtein

from speechboard_scoring.answers import TextAnswer
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import Size, size_of, text_limits
from speechboard_scoring.files.budget import Limits
from speechboard_scoring.formats.examples import Example, example_table
from speechboard_scoring.formats.group_columns import GroupColumns
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.measures.edit_distance.edits import Edits
from speechboard_scoring.measures.edit_distance.plain import word_edits
from speechboard_scoring.measures.normalizers.rules import Rule, normalizer_versions
from speechboard_scoring.measures.normalizers.style import Style, style_of
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.options import Options
from speechboard_scoring.reporting import Report, kept_of
from speechboard_scoring.statistics.giveaways import how_ids_spell_texts
from speechboard_scoring.statistics.groups import Groups, by_id_prefix
from speechboard_scoring.statistics.metrics import Metric, ratio
from speechboard_scoring.system.libraries import installed_versions
from speechboard_scoring.task import Task
from speechboard_scoring.tasks.asr.reading import Reference, Texts, read_reference, read_submission
from speechboard_scoring.tasks.asr.report import utterance_report, utterances_report

METRICS = (
    Metric(
        "wer", "WER", Message("Word errors per reference word."), ratio("word_errors", "words"), "lower", percent=True
    ),
    Metric(
        "cer",
        "CER",
        Message("Character errors per reference character, with white space removed."),
        ratio("character_errors", "characters"),
        "lower",
        percent=True,
    ),
)
_COLUMNS = ["words", "word_errors", *Edits._fields, "characters", "character_errors", "reference", "hypothesis"]


class AsrOptions(Options):
    normalize: Rule = Field(
        "none", description=Message("A rule that rewrites the reference and the submission before they are compared.")
    )


class AsrInputs(BaseModel):
    utterances: list[str]
    style: Style
    size: Size = Size()


class Asr(Task[AsrOptions, Reference, AsrInputs, str]):
    name = "asr"
    title = Message("Speech recognition")
    version = 1
    file_help = Message(
        "A text file with a line for each utterance: its id, and then its words. "
        "A `.trn` file, or a table or JSON Lines with `id` and `prediction`, also works."
    )
    options_type = AsrOptions
    inputs_type = AsrInputs
    ranking_metric = "wer"
    signed_options = ("normalize",)
    group_noun = item_noun = Message("utterance")

    def metrics(self, options: AsrOptions) -> Sequence[Metric]:
        return METRICS

    def read_reference(self, files: Sequence[File], options: AsrOptions, findings: Findings) -> Reference:
        return read_reference(files, options.normalize, findings)

    def inputs(self, reference: Reference) -> AsrInputs:
        texts = list(reference.texts.values())
        return AsrInputs(utterances=list(reference.texts), style=style_of(texts), size=size_of(texts))

    def item_ids(self, inputs: AsrInputs) -> Iterable[str]:
        return inputs.utterances

    def reference_answers(self, reference: Reference) -> Iterable[TextAnswer]:
        return (TextAnswer(item, text) for item, text in reference.texts.items())

    def upload_limits(self, inputs: AsrInputs) -> Limits:
        return text_limits(len(inputs.utterances), inputs.size)

    def example(self, inputs: AsrInputs) -> Example:
        words = "YOUR WORDS" if inputs.style.case == "upper" else "your words"
        if all(item.split() == [item] and item[0] not in "[{" for item in inputs.utterances):
            return Example("example.txt", "".join(f"{item} {words}\n" for item in inputs.utterances).encode())
        return example_table("example", [{"id": item, "prediction": words} for item in inputs.utterances])

    def check(self, files: Sequence[File], inputs: AsrInputs, options: AsrOptions, findings: Findings) -> Texts:
        return read_submission(files, inputs.utterances, inputs.style, options.normalize, findings)

    def score(
        self, reference: Reference, answers: Mapping[str, str], options: AsrOptions, hooks: Hooks
    ) -> pd.DataFrame:
        texts = reference.texts
        table = pd.DataFrame([_row(text, answers.get(item, "")) for item, text in texts.items()], columns=_COLUMNS)
        return pd.DataFrame({"item": list(texts), "group": list(texts)}).join(table)

    def group_columns(self, reference: Reference) -> GroupColumns:
        return reference.group_columns

    def own_groups(self, statistics: pd.DataFrame) -> Groups:
        return by_id_prefix(statistics["item"].tolist(), self.item_noun)

    def giveaway(self, reference: Reference) -> str | None:
        how = how_ids_spell_texts(list(reference.texts), list(reference.texts.values()))
        return how and sentences(how, Message("Give the recordings random ids."))

    def report(self, statistics: pd.DataFrame, options: AsrOptions) -> Report:
        report = utterances_report(statistics, style_of(statistics["reference"].tolist()).is_unsplit)
        return Report(report.rows, data={**report.data, "rule": options.normalize})

    def item_report(
        self, row: Mapping[str, Any], reference: bytes, answer: bytes, options: AsrOptions
    ) -> dict[str, Any]:
        return utterance_report(row, style_of([row["reference"]]).is_unsplit) | {"rule": options.normalize}

    def library_versions(self, options: AsrOptions) -> dict[str, str]:
        own = installed_versions("rapidfuzz") | normalizer_versions(options.normalize)
        return super().library_versions(options) | own


def _row(reference: str, hypothesis: str) -> tuple[object, ...]:
    words, characters = reference.split(), reference.replace(" ", "")
    edits = word_edits(words, hypothesis.split())
    character_errors = Levenshtein.distance(characters, hypothesis.replace(" ", ""))
    return len(words), sum(edits), *edits, len(characters), character_errors, reference, kept_of(hypothesis, reference)
