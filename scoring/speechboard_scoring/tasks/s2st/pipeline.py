"""From clips and texts to the columns that need a model."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference import listening
from speechboard_scoring.inference.isolated import comet
from speechboard_scoring.inference.local.events import TAGS, Event
from speechboard_scoring.inference.words import Transcript
from speechboard_scoring.measures.normalizers.steb import normalize
from speechboard_scoring.tasks.s2st import judges
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.sounds import detect_events, tag_transcripts
from speechboard_scoring.tasks.s2st.untranslated import are_untranslated
from speechboard_scoring.tasks.s2st.utterances import Hypothesis, Languages, Utterance

Columns = dict[str, list[Any]]

WORST_VERDICT = 1.0


def model_columns(
    utterances: Sequence[Utterance],
    hypotheses: Sequence[Hypothesis],
    languages: Languages,
    options: S2stOptions,
    hooks: Hooks,
) -> Columns:
    """Returns a column for each model metric that can be computed, and columns of what the models heard.

    A cell is None where the reference lacks a field that the metric needs. Stored statistics have these
    columns, so their names cannot change. What the models are asked about one utterance never depends on the
    others, so a submission can be run in parts.
    """
    clips = [hypothesis.clip for _, hypothesis in zip(utterances, hypotheses, strict=True)]
    normal = [utterance.apart_from_events for utterance in utterances]
    tagged = [utterance.tagged_text if options.events else None for utterance in utterances]
    columns: Columns = {}
    refused: set[int] = set()

    transcripts: list[Transcript | None] = [None] * len(clips)
    if options.asr:
        transcripts = _transcripts(clips, tagged, languages.target, options, hooks)
        refused |= _unanswered(clips, transcripts)
        wrong = _where_given(
            _complete_rows(utterances, clips, transcripts),
            lambda given: are_untranslated(given, languages, options, hooks),
        )
        columns["untranslated"] = [int(bool(each)) for each in wrong]
        clips = [None if is_wrong else clip for clip, is_wrong in zip(clips, wrong, strict=True)]
        transcripts = _only_where(clips, transcripts)
        columns["asr_text"] = [transcript.text if transcript else "" for transcript in transcripts]
        columns |= _comet_columns("asr_", normal, columns["asr_text"], languages, options, hooks)
    if all(hypothesis.text is not None for hypothesis in hypotheses):
        columns |= _comet_columns("", normal, [each.text or "" for each in hypotheses], languages, options, hooks)
    if options.captioner:
        wanted = _only_where([utterance.emotion or utterance.style for utterance in normal], clips)
        captions = _where_given(wanted, lambda given: judges.caption(given, options, hooks))
        refused |= _unanswered(wanted, captions)
        columns |= _expression_columns(normal, captions, options, hooks)
    if _any_given(tagged):
        columns |= _event_columns(utterances, _only_where(tagged, clips), transcripts, options, hooks)
    sources = [utterance.clip for utterance in normal]
    if options.speaker and _any_given(sources):
        cosines = _where_given(
            _complete_rows(sources, clips), lambda given: listening.compare_voices(given, options, hooks)
        )
        columns["speaker_similarity"] = _with_worst(sources, cosines, 0.0)
    if refused:
        columns["refused"] = [int(place in refused) for place in range(len(clips))]
    return columns


def _unanswered(clips: Sequence[Clip | None], results: Sequence[object]) -> set[int]:
    """Returns the places of the clips that a server has refused."""
    return {place for place, (clip, result) in enumerate(zip(clips, results, strict=True)) if clip and result is None}


def _transcripts(
    clips: Sequence[Clip | None], tagged: Sequence[str | None], language: str, options: S2stOptions, hooks: Hooks
) -> list[Transcript | None]:
    """Word times cost time, so only the clips that will get tags have them."""

    def transcribe(wanted: Sequence[Clip | None], timed: bool) -> list[Transcript | None]:
        return _where_given(
            wanted, lambda given: listening.recognizer(options).transcribe(given, language, hooks, timed=timed)
        )

    plain = transcribe([clip if text is None else None for clip, text in zip(clips, tagged, strict=True)], False)
    timed = transcribe(_only_where(tagged, clips), options.needs_word_times)
    return [first or second for first, second in zip(plain, timed, strict=True)]


def _event_columns(
    utterances: Sequence[Utterance],
    clips: Sequence[Clip | None],
    transcripts: Sequence[Transcript | None],
    options: S2stOptions,
    hooks: Hooks,
) -> Columns:
    def tag(given: list[tuple[Clip, Transcript, list[Event]]]) -> list[str]:
        own_clips, own_transcripts, sounds = zip(*given, strict=True)
        return tag_transcripts(own_clips, own_transcripts, sounds, options, hooks)

    found = _where_given(clips, lambda given: detect_events(given, options, hooks))
    columns: Columns = {
        "event_f1": [_event_f1(each.tagged_text, sounds) for each, sounds in zip(utterances, found, strict=True)]
    }
    if options.asr:
        columns["heard_with_events"] = _where_given(_complete_rows(clips, transcripts, found), tag)
        references = [each.tagged_text if "event" in (each.split, options.split) else None for each in utterances]
        if options.llm and _any_given(references):
            columns |= _judged_columns("nv", utterances, references, columns["heard_with_events"], options, hooks)
    return columns


def _comet_columns(
    prefix: str,
    utterances: Sequence[Utterance],
    texts: Sequence[str],
    languages: Languages,
    options: S2stOptions,
    hooks: Hooks,
) -> Columns:
    def plain(text: str | None, language: str) -> str | None:
        return None if text is None else normalize(text, language, for_bleu=False)

    def column(name: str, model: str, with_reference: bool) -> list[float | None]:
        known = []
        for utterance in utterances:
            fields = {"src": plain(utterance.text, languages.source)}
            if with_reference:
                fields["ref"] = plain(utterance.translation, languages.target)
            known.append(None if None in fields.values() else fields)
        translations = [plain(text, languages.target) or None for text in texts]
        samples = [pair and {**pair[0], "mt": pair[1]} for pair in _complete_rows(known, translations)]
        return _with_worst(known, _where_given(samples, lambda given: comet.score(given, model, name, hooks)), 0.0)

    columns = {
        prefix + metric: column(prefix + metric, options.models[role], with_reference)
        for metric, role, with_reference in comet.METRICS
        if role in options.models
    }
    return {name: cells for name, cells in columns.items() if _any_given(cells)}


def _expression_columns(
    utterances: Sequence[Utterance], captions: list[str | None], options: S2stOptions, hooks: Hooks
) -> Columns:
    described = {kind: [getattr(utterance, kind) for utterance in utterances] for kind in ("emotion", "style")}
    described = {kind: references for kind, references in described.items() if _any_given(references)}
    if not described:
        return {}
    summaries = _where_given(captions, lambda given: judges.summarize(given, options, hooks))
    columns = {"heard_caption": captions}
    for kind, references in described.items():
        hypotheses = [getattr(summary, kind) if summary else None for summary in summaries]
        columns[f"heard_{kind}"] = hypotheses
        columns |= _judged_columns(kind, utterances, references, hypotheses, options, hooks)
    return columns


def _judged_columns(
    kind: str,
    utterances: Sequence[Utterance],
    references: Sequence[str | None],
    hypotheses: Sequence[str | None],
    options: S2stOptions,
    hooks: Hooks,
) -> Columns:
    cases = _complete_rows(references, hypotheses, [utterance.text or "" for utterance in utterances])
    verdicts = _where_given(cases, lambda given: judges.judge(kind, given, options, hooks))
    return {
        kind: _with_worst(references, [verdict and verdict.score for verdict in verdicts], WORST_VERDICT),
        f"{kind}_reason": [verdict and verdict.reason for verdict in verdicts],
    }


def _event_f1(reference: str | None, found: Sequence[Event] | None) -> float | None:
    if reference is None:
        return None
    if found is None:
        return 0.0
    # STEB's references have other tags too, such as [inhale], which no detector could match.
    reference_tags = Counter({tag: reference.count(tag) for tag in TAGS.values()})
    hypothesis_tags = Counter(event.tag for event in found)
    total = reference_tags.total() + hypothesis_tags.total()
    return 2 * (reference_tags & hypothesis_tags).total() / total if total else 1.0


def _where_given(items: Sequence[Any], stage: Callable[[list[Any]], Sequence[Any]]) -> list[Any]:
    """Returns the stage's result for each item that is not None. With no such item, it does not run."""
    places = [place for place, item in enumerate(items) if item is not None]
    results = dict(zip(places, stage([items[place] for place in places]), strict=True)) if places else {}
    return [results.get(place) for place in range(len(items))]


def _complete_rows(*columns: Sequence[Any]) -> list[tuple[Any, ...] | None]:
    """Returns the cells of each row, or None if one of them is."""
    return [None if None in row else row for row in zip(*columns, strict=True)]


def _only_where(conditions: Sequence[object], cells: Sequence[Any]) -> list[Any]:
    return [None if condition is None else cell for condition, cell in zip(conditions, cells, strict=True)]


def _with_worst(references: Sequence[object], scores: Sequence[float | None], worst: float) -> list[float | None]:
    """What the submission lacks costs the worst value. What the reference lacks is not scored."""
    return [
        None if reference is None else worst if score is None else score
        for reference, score in zip(references, scores, strict=True)
    ]


def _any_given(cells: Sequence[object]) -> bool:
    return any(cell is not None for cell in cells)
