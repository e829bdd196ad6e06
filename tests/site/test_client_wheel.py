"""What the light client's wheel holds, and where the site offers it. tests/live/test_light_client.py runs it."""

import ast
import io
import re
import sys
import tomllib
import zipfile
from importlib.metadata import PathDistribution, packages_distributions

import pytest
from django.test import Client
from django.urls import reverse
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from speechboard.config.resources import RESOURCES as ROOT
from tests.site.cast import file, make_phase

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
# Imported only on demand, with a sentence if they are missing.
OPTIONAL = {"comet", "huggingface_hub", "meeteval", "pesq", "silero_vad", "speechmos", "torch", "transformers"}
OWN = ("speechboard", "speechboard_scoring")


@pytest.fixture
def wheel(db):
    return zipfile.ZipFile(io.BytesIO(Client().get(reverse("client_wheel")).getvalue()))


@pytest.fixture
def package(wheel):
    (folder,) = (each for each in zipfile.Path(wheel).iterdir() if each.name.endswith(".dist-info"))
    return PathDistribution(folder)


def imported_modules(wheel):
    for name in wheel.namelist():
        for node in ast.walk(ast.parse(wheel.read(name))) if name.endswith(".py") else ():
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


def test_client_depends_on_what_it_imports_and_on_nothing_else(wheel, package):
    modules, names = set(imported_modules(wheel)), set(wheel.namelist())
    own = {module.replace(".", "/") for module in modules if module.partition(".")[0] in OWN}
    assert {path for path in own if not {f"{path}.py", f"{path}/__init__.py"} & names} == set()

    others = {module.partition(".")[0] for module in modules} - {*OWN, *OPTIONAL, *sys.stdlib_module_names}
    owners = packages_distributions()
    imported = {canonicalize_name(owners[module][0]) for module in others} - {"pydantic-core"}
    declared = {each.name for each in map(Requirement, package.requires) if not each.marker}
    assert declared == imported | {"tzdata"}


def test_client_gives_away_no_example_and_no_code_of_the_site(wheel):
    names = [name for name in wheel.namelist() if ".dist-info/" not in name]
    others = [name for name in names if not re.search(r"(\.py|\.mo|/py\.typed|/prompts/\w+\.txt)$", name)]
    others = [name for name in others if not re.match(r"speechboard/(templates/.*\.html|static/.*/(css|fonts)/)", name)]
    assert others == ["speechboard_scoring/audio/sample.ogg"]  # Trials and refused clips need this speech.
    parts = {name.split("/")[1] for name in names if name.startswith("speechboard/")}
    assert parts == {"__init__.py", "__main__.py", "cli", "config", "core", "display", "locale", "static", "templates"}
    assert {name for name in names if "/config/" in name} == {
        f"speechboard/config/{n}.py" for n in ("__init__", "resources")
    }


def test_pip_tells_the_client_from_the_whole_package_and_plugins_do_not(package):
    assert Version(package.version) != Version(PROJECT["version"])
    wanted = Requirement(f"speechboard=={PROJECT['version']}")
    assert package.name == wanted.name
    assert package.version in wanted.specifier


def test_extras_never_ask_a_registry_for_this_project(package):
    needs = [Requirement(line) for line in package.requires]
    assert "torch" in {each.name for each in needs if each.marker and each.marker.evaluate({"extra": "annotate"})}
    assert "speechboard" not in {each.name for each in needs}


def test_pages_that_name_a_command_show_how_to_install_it(challenge, organizer, visit):
    phase = make_phase(challenge, "tsa-asr", file("s 1 a 0 1 one\n", "ref.stm"))
    for page in (
        reverse("tokens"),
        reverse("data_files", args=[challenge.slug]),
        reverse("upload", args=[phase.pk]),
        f"{reverse('admin:challenges_datafile_add')}?challenge={challenge.pk}",
    ):
        (address,) = re.findall(r"pip install (http://testserver/[^<]+)", visit(organizer).get(page).text)
        assert visit().get(address).getvalue().startswith(b"PK"), page
