"""A recognizer that meets laughter or noise can repeat itself until its tokens run out."""

import re

from speechboard_scoring.inference.words import Transcript, timed_words

# Qwen3-ASR looks first for a character over 20 times in a row, then for up to 20 characters 20 times or more.
_LOOPS = (re.compile(r"(.)\1{20,}", re.DOTALL), re.compile(r"(.{1,20}?)\1{19,}", re.DOTALL))


def without_loops(transcript: Transcript) -> Transcript:
    """Each loop is kept once.

    >>> without_loops(Transcript("So " + "ha " * 50 + "funny", [])).text
    'So ha funny'
    """
    text = _kept(transcript.text)[0]
    if text == transcript.text:
        return transcript
    timed_text, places = _kept("".join(word.text for word in transcript.words))
    starts = [word.start for word in transcript.words for _ in word.text]
    return transcript._replace(text=text, words=timed_words(timed_text, [starts[place] for place in places]))


def _kept(text: str) -> tuple[str, list[int]]:
    """Returns the text that is left, and where each of its characters stood."""
    places = list(range(len(text)))
    for loop in _LOOPS:
        for match in reversed(list(loop.finditer(text))):
            del places[match.end(1) : match.end()]
        text = loop.sub(r"\1", text)
    return text, places
