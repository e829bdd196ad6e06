"""The light client: this package without the site's files and dependencies.

It keeps the package's name, so that pip puts one in the other's place and no file ever has two owners, and so that a
plug-in which depends on `speechboard` is content with it. `client/backend.py` runs this with only Hatchling installed.
"""

import tempfile
import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from speechboard.config.resources import RESOURCES

_PYPROJECT = tomllib.loads((RESOURCES / "pyproject.toml").read_text(encoding="utf-8"))
_PROJECT, _CLIENT = _PYPROJECT["project"], _PYPROJECT["tool"]["speechboard"]["client"]

# With an equal version, pip would take the client for the whole package, and leave it in place.
VERSION = f"{_PROJECT['version']}+client"
WHEEL_NAME = f"{_PROJECT['name']}-{VERSION}-py3-none-any.whl"


def write_wheel(folder: Path) -> Path:
    """The same files give the same bytes, in every process of a site."""
    from hatchling.builders.wheel import WheelBuilder  # It is slow to import, and seldom needed.

    target = {"bypass-selection": True, "force-include": _files()}
    config = {"project": _project(), "tool": {"hatch": {"build": {"targets": {"wheel": target}}}}}
    with tempfile.TemporaryDirectory() as empty:  # Hatchling adds what it finds in a project's folder.
        (wheel,) = WheelBuilder(empty, config=config).build(directory=str(folder), versions=["standard"])
    return Path(wheel)


def _project() -> dict[str, Any]:
    return {key: _PROJECT[key] for key in ("name", "requires-python", "scripts", "entry-points")} | {
        "version": VERSION,
        "description": _CLIENT["description"],
        "dependencies": [
            line for line in _PROJECT["dependencies"] if Requirement(line).name in _CLIENT["dependencies"]
        ],
        "optional-dependencies": {extra: _PROJECT["optional-dependencies"][extra] for extra in _CLIENT["extras"]},
    }


def _files() -> dict[str, str]:
    """Maps each file's path here to its path in the wheel."""
    files = {}
    for package, patterns in _CLIENT["files"].items():
        spec = find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for pattern in patterns:
            for path in sorted(folder.glob(pattern)):
                files[str(path)] = path.relative_to(folder.parent).as_posix()
    for name, patterns in _CLIENT["resources"].items():
        for path in sorted(path for pattern in patterns for path in (RESOURCES / name).glob(pattern)):
            files[str(path)] = f"speechboard/{path.relative_to(RESOURCES).as_posix()}"
    return files
