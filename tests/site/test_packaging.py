"""What the source distribution and the wheel hold. tests/live/test_wheel.py runs the wheel."""

import shutil
import tarfile

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from speechboard.config.resources import RESOURCES as ROOT


def included(builder, root):
    return {each.distribution_path for each in builder(str(root)).recurse_included_files()}


def test_source_distribution_gives_the_whole_wheel(tmp_path):
    (built,) = SdistBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with tarfile.open(built) as archive:
        archive.extractall(tmp_path, filter="data")
    assert included(WheelBuilder, built.removesuffix(".tar.gz")) == included(WheelBuilder, ROOT)


def test_an_operators_files_in_the_checkout_stay_out(tmp_path):
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path)
    for name in ("backup.zip", "my-site/secret_key", "platform/speechboard/__init__.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for builder in (SdistBuilder, WheelBuilder):
        names = {path.rpartition("/")[2] for path in included(builder, tmp_path)}
        assert "__init__.py" in names and names.isdisjoint({"backup.zip", "secret_key"})
