"""What the models make of clips, each by the back end that the options name."""

from collections.abc import Sequence

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference import recognizers
from speechboard_scoring.inference.isolated import beats, ecapa
from speechboard_scoring.inference.local import aligner, events, qwen_asr, speaker, whisper
from speechboard_scoring.inference.served import speech
from speechboard_scoring.inference.words import Transcript, with_aligned_tags, with_tags
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.prompting import chat_of, template


def transcribe(
    clips: Sequence[Clip], language: str, options: S2stOptions, hooks: Hooks, *, for_tags: bool = False
) -> list[Transcript]:
    """Without loops. `for_tags` asks for word times, unless an aligner will find them."""
    name, timed = options.models["asr"], for_tags and not options.aligner
    return recognizers.transcribe(clips, language, name, options.asr_backend, hooks, timed=timed, half=options.is_half)


def languages(clips: Sequence[Clip], options: S2stOptions, hooks: Hooks) -> list[dict[str, float]]:
    """By a recognizer on this machine. A server gives no probabilities."""
    backend = whisper if options.asr_backend == "whisper" else qwen_asr
    return backend.languages(clips, options.models["asr"], hooks, half=options.is_half)


def detect_events(clips: Sequence[Clip], options: S2stOptions, hooks: Hooks) -> list[list[events.Event]]:
    backend = beats if options.events_backend == "beats" else events
    return backend.detect(clips, options.models["events"], hooks)


def tag_transcripts(
    clips: Sequence[Clip],
    transcripts: Sequence[Transcript],
    found: Sequence[Sequence[events.Event]],
    language: str,
    options: S2stOptions,
    hooks: Hooks,
) -> list[str]:
    """Each text with the tags of its clip's events among its words."""
    if not options.aligner:
        return [with_tags(transcript.words, sounds) for transcript, sounds in zip(transcripts, found, strict=True)]
    # A clip without events has nothing to place.
    places = [place for place, sounds in enumerate(found) if sounds]
    texts = [transcripts[place].text for place in places]
    aligned = aligner.align(
        [clips[place] for place in places], texts, language, options.aligner, hooks, half=options.is_half
    )
    starts = {place: [(word.text, word.start) for word in words] for place, words in zip(places, aligned, strict=True)}
    return [with_aligned_tags(each.text, starts.get(place, []), found[place]) for place, each in enumerate(transcripts)]


def compare_voices(pairs: Sequence[tuple[Clip, Clip]], options: S2stOptions, hooks: Hooks) -> list[float]:
    backend = ecapa if options.speaker_backend == "ecapa" else speaker
    return backend.similarities(pairs, options.models["speaker"], hooks)


def caption(clips: Sequence[Clip], options: S2stOptions, hooks: Hooks) -> list[str]:
    return speech.caption(clips, chat_of("caption", options), template("caption", options), hooks)
