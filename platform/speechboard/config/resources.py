"""Where the site's own files lie, and the templates of other packages' tasks."""

from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries templates, static files and fixtures inside the package; a checkout has them at its top.
RESOURCES = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]


def task_template_folders() -> list[Path]:
    """Imports no task, since the settings call this."""
    names = sorted({entry.module.partition(".")[0] for entry in entry_points(group="speechboard.tasks")})
    packages = [folder for spec in map(find_spec, names) if spec for folder in spec.submodule_search_locations or ()]
    return [folder for package in packages if (folder := Path(package, "templates")).is_dir()]
