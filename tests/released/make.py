"""Adds a release's stored data to this folder: `python -m tests.released.make`, once for each release."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.live.server import Server
from tests.live.unserved import UnservedSite
from tests.released.looking import LOOK

TRIM = """
from speechboard.accounts.models import *
Submission.objects.exclude(team__name__in=["Heron (synthetic)", "Wren (synthetic)"]).delete()
# Audio is most of the size, and one system's is enough.
Submission.objects.filter(team__name="Heron (synthetic)", phase__task__kind="s2st").delete()
organizer = User.objects.get(is_superuser=True)
organizer.set_password("a long password")
organizer.save()
"""


def main():
    target = Path(__file__).parent / version("speechboard")
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        with Server("demo", Path(scratch)) as server:
            demo = UnservedSite(server.folder)
        demo.script(TRIM)
        demo.run("export", "smartglasses", target / "bundle.zip").check_returncode()
        demo.run("backup", target / "backup.zip").check_returncode()
        (target / "expected.json").write_text(demo.script(LOOK))
        # Restored, since that leaves out the files of the deleted submissions.
        small = UnservedSite(Path(scratch) / "small")
        small.run("restore", target / "backup.zip").check_returncode()
        (small.folder / "secret_key").unlink()
        shutil.make_archive(target / "data", "zip", small.folder)


if __name__ == "__main__":
    main()
