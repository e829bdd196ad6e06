import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.tasks.slu.choices import read_choice

DRINKS = ["Tea", "Coffee", "Juice", "A milkshake"]


@pytest.mark.parametrize("options", [DRINKS, []])
@pytest.mark.parametrize(
    "answer",
    [
        *["b", " Ｂ ", "(B)", "（B）", "B.", "B)", "B:", "B、", "[B]", "【B】", "**B**", '"B"', "Option B", "选B"],
        *["Answer: B", "**Answer:** B", "The answer is B.", "The correct answer is option (B).", "答案：B"],
        *["答案是B。", "正确答案为 B", "答案是选项B", "<answer>B</answer>", r"$\boxed{B}$"],
        *["<think>A? C?</think>\nB", "Not A.</think>C</think> B.", "It is black, so <answer>(B)</answer>"],
        *[r"Not A, so \boxed{\text{B}}.", r"<think>\boxed{A}</think><answer>\boxed{B}</answer>"],
        *["(B) Coffee", "B. coffee", "B.Coffee", "B - Coffee", "**B. Coffee**", "The answer is (B) Coffee."],
    ],
)
def test_a_decorated_letter_is_that_choice(answer, options):
    assert read_choice(answer, options) == "B"


@pytest.mark.parametrize("options", [DRINKS, []])
@pytest.mark.parametrize(
    "answer",
    [
        *["", "AB", "A or B", "A, B", "A/B", "(A) or (B)", "A. or B.", "(B) and A", "(A)和(B)", "(B) or (K)", "2"],
        *["Not B", "I think so", "I'm not sure", "The answer is a latte", "e.g. this", "B Coffee", "N/A", "B?"],
    ],
)
def test_anything_else_is_no_choice(answer, options):
    assert read_choice(answer, options) is None


@pytest.mark.parametrize(
    ("answer", "options", "choice"),
    [
        ("a  MILKSHAKE", DRINKS, "D"),
        ("D. A milkshake", DRINKS, "D"),
        ("B. Tea", DRINKS, None),
        ("B. Not coffee", DRINKS, None),
        ("E", DRINKS, None),
        ("3", ["4", "3"], "B"),
        ("B. -3", ["4", "3"], None),
        ("B. 13", ["4", "3"], None),
        ("B.3", ["4", "3"], "B"),
        ("A", ["B", "A"], "A"),
        ("X", ["Y", "X"], "B"),
        ("YES", ["Yes", "yes"], None),
        ("polish", ["Polish", "polish"], "B"),
        ("seven", ["two", "seven", "seven"], "B"),
        ("5'", ['5"', "5'"], "B"),
        ("5", ['5"', "5'"], None),
        (".5", ["5", "6"], None),
        ("It rains", ["It snows.", "It rains."], "B"),
        ("B. It rains", ["It snows.", "It rains."], "B"),
        ("「下雨了。」", ["下雪了", "下雨了"], "B"),
        ('**"Coffee".**', DRINKS, "B"),
        ("<answer>A</answer> or <answer>B</answer>", DRINKS, None),
        (r"<think>maybe \boxed{A} but", DRINKS, None),
        ("<THINK>A</THINK>B", DRINKS, "B"),
        ("<think>B, surely", DRINKS, None),
        ("<think>B</think>", DRINKS, None),
        ("Z", [], "Z"),
        ("(B) A milkshake, I think", [], "B"),
        ("B. 他穿T恤", [], "B"),
    ],
)
def test_the_first_rule_that_fits_decides(answer, options, choice):
    assert read_choice(answer, options) == choice


@given(st.lists(st.text("xyz 好1", min_size=2).map("w{}".format), min_size=1, max_size=26), st.data())
def test_a_letter_with_its_own_text_is_always_that_choice(options, data):
    index = data.draw(st.integers(0, len(options) - 1))
    letter = chr(ord("A") + index)
    assert read_choice(f"({letter}) {options[index]}", options) == letter


@given(st.text() | st.text("abE(). *"))
def test_any_text_is_one_of_the_choices_or_none(answer):
    assert read_choice(answer, DRINKS) in {"A", "B", "C", "D", None}
