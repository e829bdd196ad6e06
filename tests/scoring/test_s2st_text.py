import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.measures.normalizers.steb import event_tags, normalize
from speechboard_scoring.s2st.text import translation_in


@pytest.mark.parametrize(
    ("text", "language", "for_bleu", "otherwise"),
    [
        (
            "A well-known[Laughter]writer, isn't he?",
            "en",
            "a wellknown writer isn't he",
            "a well-known writer, isn't he?",
        ),
        ("x=y <unk>z<pad>", "en-US", "x y z", "x y z"),
        ("Don’t", "en", "dont", "don’t"),
        ("火車 [Sigh] 和 iPhone！", "zh", "火车和iPhone", "火车和iPhone！"),
        (f"[{'x' * 80}][{'y' * 81}]", "en", "y" * 81, f"[{'y' * 81}]"),
        ("Guten Tag!", "de", "Guten Tag", "Guten Tag!"),
    ],
)
def test_text_is_normalized_by_stebs_rules(text, language, for_bleu, otherwise):
    assert normalize(text, language, for_bleu=True) == for_bleu
    assert normalize(text, language, for_bleu=False) == otherwise


@given(st.text(), st.sampled_from(["en", "zh"]))
def test_text_for_bleu_has_no_punctuation_or_stray_space(text, language):
    result = normalize(text, language, for_bleu=True)
    assert set(result) & set(string.punctuation + "，。’") <= {"'"}
    assert result == (" " if language == "en" else "").join(result.split())


@pytest.mark.parametrize(
    ("text", "translation"),
    [
        ("Emotion: calm\r\nTRANSLATION with sound events: Hello.\r\nStyle: news", "Hello."),
        ("Translation with sound events:\nHello.", ""),
        ("Translation\xa0with sound events: Hello.", "Hello."),
        ("Hello.\nGoodbye.", "Hello.\nGoodbye."),
    ],
)
def test_marked_line_is_the_translation_and_otherwise_all_is(text, translation):
    assert translation_in(text) == translation


def test_tags_come_in_order_with_their_repeats():
    assert event_tags("[Sigh] well [ Laughter ][Sigh] [ ]") == ["Sigh", "Laughter", "Sigh"]
