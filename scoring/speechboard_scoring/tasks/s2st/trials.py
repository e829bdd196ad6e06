"""Running each model of a setup on sample speech, so that a wrong name or a slow worker shows before any upload."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.audio.sample import SAMPLE_SENTENCE, sample_clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference import listening, pace
from speechboard_scoring.inference.isolated import comet
from speechboard_scoring.inference.local import aligner
from speechboard_scoring.inference.served.settings import read_settings
from speechboard_scoring.tasks.s2st import judges
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.reference import S2stInputs
from speechboard_scoring.tasks.s2st.sounds import detect_events

TRIAL_SECONDS = 1
USUAL_SECONDS = 6  # This is about the mean of STEB's clips, for a reference without audio.


def try_model(role: str, language: str, options: S2stOptions) -> None:
    with sample_clip(TRIAL_SECONDS) as clip:
        _run(role, language, options, clip, 1)


def seconds_an_item(inputs: S2stInputs, options: S2stOptions) -> float:
    """The sample is English, and is timed as such: forced to another language, a recognizer may loop on it."""
    lengths = [source.seconds for source in inputs.sources.values() if source]
    total = 0.0
    with sample_clip(fmean(lengths or [USUAL_SECONDS])) as clip:
        for role in options.models:
            in_flight = read_settings(role).concurrency if role in options.served_models else 0
            total += _runs_per_item(role, options) * pace.seconds_an_item(
                partial(_run, role, "en", options, clip), in_flight
            )
    return total


def _runs_per_item(role: str, options: S2stOptions) -> float:
    texts = 2 if options.asr else 1  # COMET scores what is written and what is heard.
    return {
        "asr": 2 if options.asr_backend == "server" else 1,  # A server is asked again for the language.
        "llm": 2 + 1 / judges.RUNS if options.captioner else 1,  # Two judges follow a summary.
        "comet": texts,
        "comet_qe": texts,
        "xcomet": 2 * texts,
    }.get(role, 1)


def _run(role: str, language: str, options: S2stOptions, clip: Clip, count: int) -> None:
    name, hooks = options.models[role], Hooks()  # These hooks remember nothing, so the model must really answer.
    clips: Sequence[Clip] = [replace(clip, sha256=str(number)) for number in range(count)]
    match role:
        case "asr":
            listening.recognizer(options).transcribe(clips, language, hooks, timed=options.needs_word_times)
        case "aligner":
            precision = listening.aligner_precision(options)
            aligner.align(clips, [SAMPLE_SENTENCE] * count, name, hooks, precision=precision)
        case "captioner":
            judges.caption(clips, options, hooks)
        case "llm":
            cases = [judges.Case(SAMPLE_SENTENCE, f"{SAMPLE_SENTENCE} {number}") for number in range(count)]
            judges.judge("nv" if options.split == "event" else "emotion", cases, options, hooks)
        case "events":
            detect_events(clips, options, hooks)
        case "speaker":
            listening.compare_voices([(each, each) for each in clips], options, hooks)
        case _:
            comet.try_model(name, role, count)
