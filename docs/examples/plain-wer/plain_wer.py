"""Plain word error rate over Kaldi-style text: a line holds an utterance's id and then its words."""

from collections.abc import Mapping, Sequence

import pandas as pd
from pydantic import BaseModel, Field
from rapidfuzz.distance import Levenshtein

from speechboard_scoring.plugin import Example, File, Findings, Hooks, Items, Metric, Options, Task, ratio, read_lines

Transcripts = dict[str, list[str]]

WER = Metric("wer", "WER", "Word errors per reference word.", ratio("errors", "words"), better="lower", percent=True)


class WerOptions(Options):
    ignore_case: bool = Field(False, description="Compare words in lower case.")


class WerInputs(BaseModel):
    utterances: list[str]


class PlainWer(Task[WerOptions, Transcripts, WerInputs, list[str]]):
    name = "wer"
    title = "Speech recognition"
    version = 1
    file_help = "A text file with a line for each utterance: its id, a space, and the words."
    options_type = WerOptions
    inputs_type = WerInputs
    ranking_metric = "wer"

    def metrics(self, options: WerOptions) -> Sequence[Metric]:
        return [WER]

    def read_reference(self, files: Sequence[File], options: WerOptions, findings: Findings) -> Transcripts:
        return read(files, options, findings, known=None)

    def inputs(self, reference: Transcripts) -> WerInputs:
        return WerInputs(utterances=list(reference))

    def example(self, inputs: WerInputs) -> Example:
        return Example("text.txt", "".join(f"{name} your words\n" for name in inputs.utterances).encode())

    def check(self, files: Sequence[File], inputs: WerInputs, options: WerOptions, findings: Findings) -> Transcripts:
        return read(files, options, findings, known=inputs.utterances)

    def score(
        self, reference: Transcripts, answers: Mapping[str, list[str]], options: WerOptions, hooks: Hooks
    ) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "item": name,
                "group": name,
                "words": len(words),
                "errors": Levenshtein.distance(words, answers.get(name, [])),
            }
            for name, words in reference.items()
        )


def read(files: Sequence[File], options: WerOptions, findings: Findings, known: list[str] | None) -> Transcripts:
    items: Items[list[str]] = Items("utterance", findings, known)
    for file in files:
        for number, line in read_lines(file, findings):
            name, *words = line.split()
            items.add(name, [word.lower() if options.ignore_case else word for word in words], file.name, number)
    return items.finish("A missing utterance is all deletions.")
