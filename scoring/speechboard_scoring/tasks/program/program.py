"""Reading a program's files. None of it is run here."""

import hashlib
import posixpath
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from speechboard_scoring.files import File, limits, open_files
from speechboard_scoring.files.file import file_sha256
from speechboard_scoring.files.text import raw_lines
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Unreadable, quote
from speechboard_scoring.messages.sizes import format_size
from speechboard_scoring.options import validation_reason
from speechboard_scoring.tasks.program.environments import PYTHON_2, Environment
from speechboard_scoring.tasks.program.layout import Layout, paths_of
from speechboard_scoring.tasks.program.options import Column, Declared

METADATA = ("metadata.yaml", "metadata")
REQUIREMENTS = "requirements.txt"
MAX_METADATA_BYTES = 64 << 10
FILES_LISTED = 100

# Programs for Codabench take these for granted, as its images have them. The keys are the names that are imported.
USUAL_PACKAGES = {name: name for name in ("matplotlib", "numpy", "pandas", "psutil", "scipy", "seaborn", "torch")}
USUAL_PACKAGES |= {"sklearn": "scikit-learn", "yaml": "pyyaml"}

# A program that says np.float needs versions from before 2023. Some catch the error, and then write a stand-in score.
OLD_PACKAGES = ["numpy<1.24", "scipy<1.12"]

_OLD_NUMPY = re.compile(r"^[^#\n]*\b(np|numpy)\.(float|int)\b", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
_PRINT_STATEMENT = re.compile(r"""^[ \t]*print[ \t]+["']""", re.MULTILINE)


class Metadata(Declared):
    """Other keys are ignored, as programs for CodaLab have some."""

    command: str = Field(min_length=1, max_length=4000, pattern=r"^[^\x00]*$")
    queue: Literal["score", "gpu"] = "score"


class Program(BaseModel):
    """All that is known of a program, apart from its files. A setup stores this."""

    model_config = ConfigDict(frozen=True)

    digest: str  # It depends on the names and contents alone, however they were packed.
    metadata: Metadata  # The options are applied to it.
    files: list[str]
    file_count: int
    requirements: list[str]
    environment: Environment | None = None
    layout: Layout = Layout()

    @property
    def columns(self) -> list[Column]:
        return self.metadata.metrics

    @property
    def item_fields(self) -> list[str]:
        return list(dict.fromkeys(name for column in self.columns for name in column.item_fields))


def read_program(path: Path, options: Declared) -> Program:
    """Raises `Unreadable`."""
    with open_files(path) as found:
        files = program_files(found)
        metadata = _metadata(files)
        stated = {name: value for name in Declared.model_fields if (value := getattr(options, name))}
        metadata = metadata.model_copy(update=stated)
        python = metadata.python or _likely_python(metadata.command, files)
        return Program(
            digest=_digest(files),
            metadata=metadata.model_copy(update={"python": python}),
            files=sorted(files)[:FILES_LISTED],
            file_count=len(files),
            requirements=_requirements(files[REQUIREMENTS]) if REQUIREMENTS in files else _imported(files),
        )


def program_files(files: Sequence[File]) -> dict[str, File]:
    """Returns the files by their paths from the folder of the metadata. Bytecode changes with every run."""
    by_path = {name: file for name, file in paths_of(files).items() if "__pycache__" not in name.split("/")}
    described = sorted((name for name in by_path if posixpath.basename(name) in METADATA), key=lambda n: n.count("/"))
    if not described:
        if len(by_path) == 1 and (script := next(iter(by_path.values()))).suffix == ".py":
            return {posixpath.basename(script.name): script}
        message = Message(
            "The program has no metadata.yaml. Add one with its command, as in: command: python score.py $input $output"
        )
        raise Unreadable(message, code="no-metadata")
    root = described[0].removesuffix(posixpath.basename(described[0]))
    if outside := [name for name in by_path if not name.startswith(root)]:
        message = Message("This file lies outside the folder of {file}. Pack that folder alone.", file=described[0])
        raise Unreadable(message, outside[0], code="outside-program")
    return {name.removeprefix(root): file for name, file in by_path.items()}


def _metadata(files: Mapping[str, File]) -> Metadata:
    import yaml  # It is slow to import.

    file = next((files[name] for name in METADATA if name in files), None)
    if file is None:
        return Metadata(command=f"python {shlex.quote('./' + next(iter(files)))} $input $output")
    try:
        # Every value stays text until the schema reads it, or Python 3.10 would become 3.1.
        return Metadata.model_validate(yaml.load(_small_text(file), yaml.BaseLoader) or {})
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        message = Message("This is not valid YAML: {cause}.", cause=getattr(error, "problem", error))
        raise Unreadable(message, file.name, mark and mark.line + 1, code="bad-metadata") from None
    except ValidationError as error:
        raise Unreadable(sentences(*map(_explain, error.errors()[:5])), file.name, code="bad-metadata") from None


def _explain(problem: Mapping[str, Any]) -> str:
    if not problem["loc"]:
        return Message("Write a key and its value on each line, as in: command: python score.py $input $output")
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    return Message("{key}: {reason}.", key=key, reason=validation_reason(problem))


def _small_text(file: File) -> str:
    if file.path.stat().st_size > MAX_METADATA_BYTES:
        limit = format_size(MAX_METADATA_BYTES)
        raise Unreadable(Message("This file may hold {limit} at most.", limit=limit), file.name, code="file-too-large")
    return "".join(raw_lines(file))


def _requirements(file: File) -> list[str]:
    """An address, a path or one of pip's own options would let a program read or fetch anything as the worker."""
    from packaging.requirements import InvalidRequirement, Requirement

    found = []
    for number, line in enumerate(_small_text(file).splitlines(), 1):
        if text := line.partition("#")[0].strip():
            try:
                requirement = Requirement(text)
            except InvalidRequirement:
                requirement = None
            if requirement is None or requirement.url or requirement.name.endswith((".whl", ".gz", ".zip")):
                message = Message(
                    "{text} is not a package's name and version, as in numpy==2.1.0. "
                    "Addresses, paths and options are not taken. Put such code among the program's own files.",
                    text=quote(text),
                )
                raise Unreadable(message, file.name, number, code="bad-requirement")
            found.append(str(requirement))
    return found


def _imported(files: Mapping[str, File]) -> list[str]:
    sources = [_source(file) for file in files.values() if file.suffix == ".py"]
    imports = [package or several for source in sources for package, several in _IMPORT.findall(source)]
    names = {name for each in imports for name in re.split(r"[\s.,]+", each)}
    usual = sorted(USUAL_PACKAGES[name] for name in names & USUAL_PACKAGES.keys())
    return usual + (OLD_PACKAGES if any(map(_OLD_NUMPY.search, sources)) else [])


def _likely_python(command: str, files: Mapping[str, File]) -> str:
    """CodaLab ran Python 2 unless told otherwise, and some of its programs still need that."""
    words = {posixpath.basename(word) for word in command.split()}
    scripts = [file for name, file in files.items() if name in words and file.suffix == ".py"]
    is_old = any(_PRINT_STATEMENT.search(_source(script)) for script in scripts)
    return PYTHON_2 if is_old else f"{sys.version_info.major}.{sys.version_info.minor}"


def _source(file: File) -> str:
    return file.head(limits.MIB).decode("utf-8-sig", errors="replace")


def _digest(files: Mapping[str, File]) -> str:
    whole = hashlib.sha256()
    for name, file in sorted(files.items()):
        whole.update(f"{name}\0".encode() + bytes.fromhex(file_sha256(file.path)))
    return whole.hexdigest()
