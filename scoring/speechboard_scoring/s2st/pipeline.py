"""From clips and texts to the columns that need a model."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from speechboard_scoring.files.audio import Clip
from speechboard_scoring.inference.isolated import comet
from speechboard_scoring.inference.local import events, speaker, whisper
from speechboard_scoring.inference.served import speech
from speechboard_scoring.inference.words import Transcript, evenly_timed, with_tags
from speechboard_scoring.libraries import installed_versions
from speechboard_scoring.measures.normalizers.steb import event_tags, normalize
from speechboard_scoring.s2st import judges
from speechboard_scoring.s2st.options import S2stOptions
from speechboard_scoring.s2st.prompting import prompt, prompts_hash
from speechboard_scoring.s2st.utterances import Hypothesis, Utterance
from speechboard_scoring.task import Hooks

Columns = dict[str, list[Any]]

WORST_VERDICT = 1.0
# The metric, the option that names its model, and whether it sees the reference translation.
COMET_METRICS = (
    ("comet", "comet", True),
    ("comet_qe", "comet_qe", False),
    ("xcomet", "xcomet", True),
    ("xcomet_qe", "xcomet", False),
)


def model_columns(
    utterances: Sequence[Utterance], hypotheses: Sequence[Hypothesis], options: S2stOptions, hooks: Hooks
) -> Columns:
    """A column for each model metric that can be computed, and columns of what the models heard.

    A cell is None where the reference lacks a field that the metric needs. Stored statistics have these
    columns, so their names cannot change.
    """
    clips = [hypothesis.clip for _, hypothesis in zip(utterances, hypotheses, strict=True)]
    tagged = [utterance.text_with_events for utterance in utterances]
    detector = options.events if _any_given(tagged) else None
    columns: Columns = {}
    transcripts = None
    if options.asr:
        transcripts = _where_given(clips, lambda given: transcribe(given, bool(detector), options, hooks))
        columns["asr_text"] = [transcript.text if transcript else "" for transcript in transcripts]
        columns |= _comet_columns("asr_", utterances, columns["asr_text"], options, hooks)
    if all(hypothesis.text is not None for hypothesis in hypotheses):
        columns |= _comet_columns("", utterances, [each.text or "" for each in hypotheses], options, hooks)
    if options.captioner and options.llm:
        columns |= _expression_columns(utterances, clips, options, hooks)
    if detector:
        found = _where_given(clips, lambda given: events.detect(given, detector, hooks))
        columns["event_f1"] = [_event_f1(*pair) for pair in zip(tagged, found, strict=True)]
        if transcripts is not None:
            tagged_transcripts = [
                with_tags(transcript.words, sounds) if transcript else None
                for transcript, sounds in zip(transcripts, found, strict=True)
            ]
            columns["heard_with_events"] = tagged_transcripts
            if options.split == "event" and options.llm:
                columns |= _judged_columns("nv", tagged, tagged_transcripts, options, hooks)
    if (embedder := options.speaker) and any(utterance.clip for utterance in utterances):
        sources = [utterance.clip for utterance in utterances]
        cosines = _where_given(_pairs(sources, clips), lambda given: speaker.similarities(given, embedder, hooks))
        columns["speaker_similarity"] = _with_worst(sources, cosines, 0.0)
    return columns


def signature_parts(options: S2stOptions) -> dict[str, object]:
    """Every model, back end and prompt that can move a score."""
    parts: dict[str, object] = dict(options.models)
    if options.asr:
        parts["asr_backend"] = options.asr_backend
    if options.events:
        parts["events_backend"] = "sliding-window classifier (not STEB's)"
        if options.asr:
            parts["word_times"] = "aligned" if options.asr_backend == "whisper" else "evenly spread"
    if options.speaker:
        parts["speaker_backend"] = "x-vector (not STEB's)"
    if prompts := prompts_hash(options):
        parts["prompts"] = prompts
    return parts


def library_versions(options: S2stOptions) -> dict[str, str]:
    """Of the models that run on this machine. A server does not say what it runs on."""
    versions: dict[str, str] = {}
    if options.events or options.speaker or (options.asr and options.asr_backend == "whisper"):
        versions |= installed_versions("torch", "transformers")
    if options.comet or options.comet_qe or options.xcomet:
        versions |= comet.library_versions()
    return versions


def transcribe(clips: Sequence[Clip], timed: bool, options: S2stOptions, hooks: Hooks) -> list[Transcript]:
    assert options.asr and options.target_language
    if options.asr_backend == "whisper":
        return whisper.transcribe(clips, options.target_language, options.asr, hooks, timed=timed)
    texts = speech.transcribe(clips, options.target_language, options.asr, hooks)
    return [evenly_timed(text, clip.seconds) for text, clip in zip(texts, clips, strict=True)]


def _comet_columns(
    prefix: str, utterances: Sequence[Utterance], texts: Sequence[str], options: S2stOptions, hooks: Hooks
) -> Columns:
    def plain(text: str | None, language: str | None) -> str | None:
        return None if text is None else normalize(text, language or "", for_bleu=False)

    def column(name: str, model: str, with_reference: bool) -> list[float | None]:
        known = []
        for utterance in utterances:
            fields = {"src": plain(utterance.text, options.source_language)}
            if with_reference:
                fields["ref"] = plain(utterance.translation, options.target_language)
            known.append(None if None in fields.values() else fields)
        translations = [plain(text, options.target_language) or None for text in texts]
        samples = [pair and {**pair[0], "mt": pair[1]} for pair in _pairs(known, translations)]
        return _with_worst(known, _where_given(samples, lambda given: comet.score(given, model, name, hooks)), 0.0)

    columns = {
        prefix + metric: column(prefix + metric, options.models[role], with_reference)
        for metric, role, with_reference in COMET_METRICS
        if role in options.models
    }
    return {name: cells for name, cells in columns.items() if _any_given(cells)}


def _expression_columns(
    utterances: Sequence[Utterance], clips: Sequence[Clip | None], options: S2stOptions, hooks: Hooks
) -> Columns:
    described = {kind: [getattr(utterance, kind) for utterance in utterances] for kind in ("emotion", "style")}
    described = {kind: references for kind, references in described.items() if _any_given(references)}
    if not described:
        return {}
    captioner, caption_prompt = options.models["captioner"], prompt("caption", options)
    captions = _where_given(clips, lambda given: speech.caption(given, captioner, caption_prompt, hooks))
    summaries = _where_given(captions, lambda given: judges.summarize(given, options, hooks))
    columns = {"heard_caption": captions}
    for kind, references in described.items():
        hypotheses = [getattr(summary, kind) if summary else None for summary in summaries]
        columns[f"heard_{kind}"] = hypotheses
        columns |= _judged_columns(kind, references, hypotheses, options, hooks)
    return columns


def _judged_columns(
    kind: Any, references: Sequence[str | None], hypotheses: Sequence[str | None], options: S2stOptions, hooks: Hooks
) -> Columns:
    verdicts = _where_given(_pairs(references, hypotheses), lambda given: judges.judge(kind, given, options, hooks))
    return {
        kind: _with_worst(references, [verdict and verdict.score for verdict in verdicts], WORST_VERDICT),
        f"{kind}_reason": [verdict and verdict.reason for verdict in verdicts],
    }


def _event_f1(reference: str | None, found: Sequence[events.Event] | None) -> float | None:
    if reference is None:
        return None
    if found is None:
        return 0.0
    reference_tags = Counter(event_tags(reference))
    hypothesis_tags = Counter(event_tags(" ".join(event.tag for event in found)))
    total = reference_tags.total() + hypothesis_tags.total()
    return 2 * (reference_tags & hypothesis_tags).total() / total if total else 1.0


def _where_given(items: Sequence[Any], stage: Callable[[list[Any]], Sequence[Any]]) -> list[Any]:
    """The stage's result for each item that is not None. With no such item, it does not run."""
    places = [place for place, item in enumerate(items) if item is not None]
    results = dict(zip(places, stage([items[place] for place in places]), strict=True)) if places else {}
    return [results.get(place) for place in range(len(items))]


def _pairs(firsts: Sequence[Any], seconds: Sequence[Any]) -> list[tuple[Any, Any] | None]:
    return [None if None in pair else pair for pair in zip(firsts, seconds, strict=True)]


def _with_worst(references: Sequence[object], scores: Sequence[float | None], worst: float) -> list[float | None]:
    """What the submission lacks costs the worst value. What the reference lacks is not scored."""
    return [
        None if reference is None else worst if score is None else score
        for reference, score in zip(references, scores, strict=True)
    ]


def _any_given(cells: Sequence[object]) -> bool:
    return any(cell is not None for cell in cells)
