"""What each release stored still opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from tests.live.unserved import UnservedSite
from tests.released.looking import LOOK

pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name
)


def test_data_folder_opens(release, tmp_path):
    shutil.unpack_archive(release / "data.zip", tmp_path)
    assert json.loads(UnservedSite(tmp_path).script(LOOK, migrate=True)) == json.loads(
        (release / "expected.json").read_text()
    )


def test_backup_is_restored(release, tmp_path):
    UnservedSite(tmp_path).run("restore", release / "backup.zip").check_returncode()
    assert json.loads(UnservedSite(tmp_path).script(LOOK)) == json.loads((release / "expected.json").read_text())


def test_bundle_is_imported_and_its_references_pass(release, tmp_path):
    UnservedSite(tmp_path).run("import", release / "bundle.zip").check_returncode()
    ready = (
        UnservedSite(tmp_path)
        .script("drain(); print(*(p.path for p in Phase.objects.all() if p.active_setup))")
        .split()
    )
    assert len(ready) == 7
    assert set(ready) < set(json.loads((release / "expected.json").read_text()))
