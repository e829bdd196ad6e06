"""From clips to the columns that need a model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.families.clips.options import ClipOptions
from speechboard_scoring.families.clips.reading import Utterance
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference import listening
from speechboard_scoring.inference.local import quality
from speechboard_scoring.measures.edit_distance.plain import character_errors, word_edits
from speechboard_scoring.measures.normalizers.heard import normalize
from speechboard_scoring.reporting import truncated_hypothesis

Columns = dict[str, list[Any]]

WORST_DNSMOS, WORST_SIMILARITY = 1.0, 0.0
_COUNTS = ("words", "word_errors", "wer", "characters", "character_errors", "cer")


class Pair(NamedTuple):
    utterance: Utterance
    clip: Clip | None  # This is the system's, if it is usable.


class ModelResults(NamedTuple):
    """Each model's results, by the place of the pair. A model that the options do not name has none."""

    texts: dict[int, str]
    similarities: dict[int, float]
    qualities: dict[int, float]


def run_models(pairs: Sequence[Pair], options: ClipOptions, hooks: Hooks, keep_loops: bool) -> ModelResults:
    """What the models are asked about one clip never depends on the others, so a submission can be run in parts."""

    def as_heard(clip: Clip) -> Clip:
        return clip.levelled() if options.level == "equal" else clip

    clips = {place: as_heard(clip) for place, (_, clip) in enumerate(pairs) if clip}
    heard = ModelResults({}, {}, {})
    if options.asr:
        spoken: dict[str, dict[int, Clip]] = {}
        for place, clip in clips.items():
            if pairs[place].utterance.text:
                spoken.setdefault(pairs[place].utterance.language, {})[place] = clip
        for language, own in spoken.items():
            found = listening.recognizer(options).transcribe(list(own.values()), language, hooks, keep_loops=keep_loops)
            heard.texts.update((place, each.text if each else "") for place, each in zip(own, found, strict=True))
    if options.speaker:
        voices = {at: (as_heard(wanted), clip) for at, clip in clips.items() if (wanted := pairs[at].utterance.clip)}
        heard.similarities.update(_run(voices, lambda given: listening.compare_voices(given, options, hooks)))
    if options.dnsmos:
        heard.qualities.update(_run(clips, lambda given: quality.overall_quality(given, hooks)))
    return heard


def model_columns(pairs: Sequence[Pair], options: ClipOptions, hooks: Hooks, keep_loops: bool) -> Columns:
    """What the submission lacks costs the worst value. What the reference lacks is not scored, and is None."""
    heard, columns = run_models(pairs, options, hooks, keep_loops), Columns()
    utterances = dict(enumerate(pair.utterance for pair in pairs))
    if options.asr:
        texts = [heard.texts.get(place, "") for place in utterances]
        counts = [_count(each, text, options) for each, text in zip(utterances.values(), texts, strict=True)]
        columns |= {name: list(cells) for name, cells in zip(_COUNTS, zip(*counts, strict=True), strict=True)}
        columns["heard"] = [
            truncated_hypothesis(text, each.text or "") for each, text in zip(utterances.values(), texts, strict=True)
        ]
    if options.speaker:
        columns["speaker_similarity"] = [
            heard.similarities.get(place, WORST_SIMILARITY) if each.clip else None for place, each in utterances.items()
        ]
    if options.dnsmos:
        # The model's own scores can fall a little below its scale, and sending nothing must not beat them.
        columns["dnsmos"] = [max(heard.qualities.get(place, WORST_DNSMOS), WORST_DNSMOS) for place in utterances]
    return columns


def _run(wanted: Mapping[int, Any], stage: Callable[[list[Any]], Sequence[float]]) -> dict[int, float]:
    return dict(zip(wanted, stage(list(wanted.values())), strict=True)) if wanted else {}


def _count(utterance: Utterance, heard: str, options: ClipOptions) -> tuple[float | None, ...]:
    wanted, given = (normalize(each, options.normalize, utterance.language) for each in (utterance.text or "", heard))
    if not wanted:
        return 0, 0, None, 0, 0, None
    words, characters = len(wanted.split()), wanted.replace(" ", "")
    errors = sum(word_edits(wanted.split(), given.split()))
    wrong = character_errors(characters, given.replace(" ", ""), errors / words)
    return words, errors, errors / words, len(characters), wrong, wrong / len(characters)
