"""What a model's decoder leaves in a text: control tokens, and the marks of subwords."""

import re
from typing import NamedTuple

from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import quote

_CONTROL_TOKEN = re.compile(r"<\|[^<>|\s]{1,40}\|>|<(?:/?s|pad|blank|blk|[bes]os|sos/eos|/?think|asr_text)>")
_SUBWORD_MARK = re.compile(r"▁|(?<=\w)@@(?: |$)|(?<=\w) ##(?=\w)")


class Leftover(NamedTuple):
    kind: str
    message: str
    mended: str  # the text without it


def first_leftover(text: str) -> Leftover | None:
    if "<" in text and (token := _CONTROL_TOKEN.search(text)):
        message = Message(
            "{token} is a model's control token, which is scored as text. Decode without special tokens.",
            token=quote(token[0]),
        )
        return Leftover("control-token", message, " ".join(_CONTROL_TOKEN.sub(" ", text).split()))
    if ("▁" in text or "@@" in text or "##" in text) and (mark := _SUBWORD_MARK.search(text)):
        message = Message(
            "{mark} marks a subword. The pieces are scored as they stand, and cost errors. Join them into words.",
            mark=quote(mark[0].strip()),
        )
        mended = text.replace(" ", "").replace("▁", " ") if mark[0] == "▁" else _SUBWORD_MARK.sub("", text)
        return Leftover("subword-mark", message, " ".join(mended.split()))
    return None
