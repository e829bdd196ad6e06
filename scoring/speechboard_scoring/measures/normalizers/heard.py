"""The option `normalize` of the tasks in which a recognizer hears clips."""

from typing import Literal

from speechboard_scoring.measures.languages import is_chinese, is_unspaced, primary_language
from speechboard_scoring.measures.normalizers.rules import Rule, normalizer
from speechboard_scoring.measures.normalizers.scripts import simplified
from speechboard_scoring.measures.normalizers.steb import without_punctuation

HeardRule = Literal["auto", "seed-tts", "none", "characters", "multilingual", "whisper-english", "whisper-basic"]


def normalize(text: str, rule: HeardRule, language: str) -> str:
    """Returns words with single spaces between them. A recognizer writes Chinese in either script, as it likes."""
    text = " ".join((simplified(text) if is_chinese(language) else text).split())
    if rule == "seed-tts":
        text = without_punctuation(text)
        return " ".join(text.replace(" ", "") if is_chinese(language) else text.lower().split())
    try:
        return normalizer(_usual_rule(language) if rule == "auto" else rule)(text, "")
    except ValueError:  # Nobody could correct what a recognizer writes, so it must not fail a submission.
        return normalizer("multilingual")(text, "")


def _usual_rule(language: str) -> Rule:
    if primary_language(language) == "en":
        return "whisper-english"
    return "characters" if is_unspaced(language) else "multilingual"
