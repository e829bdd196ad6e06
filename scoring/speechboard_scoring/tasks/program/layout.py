"""Where a program finds each file. It reads fixed paths, while people wrap and name their files as they like."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from pydantic import BaseModel, ConfigDict

from speechboard_scoring.files import File
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import EXAMPLES_SHOWN, Findings, Unreadable, quote

MAX_NAME_BYTES = 255

Paths = dict[str, File]


class Layout(BaseModel):
    """How the reference and the example submission lay when the program scored them."""

    model_config = ConfigDict(frozen=True)

    unwraps_reference: bool = False
    folder: str = ""  # All of the example's files are below it.
    top_folders: list[str] = []
    names: list[str] = []  # These are the example's paths, if it has only a few.

    @classmethod
    def of(cls, example: Mapping[str, File], unwraps_reference: bool) -> "Layout":
        return cls(
            unwraps_reference=unwraps_reference,
            folder=_common_folder(example),
            top_folders=sorted({name.partition("/")[0] for name in example if "/" in name}),
            names=sorted(example) if len(example) <= EXAMPLES_SHOWN else [],
        )

    def of_reference(self, files: Sequence[File]) -> Paths:
        return unwrapped(paths_of(files)) if self.unwraps_reference else paths_of(files)

    def of_submission(self, files: Sequence[File], findings: Findings) -> Paths:
        """Lays a submission out as the example was."""
        if not files:
            raise Unreadable(Message("The folder or archive is empty. Add your files."), code="no-file-to-read")
        paths, own_folder = paths_of(files), ""
        while (top := _common_folder(paths).partition("/")[0]) and top not in self.top_folders:
            paths, own_folder = {name.removeprefix(f"{top}/"): file for name, file in paths.items()}, top
        if self.folder and not any(name.partition("/")[0] in self.top_folders for name in paths):
            paths = {f"{self.folder}/{name}": file for name, file in paths.items()}
            if own_folder:
                findings.warning("renamed", _scored_as(f"{self.folder}/"), f"{own_folder}/")
        if len(paths) == len(self.names) == 1 and list(paths) != self.names:
            (file,), expected = paths.values(), PurePosixPath(self.names[0])
            if file.suffix == expected.suffix.lower():
                findings.warning("renamed", _scored_as(expected.name), file.name)
                return {self.names[0]: file}
        return paths


def _scored_as(name: str) -> str:
    return Message("It is scored as {name}, which the program reads.", name=quote(name))


def paths_of(files: Sequence[File]) -> Paths:
    """An archive can hold names that no disk can."""
    paths = {file.name: file for file in files}
    for name in paths:
        is_below_a_file = any(str(parent) in paths for parent in PurePosixPath(name).parents)
        if is_below_a_file or "\0" in name or max(len(part.encode()) for part in name.split("/")) > MAX_NAME_BYTES:
            message = Message("The name {name} is too long, or cannot be that of a file. Rename it.", name=quote(name))
            raise Unreadable(message, code="bad-name")
    return paths


def unwrapped(paths: Paths) -> Paths:
    folder = _common_folder(paths)
    return {name.removeprefix(f"{folder}/"): file for name, file in paths.items()}


def _common_folder(paths: Mapping[str, File]) -> str:
    return posixpath.commonpath([posixpath.dirname(name) for name in paths]) if paths else ""
