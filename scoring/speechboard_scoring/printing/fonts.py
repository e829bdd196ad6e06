"""Finds installed fonts for the characters that matplotlib's own font lacks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

MAIN_FONT = "DejaVu Sans"  # It comes with matplotlib.

# These are tried first, for the Chinese forms of the characters that Japanese shares.
_PREFERRED = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Micro Hei")


def beyond_main_font(text: str) -> set[str]:
    from matplotlib.font_manager import findfont, get_font

    font = get_font(findfont(MAIN_FONT))
    return {each for each in set(text) - {"\n"} if not font.get_char_index(ord(each))}


def fallback_fonts(characters: set[str]) -> tuple[list[str], set[str]]:
    """Returns the families that have these characters, and the characters that no font has."""
    from matplotlib.ft2font import FT2Font

    families: list[str] = []
    missing = set(characters)
    if not missing:
        return families, missing
    for family, path in _installed():
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):  # The font was removed after matplotlib listed it.
            continue
        found = {each for each in missing if font.get_char_index(ord(each))}
        if found:
            families.append(family)
            missing -= found
        if not missing:
            break
    return families, missing


def _installed() -> Iterator[tuple[str, str]]:
    from matplotlib import get_data_path
    from matplotlib.font_manager import fontManager

    _add_new_fonts()
    # Those that come with matplotlib are for formulas, or have a placeholder for every character.
    upright = [font for font in fontManager.ttflist if font.style == "normal"]
    paths = {font.name: font.fname for font in upright if not Path(font.fname).is_relative_to(get_data_path())}
    for family in dict.fromkeys([*_PREFERRED, *sorted(paths)]):
        if family in paths:
            yield family, paths[family]


@cache
def _add_new_fonts() -> None:
    """matplotlib saves its list of fonts on first use, and never sees one that is installed later."""
    from matplotlib.font_manager import findSystemFonts, fontManager

    for path in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError):  # A font of coloured bitmaps cannot be added.
            fontManager.addfont(path)
