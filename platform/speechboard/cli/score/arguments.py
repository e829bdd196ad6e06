"""The arguments that the commands without a site share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from speechboard.cli.os_errors import os_reason
from speechboard_scoring.files import File
from speechboard_scoring.files.text import raw_lines
from speechboard_scoring.messages import Message, localized
from speechboard_scoring.messages.findings import Unreadable
from speechboard_scoring.options import UsageError

N = TypeVar("N", int, float)


def add_option_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--option",
        type=_option,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=localized("an option of the task; may be repeated"),
    )
    parser.add_argument(
        "--option-file",
        type=_option_file,
        action="append",
        dest="option",
        metavar="KEY=PATH",
        help=localized("an option whose value is the text of a file, such as a prompt"),
    )
    parser.add_argument(
        "--options",
        type=_options,
        default={},
        metavar="FILE",
        help=localized("options as YAML; a single --option overrides them"),
    )


def given_options(arguments: argparse.Namespace) -> dict[str, object]:
    given = dict(arguments.option)
    for key, value in arguments.option:
        if value != given[key]:
            raise UsageError(Message("The option {key} is given twice, with two values. Keep one.", key=key))
    return arguments.options | given


def _option(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(localized('write "{text}" as KEY=VALUE', text=text))
    return key, value


def _option_file(text: str) -> tuple[str, str]:
    key, path = _option(text)
    return key, _text(path)


def _options(path: str) -> dict[str, object]:
    import yaml  # It is slow to import, and seldom needed.

    try:
        values = yaml.safe_load(_text(path))
    except yaml.YAMLError as error:
        raise argparse.ArgumentTypeError(
            localized('"{path}" is not valid YAML: {error}', path=path, error=error)
        ) from None
    if not isinstance(values, dict):
        raise argparse.ArgumentTypeError(
            localized('"{path}" must have an option on each line, as in "collar: 5"', path=path)
        )
    return values


def _text(path: str) -> str:
    try:
        return "".join(raw_lines(File(path, Path(path))))
    except (OSError, Unreadable) as error:
        reason = os_reason(error) if isinstance(error, OSError) else error
        raise argparse.ArgumentTypeError(
            localized('"{path}" cannot be read: {error}', path=path, error=reason)
        ) from None


def existing_path(text: str) -> Path:
    if not text or not Path(text).exists():
        raise argparse.ArgumentTypeError(localized('there is no file or folder "{text}"', text=text))
    return Path(text)


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(localized('there is no file "{text}"', text=text))
    return Path(text)


def number_within(kind: Callable[[str], N], low: float, high: float) -> Callable[[str], N]:
    def number(text: str) -> N:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(
                localized("{text} is not from {low:,} to {high:,}", text=text, low=low, high=high)
            )
        return kind(text)

    return number
