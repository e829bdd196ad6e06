"""Language codes."""

import re
from functools import cache

_UNSPACED_SCRIPTS = ("Hans", "Hant", "Jpan", "Khmr", "Laoo", "Mymr", "Thai", "Tibt")


def is_chinese(language: str) -> bool:
    return primary_language(language) == "zh"


@cache
def is_unspaced(language: str) -> bool:
    from langcodes import Language, tag_is_valid

    tag = language.replace("_", "-")
    return tag_is_valid(tag) and Language.get(tag).maximize().script in _UNSPACED_SCRIPTS


@cache
def primary_language(language: str) -> str:
    """Returns `zh` for each of `zh-CN`, `cmn` and `zho`."""
    from langcodes import standardize_tag, tag_is_valid

    code = re.split("[-_]", language.lower())[0]
    # One of two letters stays, as models know `tl` and `jw`, which the standard has replaced.
    return standardize_tag(code, macro=True).split("-")[0] if len(code) == 3 and tag_is_valid(code) else code
