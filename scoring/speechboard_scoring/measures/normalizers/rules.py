"""The option `normalize` of the tasks that compare transcripts."""

import re
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Literal

from speechboard_scoring.system.libraries import installed_versions

Rule = Literal["none", "characters", "smartglasses", "whisper-english", "whisper-basic", "multilingual"]

# These are names, so that a run imports only the function that it uses.
_FUNCTIONS = {
    "characters": "characters:split_characters",
    "smartglasses": "smartglasses:normalize",
    "whisper-english": "whisper:english",
    "whisper-basic": "whisper:basic",
    "multilingual": "multilingual:normalize",
}
# The punctuation that a rule keeps on purpose, as in goin' or 5%.
KEPT_MARKS = {"smartglasses": "'", "whisper-english": "%-.", "multilingual": "'-"}
_PACKAGES = {"whisper-english": "whisper-normalizer", "whisper-basic": "whisper-normalizer", "multilingual": "regex"}


@cache
def normalizer(rule: Rule) -> Callable[[str], str]:
    """It takes and gives words joined by single spaces. Its ValueError finishes the sentence "… because"."""
    if rule == "none":
        return str
    function = resolve_name(f"{__package__}.{_FUNCTIONS[rule]}")
    return lambda text: text if is_split_chinese(text) else function(text)


def is_split_chinese(text: str) -> bool:
    """No rule changes common characters with single spaces between them."""
    return re.fullmatch("[\u4e00-\u9fff](?: [\u4e00-\u9fff])*+", text) is not None


def normalizer_versions(rule: Rule) -> dict[str, str]:
    return installed_versions(_PACKAGES[rule]) if rule in _PACKAGES else {}
