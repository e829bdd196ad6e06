"""The enhancement task."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module

import pandas as pd

from speechboard_scoring.answers import ClipAnswer, ReferenceAnswer, TextAnswer
from speechboard_scoring.audio.clips import load_at_own_rate
from speechboard_scoring.audio.encoding import beep_flac
from speechboard_scoring.audio.recordings import audio_limits
from speechboard_scoring.families.clips.metrics import DNSMOS, error_rates, speaker_similarity
from speechboard_scoring.families.clips.model_columns import Pair
from speechboard_scoring.families.clips.reading import Answer, Reference
from speechboard_scoring.families.clips.task import ClipTask, pairs_of
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import reading_limits
from speechboard_scoring.files.budget import Limits
from speechboard_scoring.formats.examples import Example, example_zip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.measures import signals
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.reporting import StoredDetails
from speechboard_scoring.statistics.marks import Marks, measured_marks
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.system.libraries import installed_versions
from speechboard_scoring.system.parallel import forked_map
from speechboard_scoring.tasks.enhancement.options import EnhancementOptions
from speechboard_scoring.tasks.enhancement.reading import (
    EnhancementInputs,
    missing_pesq,
    read_reference,
    read_submission,
)

SIGNAL_METRICS = (
    Metric("si_sdr", "SI-SDR", Message("Mean scale-invariant signal-to-distortion ratio, in dB."), mean("si_sdr")),
    Metric(
        "sdr", "SDR", Message("Mean signal-to-distortion ratio of BSS Eval, in dB. It forgives a filter."), mean("sdr")
    ),
    Metric("estoi", "ESTOI", Message("Mean predicted intelligibility, from 0 to 1."), mean("estoi"), decimals=3),
    Metric("pesq", "PESQ", Message("Mean quality by PESQ, against the clean clip, from 1 to 4.6."), mean("pesq")),
)
WORST = {"si_sdr": -signals.MAX_DECIBELS, "sdr": -signals.MAX_DECIBELS, "estoi": 0.0, "pesq": signals.WORST_PESQ}
SECONDS_WORTH_FORKING = 60
CLIPS_AT_ONCE = 4

CleanSet = Reference[EnhancementInputs]


class Enhancement(ClipTask[EnhancementOptions, EnhancementInputs]):
    name = "enhancement"
    title = Message("Speech enhancement")
    version = 1
    file_help = Message(
        "A zip of your enhanced clips (WAV or FLAC). Each has the name, sample rate and length of its noisy clip."
    )
    options_type = EnhancementOptions
    inputs_type = EnhancementInputs
    ranking_metric = "si_sdr"
    keeps_loops = False

    def metrics(self, options: EnhancementOptions) -> Sequence[Metric]:
        similarity = speaker_similarity(Message("Mean cosine between the voices of a clip and of the clean one."))
        return [*SIGNAL_METRICS, DNSMOS, *error_rates(options), similarity]

    def read_reference(self, files: Sequence[File], options: EnhancementOptions, findings: Findings) -> CleanSet:
        return read_reference(files, options, findings)

    def item_ids(self, inputs: EnhancementInputs) -> Iterable[str]:
        return inputs.shapes

    def reference_answers(self, reference: CleanSet) -> Iterator[ReferenceAnswer]:
        for each in reference.utterances:
            yield from [ClipAnswer(each.id, each.clip.sha256)] if each.clip else []
            yield from [TextAnswer(each.id, each.text)] if each.text else []

    def upload_limits(self, inputs: EnhancementInputs) -> Limits:
        # The limit on samples allows for 48 kHz, so a clip of a higher rate counts as a longer one.
        seconds = sum(length / min(rate, 48_000) for rate, length in inputs.shapes.values())
        return {**reading_limits(len(inputs.shapes), 0), **audio_limits(seconds)}

    def example(self, inputs: EnhancementInputs) -> Example:
        return example_zip((f"{item}.flac", beep_flac(*shape)) for item, shape in inputs.shapes.items())

    def check(
        self, files: Sequence[File], inputs: EnhancementInputs, options: EnhancementOptions, findings: Findings
    ) -> Mapping[str, Answer]:
        return read_submission(files, inputs, findings)

    def score(
        self, reference: CleanSet, answers: Mapping[str, Answer], options: EnhancementOptions, hooks: Hooks
    ) -> pd.DataFrame:
        pairs, keys = pairs_of(reference, answers), [key for key in WORST if key != "pesq" or options.pesq]
        usable = [place for place, pair in enumerate(pairs) if pair.clip]
        rows: list[Mapping[str, float | None]] = [WORST] * len(pairs)
        is_long = len(usable) * reference.inputs.usual_seconds > SECONDS_WORTH_FORKING
        if is_long:
            self.warm_up()  # Each child would import the same.
        measuring = forked_map(lambda at: _measure(pairs[at], options), usable, CLIPS_AT_ONCE, in_parallel=is_long)
        with measuring as measured:
            for done, (place, row) in enumerate(zip(usable, measured, strict=True), 1):
                rows[place] = row
                hooks.progress(Message("Measuring clips"), done, len(usable))
        return self.table_of(reference, answers, options, hooks).join(pd.DataFrame(rows, columns=keys, dtype=float))

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        """All good clips are close to the clean one, so they are told apart by what is left of the noise."""
        ratios = statistics["si_sdr"].where(statistics["problem"].isna()).to_numpy(float)
        return measured_marks(ratios.round(3), ratios.round(1))

    def signature_parts(self, options: EnhancementOptions) -> dict[str, object]:
        return ({"pesq": True} if options.pesq else {}) | super().signature_parts(options)

    def missing_package(self, options: EnhancementOptions) -> str | None:
        return missing_pesq(options)

    def library_versions(self, options: EnhancementOptions) -> dict[str, str]:
        return super().library_versions(options) | installed_versions("pystoi", *(["pesq"] if options.pesq else []))

    def warm_up(self) -> None:
        super().warm_up()
        import_module("pystoi")


def _measure(pair: Pair, options: EnhancementOptions) -> dict[str, float | None]:
    assert pair.utterance.clip and pair.clip
    (wanted, rate), (given, _) = load_at_own_rate(pair.utterance.clip.path), load_at_own_rate(pair.clip.path)
    clean, enhanced = wanted.astype(float), given.astype(float)
    return {
        "si_sdr": signals.si_sdr(clean, enhanced),
        "sdr": signals.sdr(clean, enhanced),
        "estoi": signals.estoi(clean, enhanced, rate),
        "pesq": signals.pesq(clean, enhanced, rate) if options.pesq else None,
    }
