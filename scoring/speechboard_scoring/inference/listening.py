"""Transcribing clips and comparing their voices, each by the back end that the options name."""

from collections.abc import Callable, Sequence
from functools import partial

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.isolated import ecapa
from speechboard_scoring.inference.local import qwen, runtime, speaker, whisper
from speechboard_scoring.inference.options import ListeningOptions
from speechboard_scoring.inference.recognizers import Recognizer
from speechboard_scoring.system.libraries import installed_versions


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


def model_pins(options: ListeningOptions) -> dict[str, Callable[[], str]]:
    pins: dict[str, Callable[[], str]] = {}
    if options.asr:
        pins["asr"] = Recognizer(options.asr, options.asr_backend).pin
    if options.speaker:
        pins["speaker"] = partial(_pin_speaker, options)
    if options.has_precision:
        pins["precision"] = partial(precision_here, options)
    return pins


def library_versions(options: ListeningOptions) -> dict[str, str]:
    """Only the models on this machine count. A server's are known by the weights that it names."""
    uses_ecapa = options.speaker and options.speaker_backend == "ecapa"
    versions = ecapa.child.titled_versions() if uses_ecapa else {}
    uses_torch = options.has_precision or (options.speaker and not uses_ecapa)
    return versions | (installed_versions("torch", "transformers") if uses_torch else {})


def _pin_speaker(options: ListeningOptions) -> str:
    assert options.speaker
    if options.speaker_backend == "ecapa":
        return ecapa.child.pin(options.speaker)
    return runtime.pin(speaker.ROLE, options.speaker)


def compare_voices(pairs: Sequence[tuple[Clip, Clip]], options: ListeningOptions, hooks: Hooks) -> list[float]:
    assert options.speaker
    backend = ecapa if options.speaker_backend == "ecapa" else speaker
    return backend.similarities(pairs, options.speaker, hooks)
