"""All of the contract that is the same for enhancement and synthesis."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel

from speechboard_scoring.audio.encoding import playable_in_full
from speechboard_scoring.audio.sample import SAMPLE_SENTENCE, sample_clip
from speechboard_scoring.families.clips.model_columns import Columns, Pair, model_columns, run_models
from speechboard_scoring.families.clips.options import ClipOptions
from speechboard_scoring.families.clips.reading import MISSING, Answer, Reference, Utterance
from speechboard_scoring.formats.group_columns import GroupColumns
from speechboard_scoring.hooks import Hooks, Part
from speechboard_scoring.inference import listening, pace
from speechboard_scoring.inference.local import quality
from speechboard_scoring.inference.parts import pack_clip, split_by_duration, unpack_clip
from speechboard_scoring.inference.served.listing import served_name
from speechboard_scoring.messages import Message
from speechboard_scoring.reporting import Report, Stimulus
from speechboard_scoring.statistics.groups import Groups, by_id_prefix
from speechboard_scoring.system.libraries import installed_versions
from speechboard_scoring.task import Task

TRIAL_SECONDS = 1


class ClipInputs(BaseModel):
    languages: list[str]
    usual_seconds: float  # A clip is expected to be about this long.


OptionsT = TypeVar("OptionsT", bound=ClipOptions)
InputsT = TypeVar("InputsT", bound=ClipInputs)


class ClipTask(Task[OptionsT, Reference[InputsT], InputsT, Answer]):
    group_noun = item_noun = Message("clip")
    details_are_audio = True
    keeps_loops: bool  # Otherwise a transcript that repeats itself is taken for the recognizer's fault.

    def inputs(self, reference: Reference[InputsT]) -> InputsT:
        return reference.inputs

    def table_of(
        self, reference: Reference[InputsT], answers: Mapping[str, Answer], options: OptionsT, hooks: Hooks
    ) -> pd.DataFrame:
        """Returns the columns that describe the clips, and those of the models."""
        pairs, ids = pairs_of(reference, answers), [each.id for each in reference.utterances]
        columns: Columns = {
            "item": ids,
            "group": ids,
            "language": [each.language for each in reference.utterances],
            "text": [each.text for each in reference.utterances],
            "reference_seconds": [each.clip and each.clip.seconds for each in reference.utterances],
            "seconds": [pair.clip and pair.clip.seconds for pair in pairs],
            "problem": [answers[item].problem if item in answers else MISSING for item in ids],
        }
        columns |= model_columns(pairs, options, hooks, self.keeps_loops)
        # pandas' own type for text would turn None into NaN.
        texts = {"item", "group", "language", "text", "problem", "heard"}
        return pd.DataFrame(
            {name: pd.Series(columns[name], dtype=object if name in texts else float) for name in columns}
        )

    def group_columns(self, reference: Reference[InputsT]) -> GroupColumns:
        return reference.group_columns

    def own_groups(self, statistics: pd.DataFrame) -> Groups:
        return by_id_prefix(statistics["item"].tolist(), self.item_noun)

    def parts(
        self, reference: Reference[InputsT], answers: Mapping[str, Answer], options: OptionsT, seconds: float
    ) -> Iterator[Part]:
        usable = [pair for pair in pairs_of(reference, answers) if pair.clip]
        for pairs in split_by_duration(usable, lambda pair: pair.clip, seconds):
            files: dict[str, Path] = {}
            rows = [
                # Only the speaker's model hears the reference.
                [
                    vars(each) | {"clip": pack_clip(each.clip if options.speaker else None, files)},
                    pack_clip(clip, files),
                ]
                for each, clip in pairs
            ]
            yield Part(len(rows), rows, files)

    def run_part(self, part: Part, options: OptionsT, hooks: Hooks) -> None:
        pairs = [
            Pair(Utterance(**each | {"clip": unpack_clip(each["clip"], part.files)}), unpack_clip(clip, part.files))
            for each, clip in part.data
        ]
        run_models(pairs, options, hooks, self.keeps_loops)

    def queue(self, options: OptionsT) -> str:
        return "gpu" if options.models else "score"

    def model_pins(self, options: OptionsT) -> Mapping[str, Callable[[], str]]:
        return listening.model_pins(options)

    def model_trials(self, inputs: InputsT, options: OptionsT) -> Mapping[str, Callable[[], object]]:
        alone = {
            role: options.model_copy(update=dict.fromkeys(set(options.models) - {role})) for role in options.models
        }
        return {role: partial(_run_on_sample, inputs.languages, TRIAL_SECONDS, own) for role, own in alone.items()}

    def seconds_an_item(self, inputs: InputsT, options: OptionsT) -> float:
        """The sample is English, and is timed as such: forced to another language, a recognizer may loop on it."""
        return pace.seconds_an_item(lambda count: _run_on_sample(["en"] * count, inputs.usual_seconds, options))

    def served_models(self, options: OptionsT) -> dict[str, str]:
        return {"asr": served_name(options.asr)} if options.asr and options.asr_backend == "server" else {}

    def signature_parts(self, options: OptionsT) -> dict[str, object]:
        """An option of a model that is not used moves no score."""
        names = ["asr", "asr_backend", "language", "normalize", "error_rate"] if options.asr else []
        names += ["unset_sampling"] if self.served_models(options) else []
        names += ["speaker", "speaker_backend"] if options.speaker else []
        names += ["dnsmos"] if options.dnsmos else []
        names += ["level"] if options.models else []
        parts: dict[str, object] = {name: getattr(options, name) for name in names}
        return parts | ({"precision": options.signed_precision} if options.has_precision else {})

    def library_versions(self, options: OptionsT) -> dict[str, str]:
        packages = ["av", "soundfile", "soxr", "scipy"]
        packages += ["opencc", "rapidfuzz", "whisper-normalizer", "zhon"] if options.asr else []
        packages += [quality.PACKAGE, "onnxruntime"] if options.dnsmos else []
        return super().library_versions(options) | installed_versions(*packages) | listening.library_versions(options)

    def warm_up(self) -> None:
        for module in ("av", "langcodes", "scipy.signal", "soundfile", "soxr"):
            import_module(module)

    def item_facts(self, row: Mapping[str, Any]) -> dict[str, object]:
        figures = {metric.label: (metric, row.get(metric.key)) for metric in self.metrics(self.parse_options({}))}
        texts = {Message("Text"): row["text"], Message("What the recognizer heard"): row.get("heard")}
        return texts | {label: metric.format(value) for label, (metric, value) in figures.items() if value is not None}

    def stimulus(self, row: Mapping[str, Any]) -> Stimulus:
        return Stimulus(row["problem"] is None, context={"reference_text": row["text"]})

    def report(self, statistics: pd.DataFrame, options: OptionsT) -> Report:
        """The worst clips come first, and those that there is nothing to hear of come last."""
        metrics, usual = self.metrics(options), self.ranking_metric_under(options)
        computed = [each for each in metrics if each.of(statistics) is not None]
        metric = min(computed, key=lambda each: each.key != usual)
        has_none = statistics["problem"].notna().to_numpy()
        order = np.lexsort([-np.nan_to_num(self.item_losses(statistics, metric), nan=-np.inf), has_none])
        data = {"worst_by": metric, "without_clip": int(has_none.sum())}
        return Report(statistics.iloc[order], ["language"] if statistics["language"].nunique() > 1 else [], data)

    def reference_details(self, reference: Reference[InputsT]) -> Iterable[bytes]:
        return playable_in_full(each.clip for each in reference.utterances)

    def answer_details(self, reference: Reference[InputsT], answers: Mapping[str, Answer]) -> Iterable[bytes]:
        return playable_in_full(pair.clip for pair in pairs_of(reference, answers))


def pairs_of(reference: Reference[Any], answers: Mapping[str, Answer]) -> list[Pair]:
    return [Pair(each, answers[each.id].clip if each.id in answers else None) for each in reference.utterances]


def _run_on_sample(languages: Sequence[str], seconds: float, options: ClipOptions) -> None:
    with sample_clip(seconds) as clip:
        clips = [replace(clip, sha256=str(number)) for number in range(len(languages))]
        pairs = [
            Pair(Utterance("", SAMPLE_SENTENCE, language, each), each)
            for language, each in zip(languages, clips, strict=True)
        ]
        run_models(pairs, options, Hooks(), keep_loops=False)  # These hooks remember nothing, so the models really run.
