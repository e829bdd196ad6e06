"""Brings the gettext catalogues up to date with the source, and compiles them. It needs none of gettext's tools.

python -m tests.catalogues [LOCALE]        (a locale, such as ja or pt_BR, starts a new language)
"""

import ast
import io
import re
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

import yaml
from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.conf import settings
from django.utils.translation.template import templatize

ROOT = Path(__file__).parents[1]
# A brace that is no part of a placeholder would stop the formatting, and so counts as one.
PLACEHOLDER = re.compile(r"\{(\w+)(?::[^{}]*)?\}|(%\(\w+\)s|</?[a-z]+[^<>]*>|%%|[{}])")
EARLIER = "An earlier wording, which stored findings and audit entries may still have."
TEMPLATE_CALL = re.compile(r"""\b(n?p?gettext|_)\(((?:u?(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"),? ?)+)""")


@dataclass(frozen=True)
class Domain:
    name: str
    folder: Path
    functions: set
    patterns: tuple
    is_stored: bool = False  # Sites store these templates, so their translations must outlive a rewording.

    def file(self, locale):
        return self.folder / locale / "LC_MESSAGES" / f"{self.name}.po"

    def read(self, locale):
        if not self.file(locale).exists():
            return Catalog(locale)
        with self.file(locale).open("rb") as stream:
            return read_po(stream, locale)

    def extracted(self):
        """Each entry as its context, its text or its two forms, and its file."""
        for path in sorted(path for pattern in self.patterns for path in ROOT.glob(pattern)):
            calls = {".py": _calls_in_python, ".yaml": _calls_in_index}.get(path.suffix, _calls_in_template)
            for name, texts in calls(path.read_text()):
                if name in self.functions and texts:
                    context = texts.pop(0) if name.startswith(("pgettext", "npgettext")) else None
                    has_plural = name == "counted" or name.startswith("n")
                    yield context, tuple(texts[:2]) if has_plural else texts[0], path.relative_to(ROOT).as_posix()


DOMAINS = [
    Domain(
        "speechboard",
        ROOT / "scoring/speechboard_scoring/locale",
        {"Message", "counted", "localized"},
        ("scoring/**/*.py", "platform/**/*.py", "fixtures/templates/index.yaml"),
        is_stored=True,
    ),
    Domain(
        "django",
        ROOT / "platform/speechboard/locale",
        {"_", "gettext_noop", *(f"{kind}gettext{lazy}" for kind in ("", "n", "p", "np") for lazy in ("", "_lazy"))},
        ("platform/**/*.py", "templates/**/*.html", "templates/**/*.txt"),
    ),
]


def locales():
    return sorted({path.name for domain in DOMAINS for path in domain.folder.glob("*/")})


def updated(domain, locale):
    """The entries that the source has, with their translations, and then those that a site may have stored."""
    old = domain.read(locale)
    new = Catalog(locale, domain.name, header_comment=f"# Speechboard in {locale}.", project="Speechboard", fuzzy=False)
    for context, text, file in domain.extracted():
        known = old.get(text, context)
        kept = {"string": known.string, "user_comments": known.user_comments} if known else {}
        new.add(text, locations=[(file, None)], context=context, flags=["fuzzy"] * bool(known and known.fuzzy), **kept)
    for entry in old if domain.is_stored else ():
        if entry.id and entry.id not in new and not entry.fuzzy and _may_be_stored(entry):
            new.add(entry.id, entry.string, auto_comments=[EARLIER], user_comments=entry.user_comments)
    return new


def as_po(catalogue):
    """With only the headers that gettext reads, so that the file changes only when an entry does."""
    write_po(stream := io.BytesIO(), catalogue, width=120, omit_header=True, include_lineno=False)
    headers = [
        f"Language: {catalogue.locale_identifier}",
        "Content-Type: text/plain; charset=utf-8",
        f"Plural-Forms: {catalogue.plural_forms}",
    ]
    head = "".join(f'"{header}\\n"\n' for header in headers)
    return f'msgid ""\nmsgstr ""\n{head}\n'.encode() + stream.getvalue().rstrip() + b"\n"


def as_mo(catalogue):
    catalogue.creation_date = catalogue.revision_date = datetime(2026, 1, 1, tzinfo=UTC)
    write_mo(stream := io.BytesIO(), catalogue)
    return stream.getvalue()


def faults(catalogue):
    for entry in filter(lambda entry: entry.id, catalogue):
        source = entry.id[-1] if entry.pluralizable else entry.id
        forms = entry.string if entry.pluralizable else [entry.string]
        if entry.fuzzy or not all(forms or [""]):
            yield f"Not translated: {source!r}"
        elif not _fits(forms, source):
            yield f"Its placeholders or tags differ: {source!r}"


def write(domain, catalogue):
    file = domain.file(catalogue.locale_identifier)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(as_po(catalogue))
    file.with_suffix(".mo").write_bytes(as_mo(catalogue))


def _may_be_stored(entry):
    """What only the commands print is never stored."""
    is_printed_only = entry.locations and all("/cli/" in file for file, _ in entry.locations)
    return all(entry.string if entry.pluralizable else [entry.string]) and not is_printed_only


def _fits(forms, source):
    """A language's singular may spell out its count, as in "one team"."""
    wanted, *found = (set(PLACEHOLDER.findall(text)) for text in (source, *forms))
    has_bare_percent = "%(" in source and any("%" in re.sub(r"%\(\w+\)s|%%", "", form) for form in forms)
    return found[-1] == wanted and all(each <= wanted for each in found) and not has_bare_percent


def _calls_in_python(source):
    """The name of each function that is called, and the literal strings that its arguments begin with."""
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        literals = takewhile(lambda argument: isinstance(getattr(argument, "value", None), str), call.args)
        yield getattr(call.func, "id", ""), [literal.value for literal in literals]


def _calls_in_template(source):
    """Django turns a template into calls among filler."""
    if not settings.configured:
        settings.configure()
    for call in TEMPLATE_CALL.finditer(templatize(source)):
        yield from _calls_in_python(f"{call[1]}({call[2]})")


def _calls_in_index(source):
    """The site makes a message of each template's title and description."""
    return [("Message", [entry[key]]) for entry in yaml.safe_load(source).values() for key in ("title", "about")]


def main():
    found = []
    for locale in sorted({*locales(), *sys.argv[1:]}):
        for domain in DOMAINS:
            write(domain, catalogue := updated(domain, locale))
            found += [f"{domain.file(locale).relative_to(ROOT)}: {fault}" for fault in faults(catalogue)]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
