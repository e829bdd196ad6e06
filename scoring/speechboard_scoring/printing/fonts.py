"""Measures text in the font of figures, and finds installed fonts for the characters that it lacks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

MAIN_FONT = "DejaVu Sans"  # It comes with matplotlib.

# These are tried first, for the Chinese forms of the characters that Japanese shares.
_PREFERRED = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Micro Hei")


def beyond_main_font(text: str) -> set[str]:
    return {each for each in set(text) - {"\n"} if _advance(each) is None}


def drawn_width(text: str) -> float:
    """Returns the width of a line in em."""
    return sum(_guessed_advance(each) if (known := _advance(each)) is None else known for each in text)


@lru_cache(maxsize=20_000)
def _advance(character: str) -> float | None:
    from matplotlib.font_manager import findfont
    from matplotlib.ft2font import FT2Font, LoadFlags

    font = FT2Font(findfont(MAIN_FONT))
    if not font.get_char_index(ord(character)):
        return None
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def is_chinese(character: str) -> bool:
    return "\u2e80" <= character <= "\u9fff"


def _guessed_advance(character: str) -> float:
    """A Chinese character is square. The box that stands for a missing character is a little wider."""
    return 1.0 if is_chinese(character) else 1.2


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
