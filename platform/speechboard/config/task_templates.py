"""Where tasks of other packages keep the templates of their reports."""

from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path


def task_template_folders() -> list[Path]:
    """Imports no task, since the settings call this."""
    names = sorted({entry.module.partition(".")[0] for entry in entry_points(group="speechboard.tasks")})
    packages = [folder for spec in map(find_spec, names) if spec for folder in spec.submodule_search_locations or ()]
    return [folder for package in packages if (folder := Path(package, "templates")).is_dir()]
