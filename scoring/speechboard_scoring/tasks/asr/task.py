"""The asr task."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from speechboard_scoring.answers import TextAnswer
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import Size, size_of, text_limits
from speechboard_scoring.files.budget import Limits
from speechboard_scoring.formats.examples import Example, example_table
from speechboard_scoring.formats.group_columns import GroupColumns
from speechboard_scoring.formats.texts import with_first_length_limit
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.measures.edit_distance.compounds import compound_edits
from speechboard_scoring.measures.edit_distance.edits import Edits
from speechboard_scoring.measures.edit_distance.plain import character_errors, word_edits
from speechboard_scoring.measures.normalizers.rules import normalizer_versions
from speechboard_scoring.measures.normalizers.style import Style, style_of
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.reporting import Report, StoredDetails, truncated_hypothesis
from speechboard_scoring.statistics.giveaways import how_ids_spell_texts, with_advice
from speechboard_scoring.statistics.groups import Groups, by_id_prefix
from speechboard_scoring.statistics.marks import Marks, text_marks
from speechboard_scoring.statistics.metrics import Floats, Metric, ratio
from speechboard_scoring.system.libraries import installed_versions
from speechboard_scoring.system.parallel import forked_map
from speechboard_scoring.task import Task
from speechboard_scoring.tasks.asr.options import PRESETS, AsrOptions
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
CHARACTERS_WORTH_FORKING = 200_000
MAX_CHUNKS = 32  # Each chunk of utterances costs a round trip to a child.

_COUNTS = ["words", "word_errors", *Edits._fields, "characters", "character_errors"]


class AsrInputs(BaseModel):
    utterances: list[str]
    style: Style
    size: Size = Size()


class Asr(Task[AsrOptions, Reference, AsrInputs, str]):
    name = "asr"
    title = Message("Speech recognition")
    version = 2
    file_help = Message(
        "A text file with a line for each utterance: its id, and then its words. "
        "A `.trn` file, or a table or JSON Lines with `id` and `prediction`, also works."
    )
    options_type = AsrOptions
    presets = PRESETS
    inputs_type = AsrInputs
    ranking_metric = "wer"
    signed_options = ("normalize",)
    group_noun = item_noun = Message("utterance")

    def metrics(self, options: AsrOptions) -> Sequence[Metric]:
        return METRICS

    def signature_parts(self, options: AsrOptions) -> dict[str, object]:
        return {name: value for name, value in super().signature_parts(options).items() if name != "max_characters"}

    def migrate_options(self, values: dict[str, Any], version: int) -> dict[str, Any]:
        return with_first_length_limit(values, version)

    def read_reference(self, files: Sequence[File], options: AsrOptions, findings: Findings) -> Reference:
        return read_reference(files, options, findings)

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
        return read_submission(files, inputs.utterances, inputs.style, options, findings)

    def score(
        self, reference: Reference, answers: Mapping[str, str], options: AsrOptions, hooks: Hooks
    ) -> pd.DataFrame:
        ids, wanted = list(reference.texts), list(reference.texts.values())
        given = ["" if item in reference.skipped else answers.get(item, "") for item in ids]
        size = len(ids) // MAX_CHUNKS + 1

        def count_chunk(first: int) -> NDArray[np.int64]:
            return _counts(wanted[first : first + size], given[first : first + size], options.merge_compounds)

        is_large = sum(map(len, given)) > CHARACTERS_WORTH_FORKING
        with forked_map(count_chunk, range(0, len(ids), size), in_parallel=is_large) as chunks:
            counts = pd.DataFrame(np.concatenate(list(chunks)), columns=_COUNTS)
        table = pd.DataFrame({"item": ids, "group": ids}).join(counts)
        return table.assign(reference=wanted, hypothesis=list(map(truncated_hypothesis, given, wanted)))

    def group_columns(self, reference: Reference) -> GroupColumns:
        return reference.group_columns

    def own_groups(self, statistics: pd.DataFrame) -> Groups:
        return by_id_prefix(statistics["item"].tolist(), self.item_noun)

    def giveaway(self, reference: Reference) -> str | None:
        return with_advice(how_ids_spell_texts(list(reference.texts), list(reference.texts.values())))

    def report(self, statistics: pd.DataFrame, options: AsrOptions) -> Report:
        by_character = style_of(statistics["reference"].tolist()).is_unsplit
        report = utterances_report(statistics, by_character, options.merge_compounds)
        return Report(report.rows, data={**report.data, "rule": options.normalize})

    def item_losses(self, statistics: pd.DataFrame, metric: Metric) -> Floats:
        """Errors are counted, since by their rate the shortest utterances would always come first."""
        return statistics["character_errors" if metric.key == "cer" else "word_errors"].to_numpy(float)

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        return text_marks(statistics["hypothesis"], statistics["reference"])

    def item_report(
        self, row: Mapping[str, Any], reference: bytes, answer: bytes, options: AsrOptions
    ) -> dict[str, Any]:
        by_character = style_of([row["reference"]]).is_unsplit
        return utterance_report(row, by_character, options.merge_compounds) | {"rule": options.normalize}

    def library_versions(self, options: AsrOptions) -> dict[str, str]:
        own = installed_versions("rapidfuzz", *(["kaldialign"] if options.merge_compounds else []))
        return super().library_versions(options) | own | normalizer_versions(options.normalize)


def _counts(references: Sequence[str], hypotheses: Sequence[str], merge_compounds: bool) -> NDArray[np.int64]:
    rows, edits_of = [], compound_edits if merge_compounds else word_edits
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        words, characters = reference.split(), reference.replace(" ", "")
        edits = edits_of(words, hypothesis.split()) if hypothesis else Edits(0, len(words), 0)
        errors = sum(edits)
        wrong = character_errors(characters, hypothesis.replace(" ", ""), errors / (len(words) or 1))
        rows.append((len(words), errors, *edits, len(characters), wrong))
    return np.array(rows, np.int64)
