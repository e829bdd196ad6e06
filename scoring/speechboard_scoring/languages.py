"""Language codes."""

import re


def is_chinese(language: str) -> bool:
    return primary_language(language) == "zh"


def primary_language(language: str) -> str:
    """`zh-CN` is `zh`."""
    return re.split("[-_]", language.lower())[0]
