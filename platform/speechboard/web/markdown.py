"""Organizers' texts as HTML. Formulas become MathML, which a browser sets with no script and no font to fetch."""

import html
import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import nh3
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.dollarmath import dollarmath_plugin

from speechboard.challenges.models import Challenge

_MATH_TAGS = {
    *("math", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mphantom", "mroot", "mrow", "mspace", "msqrt"),
    *("mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover"),
}
_MATH_ATTRIBUTES = {
    *("accent", "columnalign", "display", "displaystyle", "fence", "form", "linethickness", "lspace"),
    *("mathvariant", "maxsize", "minsize", "movablelimits", "rspace", "scriptlevel", "stretchy", "width"),
}
_TEXT = re.compile(r"\\text[a-z]*\{[^{}]*\}")
_VARIABLES = re.compile(r"\$[^$]+\$[A-Za-z{]")
# CommonMark ends no emphasis between a mark of punctuation and a letter, where Chinese never has a space.
_MARKS = "，。、：；？！（）《》【】“”"
_EMPHASIS_AT_MARK = re.compile(rf"[{_MARKS}](?=\*+\w)|\w\*+(?=[{_MARKS}])")
_AS_LETTER = "\ue000"  # This character is put there while the text is parsed.
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]{2}")


def _join_chinese_lines(state: StateCore) -> None:
    """A line's end stands for a space, which has no place between two Chinese characters."""
    for block in state.tokens:
        parts = block.children or []
        for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
            if part.type == "softbreak" and _CHINESE.match(before.content[-1:] + after.content[:1]):
                part.type = "text"


def _formula(latex: str, options: Mapping[str, Any]) -> str:
    # The converter knows `aligned` by another name only, and passes the brackets of \\text{<unk>} on as a tag.
    known = _TEXT.sub(lambda text: html.escape(text[0], quote=False), latex.replace("{aligned}", "{align*}"))
    try:
        return convert(known, display="block" if options["display_mode"] else "inline")
    except Exception:  # The converter's exceptions have no base class of their own.
        return f"<code>{html.escape(latex)}</code>"


def _shell_variable(state: StateInline, silent: bool) -> bool:
    """Keeps the first dollar sign of $DATA/$SPLIT as text."""
    if not _VARIABLES.match(state.src, state.pos):
        return False
    state.pending += "" if silent else "$"
    state.pos += 1
    return True


# With spaces and digits refused, "$5 or $10" stays text.
_parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_parser.use(
    dollarmath_plugin, allow_space=False, allow_digits=False, allow_labels=False, renderer=_formula, double_inline=True
)
_parser.inline.ruler.before("math_inline", "shell_variable", _shell_variable)
_parser.core.ruler.push("chinese_lines", _join_chinese_lines)


def render_markdown(text: str, challenge: Challenge | None = None) -> SafeString:
    """Pages are written by organizers, and an organizer must not be able to run scripts as a visitor."""
    return mark_safe(_html(text, challenge.slug if challenge else ""))


@lru_cache(maxsize=64)
def _html(text: str, slug: str) -> str:
    def to_own_image(tag: str, attribute: str, value: str) -> str:
        """A relative address names one of the challenge's images, in whichever folder its bundle kept it."""
        if not slug or (tag, attribute) != ("img", "src") or ":" in value or value.startswith("/"):
            return value
        name = posixpath.basename(unquote(urlsplit(value).path))
        return reverse("image", args=[slug, "_"]).removesuffix("_") + quote(name)

    return nh3.clean(
        _parser.render(_EMPHASIS_AT_MARK.sub(rf"\g<0>{_AS_LETTER}", text)).replace(_AS_LETTER, ""),
        tags=nh3.ALLOWED_TAGS | _MATH_TAGS,
        attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(_MATH_TAGS, _MATH_ATTRIBUTES),
        attribute_filter=to_own_image,
    )
