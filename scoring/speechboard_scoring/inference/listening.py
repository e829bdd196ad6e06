"""Transcribing clips and comparing their voices, each by the back end that the options name."""

from collections.abc import Sequence

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.isolated import ecapa
from speechboard_scoring.inference.local import qwen, runtime, speaker, whisper
from speechboard_scoring.inference.options import ListeningOptions
from speechboard_scoring.inference.recognizers import Recognizer


def recognizer(options: ListeningOptions) -> Recognizer:
    assert options.asr
    if options.asr_backend == "server":
        return Recognizer(options.asr, "server", is_neutral=options.is_neutral)
    return Recognizer(options.asr, options.asr_backend, precision(options))


def precision(options: ListeningOptions) -> str:
    """Only `half` depends on the machine, so a worker without torch can look up the results of pinned options."""
    return precision_here(options) if options.precision == "half" else options.precision


def precision_here(options: ListeningOptions) -> str:
    half = whisper.HALF if options.asr_backend == "whisper" else qwen.HALF
    return runtime.precision_here(whisper.ROLE, options.precision, half)


def aligner_precision(options: ListeningOptions) -> str:
    return "float32" if precision(options) == "float32" else qwen.HALF


def pin_speaker(options: ListeningOptions) -> str:
    assert options.speaker
    if options.speaker_backend == "ecapa":
        return ecapa.child.pin(options.speaker)
    return runtime.pin(speaker.ROLE, options.speaker)


def compare_voices(pairs: Sequence[tuple[Clip, Clip]], options: ListeningOptions, hooks: Hooks) -> list[float]:
    assert options.speaker
    backend = ecapa if options.speaker_backend == "ecapa" else speaker
    return backend.similarities(pairs, options.speaker, hooks)
