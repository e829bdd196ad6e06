"""The pins install on every Python that the project admits, and keep to its own bounds."""

import tomllib
from importlib.metadata import distributions

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from speechboard.config.resources import RESOURCES as ROOT
from tests.parts import require

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
OLDEST_PYTHON = "3.11.0"


def pins(file):
    return dict(line.split("==") for line in (ROOT / file).read_text().split())


def test_every_pin_admits_the_oldest_python():
    assert OLDEST_PYTHON in SpecifierSet(PROJECT["requires-python"])
    installed = {canonicalize_name(each.name): each for each in distributions()}
    pinned = pins("requirements.txt")
    others = [name for name in pinned if name not in installed or installed[name].version != pinned[name]]
    require(not others, f"these are not installed as pinned: {', '.join(others)}")
    names = [*pinned, *(name for name in pins("requirements-models.txt") if name in installed)]
    needs = {name: installed[name].metadata.get("Requires-Python", "") for name in names}
    assert {name: python for name, python in needs.items() if OLDEST_PYTHON not in SpecifierSet(python)} == {}


def test_every_dependency_is_pinned_within_its_bounds():
    pinned = pins("requirements.txt") | pins("requirements-models.txt")
    extras = [line for extra in ("models", "s3", "postgres", "dev") for line in PROJECT["optional-dependencies"][extra]]
    for requirement in map(Requirement, PROJECT["dependencies"] + extras):
        assert pinned[canonicalize_name(requirement.name)] in requirement.specifier, requirement
