"""The s2st task."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import pandas as pd

from speechboard_scoring.answers import TextAnswer
from speechboard_scoring.audio.encoding import playable
from speechboard_scoring.audio.outlines import clip_marks
from speechboard_scoring.files import File
from speechboard_scoring.files.budget import Limits
from speechboard_scoring.formats.examples import Example
from speechboard_scoring.formats.group_columns import GroupColumns
from speechboard_scoring.hooks import Hooks, Part
from speechboard_scoring.inference.served.listing import served_name
from speechboard_scoring.messages import Message, counted
from speechboard_scoring.messages.findings import Finding, Findings
from speechboard_scoring.messages.phrases import first_examples
from speechboard_scoring.reporting import Report, Stimulus, StoredDetails, histogram
from speechboard_scoring.statistics.groups import Groups, by_id_prefix
from speechboard_scoring.statistics.marks import Marks, text_marks
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.system.libraries import installed_versions
from speechboard_scoring.task import Task
from speechboard_scoring.tasks.s2st import pins, provenance, steb_fields, trials
from speechboard_scoring.tasks.s2st.example import example_submission
from speechboard_scoring.tasks.s2st.metrics import ASR_BLEU, all_metrics
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.parts import run_part, split_into_parts
from speechboard_scoring.tasks.s2st.preset import STEB
from speechboard_scoring.tasks.s2st.reference import Reference, S2stInputs, read_reference
from speechboard_scoring.tasks.s2st.statistics import rows_of, statistics
from speechboard_scoring.tasks.s2st.submission import Answer, read_answers, upload_limits


class S2st(Task[S2stOptions, Reference, S2stInputs, Answer]):
    name = "s2st"
    title = Message("Speech-to-speech translation")
    version = 2
    file_help = Message(
        "A zip of your clips (WAV, FLAC, OGG or MP3) and a JSON Lines file with a row for each utterance: its "
        "`id`, your translation as `hyp_text`, and your clip as `hyp_wav_path`. "
        "Clips named `<id>.wav` may also come alone."
    )
    options_type = S2stOptions
    presets = {"steb": STEB}
    inputs_type = S2stInputs
    ranking_metric = ASR_BLEU.key
    group_noun = item_noun = Message("utterance")
    details_are_audio = True

    def metrics(self, options: S2stOptions) -> Sequence[Metric]:
        return all_metrics(options)

    def read_reference(self, files: Sequence[File], options: S2stOptions, findings: Findings) -> Reference:
        return read_reference(files, options, findings)

    def inputs(self, reference: Reference) -> S2stInputs:
        return reference.inputs

    def item_ids(self, inputs: S2stInputs) -> Iterable[str]:
        return inputs.sources

    def reference_answers(self, reference: Reference) -> Iterable[TextAnswer]:
        return (TextAnswer(each.id, each.translation) for each in reference.utterances if each.translation)

    def upload_limits(self, inputs: S2stInputs) -> Limits:
        return upload_limits(inputs)

    def example(self, inputs: S2stInputs) -> Example:
        return example_submission(inputs)

    def check(
        self, files: Sequence[File], inputs: S2stInputs, options: S2stOptions, findings: Findings
    ) -> Mapping[str, Answer]:
        return read_answers(files, inputs, findings)

    def score(
        self, reference: Reference, answers: Mapping[str, Answer], options: S2stOptions, hooks: Hooks
    ) -> pd.DataFrame:
        return statistics(reference, answers, options, hooks)

    def group_columns(self, reference: Reference) -> GroupColumns:
        return reference.group_columns

    def own_groups(self, statistics: pd.DataFrame) -> Groups:
        return by_id_prefix(statistics["item"].tolist(), self.item_noun)

    def score_findings(self, statistics: pd.DataFrame) -> list[Finding]:
        findings = []
        if untranslated := _marked(statistics, "untranslated"):
            message = counted(
                "{count} of {total:,} clips is not in the target language: {examples} "
                "Such a clip gets the worst value of every audio metric. Send the translated speech.",
                "{count} of {total:,} clips are not in the target language: {examples} "
                "Such a clip gets the worst value of every audio metric. Send the translated speech.",
                len(untranslated),
                total=len(statistics),
                examples=first_examples(untranslated),
            )
            findings.append(Finding("warning", message, code="untranslated-clip"))
        if refused := _marked(statistics, "refused"):
            message = Message(
                "A model's server refuses {count:,} of the clips, though it takes other speech of their length: "
                "{examples} Such a clip gets the worst value of that model's metrics.",
                count=len(refused),
                examples=first_examples(refused),
            )
            findings.append(Finding("warning", message, code="refused-clip"))
        return findings

    def parts(
        self, reference: Reference, answers: Mapping[str, Answer], options: S2stOptions, seconds: float
    ) -> Iterable[Part]:
        rows = rows_of(reference, answers)
        return split_into_parts(reference.utterances, rows, reference.languages, reference.resolve(options), seconds)

    def run_part(self, part: Part, options: S2stOptions, hooks: Hooks) -> None:
        run_part(part, options, hooks)

    def library_versions(self, options: S2stOptions) -> dict[str, str]:
        own = installed_versions("av", "opencc", "sacrebleu", "soundfile", "soxr", "zhon")
        return super().library_versions(options) | own | provenance.library_versions(options)

    def warm_up(self) -> None:
        for module in ("av", "langcodes", "opencc", "sacrebleu", "soundfile", "zhon.hanzi"):
            import_module(module)

    def queue(self, options: S2stOptions) -> str:
        return "gpu" if options.models else "score"

    def model_pins(self, options: S2stOptions) -> Mapping[str, Callable[[], str]]:
        return pins.model_pins(options)

    def seconds_an_item(self, inputs: S2stInputs, options: S2stOptions) -> float:
        return trials.seconds_an_item(inputs, options)

    def model_trials(self, inputs: S2stInputs, options: S2stOptions) -> Mapping[str, Callable[[], object]]:
        return {role: partial(trials.try_model, role, inputs.target_language, options) for role in options.models}

    def caveats(self, options: S2stOptions) -> list[str]:
        return provenance.gaps_to_the_paper(options) if options.preset else []

    def preset_values(self, given: Mapping[str, object]) -> Mapping[str, object]:
        """A model that the given options leave without a use is left out."""
        values = dict(super().preset_values(given))
        filled = {**values, **given}
        if filled.get("split") == "event" or not filled.get("llm"):
            values.pop("captioner", None)
        if not (filled.get("asr") and filled.get("events")):
            values.pop("aligner", None)
        return values

    def migrate_options(self, values: dict[str, Any], version: int) -> dict[str, Any]:
        had_whisper = version < 2 and values.get("asr") and values.get("asr_backend") != "server"
        return {"precision": "float32"} | values if had_whisper else values

    def served_models(self, options: S2stOptions) -> dict[str, str]:
        return {role: served_name(name) for role, name in options.served_models.items()}

    def item_records(self, statistics: pd.DataFrame, options: S2stOptions) -> list[dict[str, Any]]:
        return steb_fields.item_records(statistics)

    def summary_record(self, statistics: pd.DataFrame, options: S2stOptions) -> dict[str, Any]:
        return steb_fields.summary_record(statistics, self.averaged_metrics(options))

    def signature_parts(self, options: S2stOptions) -> dict[str, object]:
        return {
            "source_language": options.source_language or "auto",
            "target_language": options.target_language or "auto",
            "split": options.split,
            "slc_thresholds": ",".join(map(str, options.slc_thresholds)),
            **provenance.signature_parts(options),
        }

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        if details and not statistics["text"].fillna("").any():
            return clip_marks(details.of_answers)
        return text_marks(statistics["text"].fillna(""), statistics["reference_text"].fillna(""))

    def item_facts(self, row: Mapping[str, Any]) -> dict[str, object]:
        return {
            Message("Source text"): row.get("source_text"),
            Message("Reference translation"): row.get("reference_text"),
            Message("Translation"): row.get("text"),
            Message("What the recognizer heard"): row.get("asr_text"),
            Message("Duration ratio"): row.get("duration_ratio"),
        }

    def stimulus(self, row: Mapping[str, Any]) -> Stimulus:
        context = {"source_text": row["source_text"], "reference_text": row["reference_text"]}
        return Stimulus(row["seconds"] is not None, context=context)

    def report(self, statistics: pd.DataFrame, options: S2stOptions) -> Report:
        ratios = histogram(statistics["duration_ratio"].to_numpy(float), 0, 2, bins=20)
        return Report(statistics, data={"ratios": ratios, "without_clip": int(statistics["seconds"].isna().sum())})

    def reference_details(self, reference: Reference) -> Iterable[bytes]:
        return playable(utterance.clip for utterance in reference.utterances)

    def answer_details(self, reference: Reference, answers: Mapping[str, Answer]) -> Iterable[bytes]:
        return playable(answers[each.id].clip if each.id in answers else None for each in reference.utterances)


def _marked(statistics: pd.DataFrame, column: str) -> list[str]:
    return statistics["item"][statistics[column] == 1].tolist() if column in statistics else []
