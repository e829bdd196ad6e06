"""The steps that CHiME-8 and the Open ASR Leaderboard both keep from Whisper's English normalizer.

Their tables are written out here, since the package's have grown beyond those that the two challenges use.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial

from whisper_normalizer.basic import remove_symbols_and_diacritics
from whisper_normalizer.english import EnglishNumberNormalizer, EnglishSpellingNormalizer

Step = Callable[[str], str]

CONTRACTIONS = {
    "ain't": "aint",
    "can't": "can not",
    "coulda": "could have",
    "gonna": "going to",
    "gotta": "got to",
    "i'ma": "i am going to",
    "imma": "i am going to",
    "let's": "let us",
    "ma'am": "madam",
    "shoulda": "should have",
    "wanna": "want to",
    "won't": "will not",
    "woulda": "would have",
    "y'all": "you all",
}
_TITLES = {
    "ald": "alderman",
    "assoc": "associate",
    "asst": "assistant",
    "capt": "captain",
    "col": "colonel",
    "dr": "doctor",
    "esq": "esquire",
    "gen": "general",
    "gov": "governor",
    "hon": "honorable",
    "jr": "junior",
    "lt": "lieutenant",
    "mr": "mister",
    "mrs": "missus",
    "pres": "president",
    "prof": "professor",
    "rep": "representative",
    "rev": "reverend",
    "sen": "senator",
    "sr": "senior",
    "st": "saint",
}
# The space parts a title from an apostrophe or a full stop after it.
TITLES = {short: f"{full} " for short, full in _TITLES.items()}
PARTICIPLES = ("been", "gone", "done", "got")

_BRACKETS = ((re.compile(r"[<\[][^>\]]*+[>\]]"), ">]"), (re.compile(r"\([^)]++\)"), ")"))
_SPACE_BEFORE_APOSTROPHE = re.compile(r"(?<!\s)\s++'")
_THOUSANDS_COMMA = re.compile(r"(\d),(\d)")
_FULL_STOP = re.compile(r"\.([^0-9]|$)")
_LONE_PREFIX = re.compile(r"[.$¢€£]([^0-9])")
_LONE_PERCENT = re.compile(r"([^0-9])%")


def without_brackets(text: str) -> str:
    """Nothing after the last closing bracket is searched, so that many open ones cost no more than one pass."""
    for bracketed, closing in _BRACKETS if "]" in text or ">" in text or ")" in text else ():
        if end := max(map(text.rfind, closing)) + 1:
            text = bracketed.sub("", text[:end]) + text[end:]
    return text


def with_apostrophes_joined(text: str) -> str:
    return _SPACE_BEFORE_APOSTROPHE.sub("'", text) if "'" in text else text


def replacer(words: Mapping[str, str]) -> Step:
    """Returns a step that replaces these words wherever they stand whole."""
    return partial(re.compile(rf"\b(?:{'|'.join(words)})\b").sub, lambda found: words[found[0]])


def ending_expander(before_is: str) -> Step:
    """Returns a step that writes out endings such as 'll. An 's becomes "is" after what matches `before_is`."""
    # The order counts, as one ending can bring another to the end of its word.
    rules = [
        (r"'d(?= (?:been|gone|done)\b)", " had"),
        (r"'s(?= (?:been|gone|got)\b)", " has"),
        (r"n't\b", " not"),
        (r"'re\b", " are"),
        (rf"({before_is})'s\b", r"\1 is"),
        (r"'d\b", " would"),
        (r"'ll\b", " will"),
        (r"'t\b", " not"),
        (r"'ve\b", " have"),
        (r"'m\b", " am"),
    ]
    endings = [(re.compile(short), full) for short, full in rules]

    def expand(text: str) -> str:
        for short, full in endings if "'" in text else ():
            text = short.sub(full, text)
        return text

    return expand


def without_symbols(text: str) -> str:
    """Accents go too. The symbols that may belong to a number stay, until `without_lone_symbols`."""
    if text.isascii() and text.replace(" ", "").isalnum():
        return text
    text = _FULL_STOP.sub(r" \1", _THOUSANDS_COMMA.sub(r"\1\2", text))
    return str(remove_symbols_and_diacritics(text, keep=".%$¢€£"))


def without_lone_symbols(text: str) -> str:
    if text.replace(" ", "").isalnum():
        return text
    return " ".join(_LONE_PERCENT.sub(r"\1 ", _LONE_PREFIX.sub(r" \1", text)).split())


def american_spellings(changes: Mapping[str, str]) -> dict[str, str]:
    """Returns Whisper's table with these changes, and without the stray HTML tag in one of its entries."""
    return {**EnglishSpellingNormalizer().mapping, "archaeology": "archeology", **changes}


@cache
def number_normalizer() -> EnglishNumberNormalizer:
    return EnglishNumberNormalizer()


@cache
def number_words() -> frozenset[str]:
    """These can be part of a number, as in "2 nd" and "two and a half"."""
    return frozenset({*number_normalizer().words, "cent", "half", "nd", "rd", "th", "st"})
