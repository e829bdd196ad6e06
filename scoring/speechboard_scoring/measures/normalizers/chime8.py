"""The rules of CHiME-8's normalizer, as chimechallenge/chime-utils has them at d9be4d2e, with their oddities."""

import re

from speechboard_scoring.measures.normalizers import english
from speechboard_scoring.measures.normalizers.phrases import by_phrase

_FIRST_WORDS = {"ain't": "ain not", "han't": "has not", "shan't": "shall not"}
_HUM = re.compile(r"\b(?:hm+|mhm|mm+|m+h|uh?m+)\b")
_AH = re.compile(r"\b(?:a+h+|ha+)\b")
_SENTENCE_END = re.compile(r"(?<![!?.])[!?.]++(?!\S)")
_OH = re.compile(r"\b(?:o+h+|h+o+)\b")
_UH = re.compile(r"\b(?:u+h+|h+u+h*)\b")
_WI_FI = re.compile(r"\bwi\sfi\b")
_ANY_I_FI = re.compile(r"\wi-fi\b")  # This is why "sci-fi" becomes "swifi".
_FILLER = re.compile(r"\b(?:hmm|uh|ah|eh)\b")
_AMOUNT = r"(\d++(?:\.\d++)?)"
_UNITS = (
    (re.compile(rf"\${_AMOUNT}"), r"\1 dollars"),
    (re.compile(r"(?<=\d)\$"), " dollars"),
    (re.compile(r"(?<=\d)%"), " percent"),
)
_MAX_DIGITS = 100

_expand_words = english.replacer(
    english.CONTRACTIONS | english.TITLES | {"everyday": "every day", "goin": "going", "okay": "ok", "setup": "set up"}
)
_expand_endings = english.ending_expander("")
_SPELLINGS = english.american_spellings({"mhm": "mhm", "mmm": "mmm"})

_numbers = english.number_normalizer()
_NAMES = {value: name for name, value in (_numbers.ones | _numbers.tens).items()}
_WHOLE_NAMES = {0: "zero", 100: "hundred", 1000: "thousand"}
_SUFFIXED = {
    f"{value}{suffix}": name for name, (value, suffix) in (_numbers.ones_suffixed | _numbers.tens_suffixed).items()
}


def normalize(text: str) -> str:
    """
    >>> normalize("Um, Dr. Lee's 21st [cough] sci-fi colour TV cost $250.")
    'doctor lee is 21st swifi color tv cost two hundred fifty dollars'
    """
    return _by_phrase(english.without_brackets(text.lower()))


def _normalize(text: str) -> str:
    text = english.with_apostrophes_joined(" ".join([_FIRST_WORDS.get(word, word) for word in text.split()]))
    text = _AH.sub("ah", _HUM.sub("hmm", text.replace("’", "'")))
    text = _UH.sub("uh", _OH.sub("oh", _SENTENCE_END.sub("", text)))
    text = _ANY_I_FI.sub("wifi", _WI_FI.sub("wifi", text))
    text = english.without_symbols(_expand_endings(_expand_words(text)))
    if "$" in text or "%" in text:
        for amount, in_words in _UNITS:
            text = amount.sub(in_words, text)
    words = [_spelled(word) if word.isdecimal() else _SUFFIXED.get(word, word) for word in text.split()]
    text = english.without_lone_symbols(" ".join([_SPELLINGS.get(word, word) for word in words]))
    return " ".join(_FILLER.sub("", text).split())


def _spelled(digits: str) -> str:
    if digits == "000":  # So "70 000" is seventy thousand.
        return "thousand"
    if len(digits) > _MAX_DIGITS or (value := int(digits)) > 1000:
        return digits
    if value in _WHOLE_NAMES:
        return _WHOLE_NAMES[value]
    hundreds, rest = divmod(value, 100)
    parts = [rest] if rest < 20 else [rest - rest % 10, rest % 10]
    return " ".join(([_NAMES[hundreds], "hundred"] if hundreds else []) + [_NAMES[part] for part in parts if part])


_by_phrase = by_phrase(_normalize, {*english.PARTICIPLES, "wi", "fi"})
