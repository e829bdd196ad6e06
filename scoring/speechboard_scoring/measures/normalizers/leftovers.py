"""What a model's decoder leaves in a text: control tokens, and the marks of subwords."""

import re
from typing import NamedTuple

from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import quote

# A tag such as <unk> or <noise> is none of these, as references have those too.
_CONTROL_TOKEN = re.compile(
    r"<\|[^<>|\s]{1,40}\|>"
    r"|<(?:/?s|pad|blank|blk|space|[bes]os|sos/eos|/?think|asr|asr_text|notimestamps|(?:start|end)_of_\w{1,20})>"
    r"|<(?:lang:[\w-]{2,10}|[a-z]{2}-[A-Z]{2})>|__[a-z]{2,3}__|\b[a-z]{3}_(?:Latn|Cyrl|Arab|Deva|Han[stg]|Jpan|Thai)\b"
)
# Maltese has the letter Ġ, but not inside a word or before three in a row.
_SUBWORD_MARK = re.compile(r"▁|(?<=[a-z])Ġ|Ġ(?=\S*+ Ġ\S*+ Ġ)|(?<=\w)@@(?: |$)|(?<=\w) ##(?=\w)")


class Leftover(NamedTuple):
    kind: str
    message: str
    cleaned: str  # This is the text without it.


def first_leftover(text: str) -> Leftover | None:
    if ("<" in text or "_" in text) and (token := _CONTROL_TOKEN.search(text)):
        message = Message(
            "{token} is a model's control token, which is scored as text. Decode without special tokens.",
            token=quote(token[0]),
        )
        return Leftover("control-token", message, " ".join(_CONTROL_TOKEN.sub(" ", text).split()))
    if ("▁" in text or "Ġ" in text or "@@" in text or "##" in text) and (mark := _SUBWORD_MARK.search(text)):
        message = Message(
            "{mark} marks a subword. The pieces are scored as they stand, and cost errors. Join them into words.",
            mark=quote(mark[0].strip()),
        )
        cleaned = text.replace(" ", "").replace(mark[0], " ") if mark[0] in "▁Ġ" else _SUBWORD_MARK.sub("", text)
        return Leftover("subword-mark", message, " ".join(cleaned.split()))
    return None
