"""The site's templates with no site behind them, for a page that is one file.

`templates/standalone` takes the place of the frame and the pager, and this module's `url` that of Django's.
"""

import base64
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import django
from django.conf import settings
from django.template import Context, Engine, Library
from django.utils import translation
from django.utils.safestring import SafeString, mark_safe

from speechboard.config.resources import RESOURCES, task_template_folders
from speechboard_scoring.messages import reader_language

STATIC = RESOURCES / "static/speechboard"
STYLE_SHEETS = ("colours", "base", "components", "results", "reports", "standalone", "chinese")

# Users' text is escaped, so none of it can hold the quotation mark or the angle bracket that these look for.
_ID = re.compile(r'( id="| aria-labelledby="| href="#)(?!system-)')
_HEADING = re.compile(r"(</?h)([2-4])\b")
_FONT = re.compile(r'url\("\.\./(fonts/[\w.-]+)"\)')

register = Library()


@register.simple_tag(takes_context=True)
def url(context: Context, route: str, *arguments: Any) -> str:
    return context["link_to"](route, arguments[-1] if arguments else None)


def start_django() -> None:
    """Django is needed for its templates and its translations alone."""
    if not settings.configured:
        settings.configure(LOCALE_PATHS=[Path(__file__).parents[1] / "locale"], LANGUAGE_CODE="en")
        django.setup()
        translation.activate(reader_language())


def render(names: Sequence[str], context: Mapping[str, Any]) -> SafeString:
    """Renders the first of these templates that exists."""
    return _engine().select_template(list(names)).render(Context(dict(context)))


def as_part(html: str, prefix: str, depth: int) -> SafeString:
    """Makes a page's content fit into another page: its ids get a prefix, and its headings go `depth` levels down."""
    html = _ID.sub(lambda found: f"{found[1]}{prefix}-", html)
    return mark_safe(_HEADING.sub(lambda found: f"{found[1]}{min(6, int(found[2]) + depth)}", html))


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def styles() -> SafeString:
    text = "".join((STATIC / f"css/{name}.css").read_text(encoding="utf-8") for name in STYLE_SHEETS)
    return mark_safe(
        _FONT.sub(lambda found: f'url("{data_url((STATIC / found[1]).read_bytes(), "font/woff2")}")', text)
    )


@cache
def _engine() -> Engine:
    return Engine(
        dirs=[
            str(RESOURCES / "templates/standalone"),
            str(RESOURCES / "templates"),
            *map(str, task_template_folders()),
        ],
        builtins=["django.templatetags.i18n", "speechboard.display.tags", __name__],
        libraries={name: f"django.templatetags.{name}" for name in ("i18n", "l10n")},
    )
