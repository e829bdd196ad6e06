"""Telling that a clip is still in the source language.

A recognizer that is forced to the target language translates such a clip itself, and the clip would also top every
metric of expression.
"""

from collections.abc import Mapping, Sequence

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.loops import without_loops
from speechboard_scoring.inference.served import speech
from speechboard_scoring.inference.words import Transcript
from speechboard_scoring.measures.languages import primary_language
from speechboard_scoring.measures.normalizers.steb import normalize
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.utterances import Languages, Utterance

MAX_TARGET_PROBABILITY = 0.2
MIN_SOURCE_PROBABILITY = 0.1
MIN_ODDS = 3  # The source language must be this many times as likely as the target.
MIN_CHRF = 35  # Texts in two languages of one script reach about 20.


def are_untranslated(
    rows: Sequence[tuple[Utterance, Clip, Transcript]], languages: Languages, options: S2stOptions, hooks: Hooks
) -> list[bool]:
    if options.asr_backend != "server":
        return [is_source_language(heard.languages, options.source_language, languages.target) for *_, heard in rows]
    # A server is left to choose the language, and its transcript is held against what the source says.
    clips = [clip for utterance, clip, _ in rows if utterance.text]
    texts = iter(speech.transcribe(clips, None, options.models["asr"], hooks, neutral=options.is_neutral))
    return [bool(each.text) and repeats_source(next(texts) or "", each, languages) for each, *_ in rows]


def is_source_language(probabilities: Mapping[str, float], source: str | None, target: str) -> bool:
    """Unless the source language is stated, any other than the target is taken for it."""
    others = dict(probabilities)
    for_target = others.pop(primary_language(target), 0)
    for_source = others.get(primary_language(source), 0) if source else max(others.values(), default=0)
    return for_target < MAX_TARGET_PROBABILITY and for_source > max(MIN_SOURCE_PROBABILITY, MIN_ODDS * for_target)


def repeats_source(transcript: str, utterance: Utterance, languages: Languages) -> bool:
    """Words that both languages share, such as names, do not count against a clip."""
    from sacrebleu.metrics import CHRF

    def likeness(text: str | None, language: str) -> float:
        hypothesis, reference = (normalize(each, language, for_bleu=True).lower() for each in (plain, text or ""))
        return CHRF().sentence_score(hypothesis, [reference]).score

    plain = without_loops(Transcript(transcript, [])).text
    to_source = likeness(utterance.text, languages.source)
    return to_source >= MIN_CHRF and to_source > 1.5 * likeness(utterance.translation, languages.target)
