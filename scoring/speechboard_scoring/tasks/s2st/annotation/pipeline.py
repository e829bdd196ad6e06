"""STEB's steps from recordings to a reference, but for separating music and splitting speakers."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from speechboard_scoring.audio.clips import RATE, load_audio
from speechboard_scoring.evaluation import pinned
from speechboard_scoring.files.archives import open_files
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference import listening
from speechboard_scoring.inference.local import quality
from speechboard_scoring.inference.words import Transcript
from speechboard_scoring.measures.languages import primary_language
from speechboard_scoring.tasks.s2st import judges
from speechboard_scoring.tasks.s2st.annotation.cutting import cut_recordings
from speechboard_scoring.tasks.s2st.annotation.items import Outcome
from speechboard_scoring.tasks.s2st.annotation.output import CANDIDATES, write_reference
from speechboard_scoring.tasks.s2st.annotation.settings import Limits
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.sounds import detect_events, tag_transcripts
from speechboard_scoring.tasks.s2st.task import S2st
from speechboard_scoring.tasks.s2st.utterances import Languages

ROLES = ("asr", "aligner", "events", "captioner", "llm")
REFUSED = "refused by a server"
ABOVE_TELEPHONE_HZ = 4500
MIN_HIGH_SHARE = 1e-5  # This share of the energy is -50 dB.


def annotate(recordings: Path, folder: Path, options: S2stOptions, limits: Limits, hooks: Hooks) -> Outcome:
    """`prepare_folder` must have made the folder ready."""
    unused = {role: None for role in options.models if role not in ROLES}
    options = pinned(S2st(), options.model_copy(update=unused))
    with open_files(recordings) as files:
        outcome = cut_recordings(files, folder / CANDIDATES, limits, hooks)
    _filter_sound(outcome, limits, hooks)
    _label_words(outcome, options, hooks)
    _label_expression(outcome, options, hooks)
    write_reference(folder, outcome, options.models)
    return outcome


def _filter_sound(outcome: Outcome, limits: Limits, hooks: Hooks) -> None:
    if not limits.keeps_narrowband:
        outcome.drop("narrowband", ["" if is_narrowband(load_audio(clip.path)) else None for clip in outcome.clips])
    if limits.min_quality <= 0:
        return
    if not find_spec(quality.PACKAGE):
        outcome.skipped["the filter by quality"] = "the `annotate` extra is not installed"
        return
    scores = quality.overall_quality(outcome.clips, hooks)
    outcome.label("dnsmos", scores)
    outcome.drop("low quality", [f"DNSMOS {score:.2f}" if score < limits.min_quality else None for score in scores])


def is_narrowband(samples: np.ndarray) -> bool:
    """Goes by the spectrum, since telephone audio is often saved at a higher rate."""
    energy = np.abs(np.fft.rfft(samples * np.hanning(len(samples)))) ** 2
    is_high = np.fft.rfftfreq(len(samples), 1 / RATE) > ABOVE_TELEPHONE_HZ
    return bool(energy[is_high].sum() < MIN_HIGH_SHARE * energy.sum())


def _transcribe(outcome: Outcome, options: S2stOptions, hooks: Hooks) -> list[Transcript]:
    """Returns the transcripts of the clips that are kept."""
    can_filter = _can_run(outcome, "the filter by language", options, "asr")
    if not (_can_run(outcome, "transcribing", options, "asr") and can_filter):
        return []
    if options.asr_backend == "server":
        outcome.skipped["the filter by language"] = "a served recognizer does not say which language it hears"
    language, recognizer = options.source_language or "", listening.recognizer(options)
    found = recognizer.transcribe(outcome.clips, language, hooks, timed=options.needs_word_times)
    outcome.drop(REFUSED, [None if each else "" for each in found])
    transcripts, wanted = [each for each in found if each], primary_language(language)
    likeliest = [max(each.languages, key=each.languages.__getitem__, default=wanted) for each in transcripts]
    outcome.drop("another language", [None if code == wanted else code for code in likeliest])
    transcripts = [each for each, code in zip(transcripts, likeliest, strict=True) if code == wanted]
    outcome.drop("no words", [None if each.text else "" for each in transcripts])
    return [each for each in transcripts if each.text]


def _label_words(outcome: Outcome, options: S2stOptions, hooks: Hooks) -> None:
    languages = Languages(options.source_language or "", options.target_language or "")
    if transcripts := _transcribe(outcome, options, hooks):
        outcome.label("text", [each.text for each in transcripts])
    if _can_run(outcome, "translating", options, "asr", "llm"):
        translations = judges.translate([each.text for each in transcripts], languages, options.models["llm"], hooks)
        outcome.label("translation", [{languages.target: each} for each in translations])
    if _can_run(outcome, "tagging sound events", options, "asr", "events"):
        found = detect_events(outcome.clips, options, hooks)
        tagged = tag_transcripts(outcome.clips, transcripts, found, options, hooks)
        outcome.label("text_with_events", tagged)
        outcome.label("split", ["event" if sounds else "normal" for sounds in found])


def _label_expression(outcome: Outcome, options: S2stOptions, hooks: Hooks) -> None:
    captions = []
    if _can_run(outcome, "captioning", options, "captioner"):
        found = judges.caption(outcome.clips, options, hooks)
        outcome.drop(REFUSED, [None if each else "" for each in found])
        captions = [each for each in found if each]
        outcome.label("caption", captions)
    if _can_run(outcome, "summarizing", options, "captioner", "llm"):
        summaries = judges.summarize(captions, options, hooks)
        outcome.label("emotion", [summary.emotion for summary in summaries])
        outcome.label("style", [summary.style for summary in summaries])


def _can_run(outcome: Outcome, stage: str, options: S2stOptions, *roles: str) -> bool:
    if lacking := [role for role in roles if role not in options.models]:
        outcome.skipped[stage] = f"no model is set for {' or '.join(lacking)}"
    return not lacking
