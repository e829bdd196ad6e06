"""Words that are made in one place, perhaps stored, and read elsewhere in the reader's own language."""

import gettext
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property, lru_cache, reduce
from pathlib import Path
from string import Formatter
from typing import Any

DOMAIN = "speechboard"
LOCALE = Path(__file__).parents[1] / "locale"
ENGLISH = "en"

# A wording is JSON data: a plain string, or a `template` with `values` (and `plural` and `count`) or with `parts`.
Wording = str | dict[str, Any]


class Message(str):
    """English text that remembers its template and its values. The template must be a literal, to be extracted.

    A value that is no `Message` is only ever text. An f-string, `+` or `join` would forget the template.

    >>> Message("{count:,} more like this", count=1200)
    '1,200 more like this'
    """

    _source: tuple[str, dict[str, object]]

    def __new__(cls, template: str, /, **values: object) -> "Message":
        message = str.__new__(cls, template.format_map(values) if values else template)
        message._source = template, values
        return message

    @cached_property
    def wording(self) -> dict[str, Any]:
        """It is built on first use, since of a million findings that are alike only the first is kept."""
        template, values = self._source
        return {"template": template, "values": _formatted(template, values)}

    def __str__(self) -> "Message":
        """This keeps `str(error)` translatable."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_wording, (self.wording,)


def counted(singular: str, plural: str, count: int, /, **values: object) -> Message:
    """The templates may hold `{count}`.

    >>> counted("{count} line is blank.", "{count} lines are blank.", 1200)
    '1,200 lines are blank.'
    """
    formatted = _formatted(plural, values) | {"count": f"{count:,}"}
    return _from_wording({"template": singular, "plural": plural, "count": int(count), "values": formatted})


def joined(parts: Iterable[object], pattern: Message | None = None) -> Message:
    """Joins `parts` with commas, or by a pattern with `{first}` and `{second}`. Empty parts are left out."""
    kept = [wording_of(part) for part in parts if part != ""]
    return _from_wording({"template": str.__str__(pattern or Message("{first}, {second}")), "parts": kept})


def sentences(*parts: object) -> Message:
    """Joins sentences with a space, which Chinese leaves out."""
    return joined(parts, Message("{first} {second}"))


def lines(parts: Iterable[object]) -> Message:
    return _from_wording({"template": "{first}\n{second}", "parts": [wording_of(part) for part in parts]})


def listed(heading: str, entries: Iterable[object]) -> Message:
    return _from_wording(
        {"template": "{first}\n  {second}", "parts": [wording_of(part) for part in (heading, *entries)]}
    )


def wording_of(value: object) -> Wording:
    text = str(value)
    return text.wording if isinstance(text, Message) else str.__str__(text)


def from_wording(wording: Wording) -> str:
    return wording if isinstance(wording, str) else _from_wording(wording)


def with_values_changed(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to every part of the text that is no template, at any depth."""

    def changed(wording: Wording) -> Wording:
        if isinstance(wording, str):
            return change(wording)
        if "parts" in wording:
            return wording | {"parts": [changed(part) for part in wording["parts"]]}
        return wording | {"values": {name: changed(value) for name, value in wording["values"].items()}}

    return from_wording(changed(wording_of(text)))


def translated(value: object, language: str | None = None) -> str:
    """Returns a `Message` in that language, or by default in the reader's. Anything else is returned as it is."""
    return _render(wording_of(value), _catalogue(language or reader_language()))


def localized(template: str, /, **values: object) -> str:
    """Translates at once, for text that is shown without Django and is never stored."""
    return translated(Message(template, **values))


def reader_language() -> str:
    return _ask_language() or ENGLISH


def follow_language(ask: Callable[[], str | None]) -> None:
    """A program with many readers calls this. Without it, the language is that of the locale."""
    global _ask_language
    _ask_language = ask


def locale_language() -> str:
    """Reads gettext's variables, so `zh_CN.UTF-8` gives `zh-hans`."""
    setting = next(filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return _nearest_language(setting)


@cache
def languages() -> list[str]:
    """Returns English, and each language that has a catalogue."""
    found = (path.parents[1].name for path in LOCALE.glob(f"*/LC_MESSAGES/{DOMAIN}.mo"))
    return [ENGLISH, *sorted(name.lower().replace("_", "-") for name in found)]


@cache
def _nearest_language(setting: str) -> str:
    for name in setting.split(":"):
        wanted = name.partition(".")[0].partition("@")[0].lower().replace("_", "-")
        alike = [code for code in languages() if code.partition("-")[0] == wanted.partition("-")[0]]
        if alike:
            return wanted if wanted in alike else alike[0]
    return ENGLISH


_ask_language: Callable[[], str | None] = locale_language
_UNTRANSLATED = gettext.NullTranslations()


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    for path in LOCALE.glob(f"*/LC_MESSAGES/{DOMAIN}.mo"):
        if path.parents[1].name.lower().replace("_", "-") == language:
            with path.open("rb") as stream:
                return gettext.GNUTranslations(stream)
    return _UNTRANSLATED


def _from_wording(wording: dict[str, Any]) -> Message:
    message = str.__new__(Message, _render(wording, _UNTRANSLATED))
    message.wording = wording
    return message


def _render(wording: Wording, catalogue: gettext.NullTranslations) -> str:
    if isinstance(wording, str):
        return wording
    if "plural" in wording:
        template = catalogue.ngettext(wording["template"], wording["plural"], wording["count"])
    else:
        template = wording["template"] and catalogue.gettext(wording["template"])
    if "parts" in wording:
        parts = [_render(part, catalogue) for part in wording["parts"]] or [""]
        return reduce(lambda first, second: _filled(template, {"first": first, "second": second}), parts)
    values = {name: _render(value, catalogue) for name, value in wording["values"].items()}
    return _filled(template, values) if values else template


def _filled(template: str, values: Mapping[str, str]) -> str:
    return "".join([literal + values[name] if name else literal for literal, name, _ in _pieces(template)])


def _formatted(template: str, values: Mapping[str, object]) -> dict[str, Wording]:
    """Numbers become text at once, so a translation names its values and need not repeat their formats."""
    formats = {name: spec for _, name, spec in _pieces(template)} if values else {}
    return {
        name: format(value, spec) if (spec := formats.get(name)) else wording_of(value)
        for name, value in values.items()
    }


@lru_cache(maxsize=4096)
def _pieces(template: str) -> list[tuple[str, str | None, str | None]]:
    return [(literal, name, spec) for literal, name, spec, _ in Formatter().parse(template)]
