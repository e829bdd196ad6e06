"""Transcribing clips and comparing their voices, each by the back end that the options name."""

from collections.abc import Sequence

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference import recognizers
from speechboard_scoring.inference.isolated import ecapa
from speechboard_scoring.inference.local import qwen_asr, speaker, whisper
from speechboard_scoring.inference.options import ListeningOptions
from speechboard_scoring.inference.words import Transcript


def transcribe(
    clips: Sequence[Clip], language: str, options: ListeningOptions, hooks: Hooks, *, timed: bool = False
) -> list[Transcript]:
    assert options.asr
    return recognizers.transcribe(
        clips, language, options.asr, options.asr_backend, hooks, timed=timed, half=options.is_half
    )


def languages(clips: Sequence[Clip], options: ListeningOptions, hooks: Hooks) -> list[dict[str, float]]:
    """Returns the probabilities of each clip's languages. The recognizer must be local, as a server gives none."""
    assert options.asr
    backend = whisper if options.asr_backend == "whisper" else qwen_asr
    return backend.languages(clips, options.asr, hooks, half=options.is_half)


def compare_voices(pairs: Sequence[tuple[Clip, Clip]], options: ListeningOptions, hooks: Hooks) -> list[float]:
    assert options.speaker
    backend = ecapa if options.speaker_backend == "ecapa" else speaker
    return backend.similarities(pairs, options.speaker, hooks)
