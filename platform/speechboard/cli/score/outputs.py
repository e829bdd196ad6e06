"""The files that a command is asked to write."""

import argparse
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from speechboard.cli.os_errors import os_reason
from speechboard_scoring import UsageError
from speechboard_scoring.messages import Message, localized


def output_path(text: str) -> Path:
    """The path is checked first, so that a slip does not cost hours of scoring."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(
            localized('"{text}" cannot be written; name a file in a folder that exists', text=text)
        )
    return path


def check_outputs(inputs: Iterable[Path | None], outputs: Mapping[str, Path | None]) -> None:
    """`outputs` has the path that each flag names."""
    taken = {path.resolve() for path in inputs if path}
    for name, path in outputs.items():
        if path is None:
            continue
        if path.resolve() in taken:
            message = Message(
                '--{name} would overwrite "{path}", which this run also uses. Name another file.', name=name, path=path
            )
            raise UsageError(message)
        # There, the next run would read it as a part of the reference or the submission.
        if taken.intersection(path.resolve().parents):
            message = Message(
                '--{name} names "{path}", in a folder that is being scored. Name a file outside it.',
                name=name,
                path=path,
            )
            raise UsageError(message)
        taken.add(path.resolve())


@contextmanager
def writing(then: Callable[[], None]) -> Iterator[None]:
    """The files come first, as a reader such as `head` can end the command. `then` prints even if the disk is full."""
    try:
        yield
    except OSError as error:
        raise UsageError(Message("The results could not be written: {error}.", error=os_reason(error))) from None
    finally:
        then()
