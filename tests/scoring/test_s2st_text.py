import string
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.inference.loops import without_loops
from speechboard_scoring.inference.words import Transcript, Word
from speechboard_scoring.measures.bleu import bleu_columns, corpus_bleu
from speechboard_scoring.measures.normalizers.steb import normalize
from speechboard_scoring.tasks.s2st.submission import translation_in
from tests.parts import require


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
        ("Translation with sound events:\nHello.", "Hello."),
        ("Translation with sound events: \r\n\r\nHello.\nStyle: news", "Hello."),
        ("Emotion: calm\nTranslation with sound events:", ""),
        ("Translation\xa0with sound events: Hello.", "Hello."),
        ("Hello.\nGoodbye.", "Hello.\nGoodbye."),
    ],
)
def test_marked_line_is_the_translation_and_otherwise_all_is(text, translation):
    assert translation_in(text) == translation


@pytest.mark.parametrize(
    ("language", "text"),
    [
        *((code, "今天的天气非常好") for code in ("zh", "zh-cn", "cmn", "zho", "yue")),
        *((code, "今日はとてもいい天気です") for code in ("ja", "jpn", "ja-jp")),
        ("th", "วันนี้อากาศดีมาก"),
        ("km", "ថ្ងៃនេះអាកាសធាតុល្អ"),
        ("ko", "오늘은 날씨가 아주 정말 좋습니다"),
        ("english", "it is a fine day"),
    ],
)
def test_perfect_translation_gets_100_in_any_language_and_a_near_one_less(language, text):
    perfect, near = bleu_columns("bleu", [text, text[:-1]], [text, text], language)["bleu"]
    table = pd.DataFrame(bleu_columns("bleu", [text], [text], language))
    assert (perfect, corpus_bleu("bleu")(table, np.ones((1, 1)))[0]) == pytest.approx((100, 100))
    assert 50 < near < 100


def test_codes_of_three_letters_are_normalized_as_their_language():
    assert (normalize("火車 Go", "cmn", for_bleu=True), normalize("Go On", "eng", for_bleu=True)) == ("火车Go", "go on")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("h" + "a" * 21 + "!", "ha!"),
        ("哈" * 300, "哈"),
        ("So, " + "ha " * 19 + "yes", None),
        ("So, " + "ha, " * 200 + "ha", "So, ha"),
        ("Thank you so much. " * 20 + "Bye", "Thank you so much. Bye"),
        ("ab" * 25 + " and " + "cd" * 25, "ab and cd"),
    ],
    ids=lambda text: (text or "")[:12],
)
def test_loop_is_kept_once(text, kept):
    assert without_loops(Transcript(text, [])).text == (kept or text)


def test_words_after_a_loop_keep_their_times():
    words = [Word("Oh", 0), *(Word(" ha", 1 + place / 100) for place in range(40)), Word(" yes", 5)]
    found = without_loops(Transcript("".join(word.text for word in words), words))
    assert found[:2] == ("Oh ha yes", [Word("Oh", 0), Word(" ha", 1), Word(" yes", 5)])


@pytest.mark.torch
def test_loops_are_removed_as_by_qwens_own_rule():
    require(find_spec("transformers"), "needs the models extra")
    from transformers.models.qwen3_asr.processing_qwen3_asr import _detect_and_fix_repetitions

    @given(st.lists(st.tuples(st.text("ab 哈", min_size=1, max_size=22), st.integers(1, 45)), max_size=4))
    def agrees(runs):
        # Qwen's search stops 40 characters before the end.
        text = "".join(piece * count for piece, count in runs) + string.ascii_uppercase * 2
        assert without_loops(Transcript(text, [])).text == _detect_and_fix_repetitions(text)

    agrees()
