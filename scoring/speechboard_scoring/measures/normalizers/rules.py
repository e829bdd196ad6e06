"""The option `normalize` of the tasks that compare transcripts."""

import re
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Literal, NamedTuple

from speechboard_scoring.system.libraries import installed_versions

Rule = Literal[
    "none",
    "characters",
    "smartglasses",
    "whisper-english",
    "whisper-basic",
    "multilingual",
    "chime8",
    "open-asr",
    "mlc-slm",
]


class Traits(NamedTuple):
    function: str  # This is a name, so that a run imports only the function that it uses.
    kept_marks: str = ""  # It keeps this punctuation on purpose, as in goin' or 5%.
    package: str = ""
    reads_id: bool = False
    keeps_split_chinese: bool = True


RULES: dict[Rule, Traits] = {
    "none": Traits(""),
    "characters": Traits("characters:split_characters"),
    "smartglasses": Traits("smartglasses:normalize", "'"),
    "whisper-english": Traits("whisper:english", "%-.", "whisper-normalizer"),
    "whisper-basic": Traits("whisper:basic", "", "whisper-normalizer"),
    "multilingual": Traits("multilingual:normalize", "'-", "regex"),
    "chime8": Traits("chime8:normalize", "%.", "whisper-normalizer"),
    "open-asr": Traits("open_asr:normalize", "%-.", "whisper-normalizer", keeps_split_chinese=False),
    "mlc-slm": Traits("mlc_slm:normalize", "'-‘’“”„«»「」–—…", reads_id=True),
}


@cache
def normalizer(rule: Rule) -> Callable[[str, str], str]:
    """It takes words joined by single spaces, and the id of their utterance or session, and gives such words.

    Its ValueError finishes the sentence "… because".
    """
    traits = RULES[rule]
    function: Callable[..., str] = resolve_name(f"{__package__}.{traits.function}") if traits.function else str
    if traits.reads_id:
        return function
    return lambda text, item: text if not text.isascii() and leaves_as_split_chinese(rule, text) else function(text)


def leaves_as_split_chinese(rule: Rule, text: str) -> bool:
    """Tells whether the text is common characters with single spaces between them, which the rule leaves alone."""
    return RULES[rule].keeps_split_chinese and re.fullmatch("[\u4e00-\u9fff](?: [\u4e00-\u9fff])*+", text) is not None


def normalizer_versions(rule: Rule) -> dict[str, str]:
    return installed_versions(*filter(None, [RULES[rule].package]))
