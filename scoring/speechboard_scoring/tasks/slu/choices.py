"""Reads the one choice that an answer names. Nothing is guessed."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

# The quantifiers are possessive, so a long answer costs one pass.
_OPEN = r"""(?:[\s*_`$"'“‘(\[{<【「『]|\\(?:boxed|text|textbf)\{)*+"""
_CLOSE = r"""[\s*_`$"'”’)\]}>】」』.:、。,;!]*+"""
_LEAD = (
    r"(?:(?:(?:the|my) )?(?:(?:correct|final|right|best) )?(?:answer|option|choice)\**+(?: is| would be)?"
    r"|i choose|(?:我的|正确|最终)?(?:答案|选项)\**+(?:是|为)?|我?选择?)[\s*]*+:?"
)
_LETTER = rf"(?P<before>{_OPEN}(?:{_LEAD}{_OPEN}){{0,2}})(?<![a-z])(?P<letter>[a-z])(?![a-z0-9])"

_END_OF_THINKING = re.compile("</think>", re.IGNORECASE)
_WRAPPERS = (
    re.compile(r"<answer>((?:[^<]|<(?!/?answer>))*+)</answer>", re.IGNORECASE),
    re.compile(r"\\boxed\s*+\{((?:[^{}]|\{[^{}]*+\})*+)\}"),
)
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathrm)\{([^{}]*+)\}")
_PAIRED_MARKS = {'""', "''", "“”", "‘’", "「」", "『』", "«»", "**", "__", "``"}
_MAX_MARKS = 8
_LONE = re.compile(_LETTER + _CLOSE)
_LEADING = re.compile(_LETTER + r"""(?P<mark>["'”’]?[*)\]}>】」』.:、。]++| [-–—] )?""")
_ONLY_CLOSE = re.compile(_CLOSE)
_ABBREVIATION = re.compile(r"[a-z]\.[a-z]\.")
_LABEL = re.compile(r"[(\[]?([A-Za-z])[.):\]、．：]\s*(.+)", re.DOTALL)

# In prose, "a" is mostly the article, and a late letter is mostly a word ("I") or a symbol ("5 m").
_NAMED_CHOICE = re.compile(
    r"""
    (?<![a-z0-9'’-])
    (?: [b-h] | a (?!\ (?!(?:or|and|is)\b)\w) | [i-z] (?=[)\]】*]) )
    (?![a-z0-9'’-]|\.[a-z]\.)
    | (?:(?<=\bor\ )|(?<=\band\ )|(?<=[或和/])) [i-z] (?![a-z0-9'’-]|\ ?\w)
    """,
    re.VERBOSE,
)


def normalize(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_choice(answer: str, options: Sequence[str]) -> str | None:
    """Returns the capital letter of the choice, or None. With no options listed, any letter is a choice.

    >>> [read_choice(answer, ["Tea", "Coffee"]) for answer in ("<think>A?</think>B", "'Tea.'", "A or B")]
    ['B', 'A', None]
    """
    return choice_in(final_answer(answer), options)


def choice_in(answer: str, options: Sequence[str]) -> str | None:
    """Works as `read_choice` does, on a reply's `final_answer`."""
    return as_letter(answer, options) or as_option_text(answer, options) or as_labelled_text(answer, options)


def final_answer(reply: str) -> str:
    """Returns what follows a model's thinking, or what it marks as its answer. Two marks that differ mark nothing."""
    reply = _END_OF_THINKING.split(reply)[-1]
    if "<think>" in reply.lower():  # It was cut off before it came to an answer.
        return reply.strip()
    for wrapper in _WRAPPERS:
        marked = {content.strip() for content in wrapper.findall(reply)}
        if len(marked) == 1:
            reply = marked.pop()
    latex = _LATEX_TEXT.fullmatch(reply.strip())
    return latex[1] if latex else reply.strip()


def as_letter(answer: str, options: Sequence[str]) -> str | None:
    lone = _LONE.fullmatch(normalize(answer))
    return lone["letter"].upper() if lone and lone["letter"].upper() in _letters(options) else None


def as_option_text(answer: str, options: Sequence[str]) -> str | None:
    """The closest spelling decides, so that the options `Polish` and `polish` stay apart."""
    for spelling in (str, normalize, _bare):
        wanted = spelling(answer)
        same = [option for option in options if spelling(option) == wanted]
        if same:
            return LETTERS[options.index(same[0])] if len(set(same)) == 1 else None
    return None


def same_choice(first: str, second: str, options: Sequence[str]) -> bool:
    """Takes two letters. Options with one text are one choice."""
    texts = dict(zip(LETTERS, options, strict=False))
    return first == second or (first in texts and texts[first] == texts.get(second))


def as_labelled_text(answer: str, options: Sequence[str]) -> str | None:
    text, letters = normalize(answer), _letters(options)
    leading = _LEADING.match(text)
    if leading is None or (letter := leading["letter"].upper()) not in letters:
        return None
    rest = text[leading.end() :].lstrip()
    if options:
        decorated = leading["mark"] or leading["before"]
        option = _bare(options[LETTERS.index(letter)])
        return letter if decorated and _is_option(text[leading.end("letter") :], option) else None
    # Without a mark after it, the letter may be a word: "The answer is a milkshake".
    if not leading["mark"] or _ABBREVIATION.match(text, leading.start("letter")):
        return None
    return letter if all(other[0].upper() == letter for other in _NAMED_CHOICE.finditer(rest)) else None


def without_labels(options: Sequence[str]) -> tuple[str, ...]:
    """Options listed as `A. Tea`, `B. Coffee` lose their letters, provided that every one has its own."""
    labels = [_LABEL.fullmatch(option) for option in options]
    texts = tuple(
        label[2] for label, letter in zip(labels, LETTERS, strict=False) if label and label[1].upper() == letter
    )
    return texts if len(texts) == len(options) else tuple(options)


def _letters(options: Sequence[str]) -> str:
    return LETTERS[: len(options)] if options else LETTERS


def _bare(text: str) -> str:
    """Removes the quotation marks and emphasis around the text, and a closing full stop."""
    text = normalize(text)
    for _ in range(_MAX_MARKS):
        if len(text) > 1 and text[-1] in ".。":
            text = text[:-1].strip()
        elif len(text) > 2 and text[0] + text[-1] in _PAIRED_MARKS:
            text = text[1:-1].strip()
    return text


def _is_option(after_letter: str, option: str) -> bool:
    """Tells whether the text is the option's, with nothing but decoration on either side."""
    before, found, after = after_letter.rpartition(option)
    if not found or not _ONLY_CLOSE.fullmatch(after):
        return False
    # A mark that touches a number is part of it: "B. -5" and "B. .5" do not name the option "5".
    if option[0].isdigit() and before.endswith(" ."):
        return False
    return _ONLY_CLOSE.fullmatch(re.sub(" [-–—] ", " ", before)) is not None
