import argparse
import shlex
from pathlib import Path

from django.utils.text import slugify

from speechboard.challenges.bundles.templates import DEFAULT, templates, write_template
from speechboard_scoring.files.folders import is_in_use


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        nargs="?",
        help="a new or empty folder; its name becomes the challenge's slug (default: the template's name)",
    )
    parser.add_argument("--template", choices=templates(), default=DEFAULT, metavar="NAME", help="one of those below")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "templates:\n" + "\n".join(f"  {name:<14}{each.about}" for name, each in templates().items())


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder or Path(arguments.template)
    if is_in_use(folder):
        raise SystemExit(f"{folder} is in use. Name a new or empty folder.")
    try:
        manifest = write_template(arguments.template, folder, slugify(folder.resolve().name)[:50] or "my-challenge")
    except OSError as error:
        raise SystemExit(f"{folder} cannot be written: {error.strerror or error}.") from None
    print(f"Edit {manifest}, replace the synthetic references, then run: speechboard import {shlex.quote(str(folder))}")
    return 0
