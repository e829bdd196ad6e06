"""A program's Python and packages. uv makes each environment once, and it is kept under the hash of its contents."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, ConfigDict

from speechboard_scoring.hooks import ModelMissing
from speechboard_scoring.messages import Message

PYTHON_2 = "2.7"
NOT_INSTALLED = Message("The scoring program's Python or packages cannot be installed at the moment.")

# A package without a wheel would run its own build code outside the sandbox.
_WHEELS_ONLY = ("--only-binary", ":all:")


class Environment(BaseModel):
    model_config = ConfigDict(frozen=True)

    python: str
    packages: list[str] = []  # Each has its exact version.

    @property
    def digest(self) -> str:
        return _digest(self.python, self.packages)

    @property
    def versions(self) -> dict[str, str]:
        return {"python": self.python} | dict(package.split("==", 1) for package in self.packages)


def resolve(python: str, requirements: Sequence[str], root: Path) -> Environment:
    """The same requirements give the same versions as the first time, and then need no network."""
    if not requirements:
        return Environment(python=python)
    if python == PYTHON_2:
        raise ModelMissing(NOT_INSTALLED) from OSError(Message("Python 2 gets no packages. Port the program to 3."))
    kept = root / f"{_digest(python, requirements)}.json"
    if not kept.exists():
        with _scratch(root) as folder:
            flags = ["--no-header", "--no-annotate", "--python-version", python, *_WHEELS_ONLY]
            listing = _uv(folder, "pip", "compile", "-", *flags, lines=requirements)
            draft = Path(folder, kept.name)
            draft.write_text(Environment(python=python, packages=listing.split()).model_dump_json())
            draft.replace(kept)
    return Environment.model_validate_json(kept.read_text())


def install(environment: Environment, root: Path) -> Path:
    """Returns its folder. One whose Python has been removed is made again."""
    folder = root / environment.digest
    if (folder / "bin/python").exists():
        return folder
    with _scratch(root) as scratch:
        draft = Path(scratch, "environment")
        (_link_python_2 if environment.python == PYTHON_2 else _make)(environment, draft)
        if folder.exists() and not (folder / "bin/python").exists():
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):  # Another worker was first.
            draft.rename(folder)
    return folder


def python_folders(environment: Path) -> set[Path]:
    """Returns the folders of the interpreter that the environment links to, without the rest of its prefix."""
    link = environment / "bin/python"
    prefixes = {(link.parent / link.readlink()).parents[1], link.resolve().parents[1]}
    return {prefix / name for prefix in prefixes for name in ("bin", "lib", "lib64")}


def _make(environment: Environment, folder: Path) -> None:
    is_own = environment.python == f"{sys.version_info.major}.{sys.version_info.minor}"
    python = Path(sys.executable).resolve() if is_own else environment.python
    _uv(folder.parent, "venv", "--no-project", "--relocatable", "--python", python, folder)
    if environment.packages:
        flags = ["--no-deps", "--python", folder / "bin/python", *_WHEELS_ONLY]
        _uv(folder.parent, "pip", "install", "--requirements", "-", *flags, lines=environment.packages)
        # The environment's own Python would run the packages' start-up code here, outside the sandbox.
        compiling = ["-I", "-m", "compileall", "-qq", "-j0", str(folder / "lib")]
        subprocess.run([(folder / "bin/python").resolve(), *compiling], capture_output=True)


def _link_python_2(environment: Environment, folder: Path) -> None:
    """uv does not know Python 2, so the machine's own is used. The name on PATH may be a script that starts it."""
    try:
        command = ["python2.7", "-E", "-c", "import sys; print(sys.executable)"]
        found = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        cause = Message("The program is for Python 2. Put python2.7 on the PATH, or set the option python.")
        raise ModelMissing(NOT_INSTALLED) from OSError(cause)
    (folder / "bin").mkdir(parents=True)
    for name in ("python", "python2", "python2.7"):
        (folder / "bin" / name).symlink_to(Path(found).resolve())


def _uv(folder: Path | str, *arguments: object, lines: Sequence[str] = ()) -> str:
    from uv import find_uv_bin

    command = [find_uv_bin(), "--quiet", "--color", "never", *map(str, arguments)]
    variables = os.environ | {"UV_COMPILE_BYTECODE": "0"}  # uv would do that with the environment's own Python.
    ended = subprocess.run(command, input="\n".join(lines), cwd=folder, env=variables, capture_output=True, text=True)
    if ended.returncode:
        raise ModelMissing(NOT_INSTALLED) from OSError(" ".join(ended.stderr.split())[-2000:])
    return ended.stdout


def _scratch(root: Path) -> TemporaryDirectory[str]:
    root.mkdir(parents=True, exist_ok=True)
    return TemporaryDirectory(prefix="unfinished-", dir=root.resolve())


def _digest(python: str, packages: Sequence[str]) -> str:
    return hashlib.sha256("\n".join([python, *sorted(packages)]).encode()).hexdigest()[:16]
