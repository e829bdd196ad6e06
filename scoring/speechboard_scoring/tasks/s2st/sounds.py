"""Finding the sound events of clips, and placing their tags in transcripts."""

from collections.abc import Sequence

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.isolated import beats
from speechboard_scoring.inference.listening import aligner_precision
from speechboard_scoring.inference.local import aligner, events
from speechboard_scoring.inference.words import Transcript, with_aligned_tags, with_tags
from speechboard_scoring.tasks.s2st.options import S2stOptions


def detect_events(clips: Sequence[Clip], options: S2stOptions, hooks: Hooks) -> list[list[events.Event]]:
    backend = beats if options.events_backend == "beats" else events
    return backend.detect(clips, options.models["events"], hooks)


def tag_transcripts(
    clips: Sequence[Clip],
    transcripts: Sequence[Transcript],
    found: Sequence[Sequence[events.Event]],
    options: S2stOptions,
    hooks: Hooks,
) -> list[str]:
    """Returns each text with the tags of its clip's events among its words."""
    if not options.aligner:
        return [with_tags(transcript.words, sounds) for transcript, sounds in zip(transcripts, found, strict=True)]
    # A clip without events has nothing to place.
    places = [place for place, sounds in enumerate(found) if sounds]
    texts = [transcripts[place].text for place in places]
    aligned = aligner.align(
        [clips[place] for place in places], texts, options.aligner, hooks, precision=aligner_precision(options)
    )
    starts = {place: [(word.text, word.start) for word in words] for place, words in zip(places, aligned, strict=True)}
    return [with_aligned_tags(each.text, starts.get(place, []), found[place]) for place, each in enumerate(transcripts)]
