from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

from speechboard_scoring.formats.answer_columns import Row
from speechboard_scoring.measures.normalizers import chime8, open_asr
from speechboard_scoring.measures.normalizers.english import without_brackets
from speechboard_scoring.measures.normalizers.rules import Rule, normalizer
from speechboard_scoring.measures.normalizers.style import Style
from speechboard_scoring.measures.normalizers.text_reader import TextReader
from speechboard_scoring.messages.findings import Findings
from tests.examples import examples

WORDS = (
    "the Colour and a half one Two, twenty-one hundred point oh double minus per cent dollars $5 3.5 1,000 % . ' 's "
    "he's been um, Hmm. Mr. cause [noise] (so <b > ) café naïve ß İ ½ ㈠ 好 好的。 ﷺ second won't "
    "I b. nd all right e-mail wi fi it's uh's 'em $ 21st 000 sci-fi"
)


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("smartglasses", "价格是12块5毛，一共200元。", "价 格 是 十 二 块 五 毛 一 共 二 百 元"),
        ("smartglasses", "0 007 110 1001", "零 七 一 百 一 十 一 千 零 一"),
        ("smartglasses", "100000 100000001 10010", "十 万 一 亿 一 一 万 一 十"),
        ("smartglasses", "０.５０ 1.2.3 1,000", "零 点 五 零 一 点 二 三 一 零"),
        ("smartglasses", "1000000000002", " ".join("一" + "零" * 11 + "二")),
        ("smartglasses", "1\u200b2 Tom's E-mail★ 𠮷家", "十 二 Tom's Email 𠮷 家"),
        ("whisper-english", "Mr. Brown's colour, um, twenty-one [noise]", "mister brown is color 21"),
        ("whisper-basic", "Größe (leise): 5 km!", "größe 5 km"),
        (
            "chime8",
            "Uh-huh, John’s got 100 or 101, not 1001 [laughs]",
            "john has got hundred or one hundred one not 1001",
        ),
        ("chime8", "We ain't in the 90s: 70 000 at 5%.", "we ain not in the nineties seventy thousand at five percent"),
        ("open-asr", "OK, it's been Jon's 5 G wi-fi, a b and I a m", "okay it has been john s5g wifi a b and i am"),
        ("open-asr", "你 好", "你好"),
        ("mlc-slm", "¿Qué? “안녕”… e\u0301-Mail's", "qué “ 안 녕 ”… e\u0301-mail's"),
        ("multilingual", "¿Qué? l'été, peut-être… 안녕 ดี e\u0301", "qué l'été peut-être 안 녕 ด ี é"),
    ],
)
def test_a_rule_gives_its_text(rule, text, expected):
    assert normalizer(rule)(text, "Korean-1") == expected


@pytest.mark.parametrize(
    ("rule", "package"), [("whisper-english", EnglishTextNormalizer()), ("whisper-basic", BasicTextNormalizer())]
)
@examples(500)
@given(words=st.lists(st.sampled_from(WORDS.split()), max_size=5))
def test_whispers_rules_are_the_packages_whatever_shortcut_is_taken(rule, package, words):
    assert normalizer(rule)(" ".join(words), "") == " ".join(package(" ".join(words)).split())


@pytest.mark.parametrize("module", [chime8, open_asr])
@examples(500)
@given(words=st.lists(st.sampled_from(WORDS.split()), max_size=6))
def test_going_by_phrase_changes_nothing(module, words):
    text = " ".join(words)
    assert module.normalize(text) == module._normalize(without_brackets(text.lower()))


def read(rule, texts, style=None):
    findings = Findings()
    rows = [Row("Thai-1", text, "file", 7) for text in texts]
    return TextReader(rule, findings, style or Style()).read(texts, rows), findings.to_list()


@pytest.mark.parametrize("rule", get_args(Rule))
@given(texts=st.lists(st.text() | st.text("好這1aA' ，▁"), max_size=3))
def test_any_text_becomes_words_with_single_spaces_whatever_is_read_with_it(rule, texts):
    style = Style(is_simplified=True, case="lower")
    scored, findings = read(rule, texts, style)
    alone = [read(rule, [text], style) for text in texts]
    assert scored == [" ".join(text.split()) for (text,), _ in alone]
    assert {each.code for each in findings} == {each.code for _, own in alone for each in own}


@pytest.mark.parametrize(
    ("rule", "text", "warned"),
    [
        ("smartglasses", "你好，goin' 走！", False),
        ("multilingual", "well - 'tis 你好。", False),
        ("whisper-english", "Five percent, okay?", False),
        ("smartglasses", "«你好»", True),
        ("whisper-basic", "你好", True),
    ],
)
def test_only_what_a_rule_leaves_by_accident_draws_a_warning(rule, text, warned):
    assert bool(read(rule, [text])[1]) == warned


@pytest.mark.parametrize("text", ["[" * 100_000, "9" * 5000], ids=["brackets", "digits"])
def test_text_that_whisper_would_choke_on_is_an_error(text):
    assert [(each.severity, each.line) for each in read("whisper-english", [text])[1]] == [("error", 7)]
