"""The tts task."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from speechboard_scoring.answers import ReferenceAnswer
from speechboard_scoring.audio.clips import RATE
from speechboard_scoring.audio.copies import holds_copy
from speechboard_scoring.audio.encoding import beep_flac
from speechboard_scoring.audio.outlines import clip_marks
from speechboard_scoring.audio.recordings import audio_limits
from speechboard_scoring.families.clips.metrics import DNSMOS, error_rates, speaker_similarity
from speechboard_scoring.families.clips.reading import Answer, Reference
from speechboard_scoring.families.clips.task import ClipTask, pairs_of
from speechboard_scoring.files import File
from speechboard_scoring.files.allowances import reading_limits
from speechboard_scoring.files.budget import Limits
from speechboard_scoring.formats.examples import Example, example_zip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.measures.languages import is_chinese, is_unspaced
from speechboard_scoring.messages import Message, counted
from speechboard_scoring.messages.findings import Finding, Findings
from speechboard_scoring.messages.phrases import first_examples
from speechboard_scoring.reporting import StoredDetails
from speechboard_scoring.statistics.marks import Marks
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.tasks.tts.options import PRESETS, TtsOptions
from speechboard_scoring.tasks.tts.reading import TtsInputs, read_reference, read_submission

# A challenge that listeners alone decide needs no model, and its board shows this until the ratings are in.
USABLE = Metric(
    "usable",
    Message("Usable clips"),
    Message("The share of the items whose clip is there, is not silent, and is no copy of the prompt."),
    mean("usable"),
    percent=True,
    decimals=1,
)
HOLDS_PROMPT = "holds-prompt"

Texts = Reference[TtsInputs]


class Tts(ClipTask[TtsOptions, TtsInputs]):
    name = "tts"
    title = Message("Speech synthesis")
    version = 1
    file_help = Message("A zip of your clips (WAV, FLAC, OGG or MP3), each named after its item, as in `<id>.wav`.")
    options_type = TtsOptions
    presets = PRESETS
    inputs_type = TtsInputs
    ranking_metric = "wer"
    reference_is_given = True
    keeps_loops = True  # Synthesizers loop too, and hard texts repeat their words on purpose.

    def ranking_metric_under(self, options: TtsOptions) -> str:
        return "cer" if is_unspaced(options.language) else "wer"

    def metrics(self, options: TtsOptions) -> Sequence[Metric]:
        similarity = speaker_similarity(Message("Mean cosine between the voices of a clip and of its prompt."))
        return [*error_rates(options), similarity, DNSMOS, USABLE]

    def read_reference(self, files: Sequence[File], options: TtsOptions, findings: Findings) -> Texts:
        return read_reference(files, options, findings)

    def item_ids(self, inputs: TtsInputs) -> Iterable[str]:
        return inputs.prompts

    def reference_answers(self, reference: Texts) -> Iterable[ReferenceAnswer]:
        return ()

    def upload_limits(self, inputs: TtsInputs) -> Limits:
        count = len(inputs.prompts)
        return {**reading_limits(count, 0), **audio_limits(count * inputs.usual_seconds)}

    def example(self, inputs: TtsInputs) -> Example:
        beep = beep_flac(RATE, RATE)
        return example_zip((f"{item}.flac", beep) for item in inputs.prompts)

    def check(
        self, files: Sequence[File], inputs: TtsInputs, options: TtsOptions, findings: Findings
    ) -> Mapping[str, Answer]:
        return read_submission(files, inputs, findings)

    def score(self, reference: Texts, answers: Mapping[str, Answer], options: TtsOptions, hooks: Hooks) -> pd.DataFrame:
        # The check knows too little of a prompt to find it in a clip of another length.
        copies = {
            each.id: Answer(None, HOLDS_PROMPT)
            for each, clip in pairs_of(reference, answers)
            if each.clip and clip and holds_copy(clip.samples(), each.clip.samples())
        }
        table = self.table_of(reference, {**answers, **copies}, options, hooks)
        return table.assign(usable=table["problem"].isna().astype(int))

    def item_marks(self, statistics: pd.DataFrame, metric: Metric, details: StoredDetails | None) -> Marks:
        return clip_marks(details.of_answers) if details else super().item_marks(statistics, metric, details)

    def score_findings(self, statistics: pd.DataFrame) -> list[Finding]:
        if not (copies := statistics["item"][statistics["problem"] == HOLDS_PROMPT].tolist()):
            return []
        message = counted(
            "{count} clip holds its prompt: {examples} "
            "Such a clip gets the worst value of every metric. Send the new speech alone.",
            "{count} clips hold their prompts: {examples} "
            "Such a clip gets the worst value of every metric. Send the new speech alone.",
            len(copies),
            examples=first_examples(copies),
        )
        return [Finding("warning", message, code="copied-clip")]

    def caveats(self, options: TtsOptions) -> list[str]:
        found = super().caveats(options)
        if not options.asr:
            found.append(Message("No recognizer is named, so there is no WER or CER. Set the option asr to get them."))
        if _lacks_paraformer(options):
            message = Message(
                "Seed-TTS-eval hears Chinese with Paraformer. {asr} stands in for it, so the figures are not its own.",
                asr=options.asr,
            )
            found.append(message)
        return found

    def signature_parts(self, options: TtsOptions) -> dict[str, object]:
        return super().signature_parts(options) | ({"in_place_of": "Paraformer"} if _lacks_paraformer(options) else {})


def _lacks_paraformer(options: TtsOptions) -> bool:
    return bool(
        options.preset and options.asr and is_chinese(options.language) and "paraformer" not in options.asr.lower()
    )
