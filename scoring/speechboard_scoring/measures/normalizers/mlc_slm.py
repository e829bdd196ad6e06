"""The rules of the MLC-SLM challenge, as mubingshen/MLC-SLM-Baseline has them at aa6bb3a6."""

import re
import string

_DELETED = re.compile(f"[{re.escape(string.punctuation + '。、？！・¿¡，')}](?<!['-])")
_UNSPACED_LANGUAGE = re.compile("Japanese|Korean|Thai")
_CHARACTER = re.compile(
    "([\u0e00-\u0e7f\u1100-\u11ff\u2e80-\ua4cf\ua840-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff60\uff65-\uffdc"
    "\U00020000-\U0002ffff])"
)


def normalize(text: str, item: str) -> str:
    """The id of the utterance or the session names its language.

    >>> normalize("Don't, はい。", "Japanese-01"), normalize("Don't, はい。", "English-01")
    ("don't は い", "don't はい")
    """
    text = _DELETED.sub("", text.lower())
    if _UNSPACED_LANGUAGE.search(item):
        text = " ".join(_CHARACTER.split(text))
    return " ".join(text.split())
