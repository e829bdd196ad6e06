"""Adds a release's stored data to this folder: `python -m tests.released.make`, once for each release.

Set the version in pyproject.toml and install the package again first, since a backup names the installed one.
"""

import shutil
import tempfile
import tomllib
from importlib.metadata import version
from pathlib import Path

from tests.live.server import Server
from tests.live.unserved import ROOT, UnservedSite
from tests.released.looking import LOOK

# The first has the most kinds of pages, questions and phases. The others add ratings with their rule, and a program.
BUNDLES = {"smartglasses": "bundle.zip", "listening": "bundle-ratings.zip", "alignment": "bundle-program.zip"}

TRIM = """
from speechboard.accounts.models import *
from speechboard.core.storage import COMPRESSED, COMPRESSED_SIZES, read_bytes
from speechboard.submissions.evaluations.copies import look_for_copies

heron, wren = (Submission.objects.filter(team__name=f"{name} (synthetic)") for name in ("Heron", "Wren"))
Submission.objects.exclude(pk__in=heron | wren).delete()
# Audio is most of the size. One system's is enough, and of enhancement only the phase with ratings stays.
heron.filter(phase__task__kind__in=["s2st", "tts"]).delete()
unrated = Phase.objects.get(task__kind="enhancement", rating_imports=None)
unrated.submissions.all().delete()
unrated.delete()

# No upload of the demo is large enough to be stored compressed, so one is sent again with a long comment.
short = wren.filter(phase__task__kind="tsa-asr", phase__feedback="full").first()
padded = file(b";;" + b" " * COMPRESSED_SIZES.start + b"\\n" + read_bytes(short.file_key), short.file_name)
declarations = {each.question.slug: each.value for each in short.declarations.all()}
long = scored(short.user, short.phase, padded, declarations=declarations)
assert long.file_key.endswith(COMPRESSED) and long.evaluation.metrics == short.evaluation.metrics

# The demo was stopped wherever its sweeper happened to be.
FingerprintJob.objects.all().delete()
follow_data_files()
look_for_copies()
drain()
look_for_copies()

organizer = User.objects.get(is_superuser=True)
organizer.set_password("a long password")
organizer.save()
"""


def main():
    release = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    if version("speechboard") != release:
        raise SystemExit(f"Release {version('speechboard')} is installed. Install {release} with `make install`.")
    target = Path(__file__).parent / release
    if target.exists():
        raise SystemExit(f"{target} exists, and a release's data is never replaced. Set the new version first.")
    with tempfile.TemporaryDirectory() as scratch:
        (made := Path(scratch, "made")).mkdir()
        with Server("demo", Path(scratch)) as server:
            demo = UnservedSite(server.folder)
        demo.script(TRIM)
        for slug, name in BUNDLES.items():
            demo.run("export", slug, made / name).check_returncode()
        demo.run("backup", made / "backup.zip").check_returncode()
        (made / "expected.json").write_text(demo.script(LOOK))
        # Restoring leaves out the files of the deleted submissions, and the program's environment.
        small = UnservedSite(Path(scratch, "small"))
        small.run("restore", made / "backup.zip").check_returncode()
        (small.folder / "secret_key").unlink()
        shutil.make_archive(made / "data", "zip", small.folder)
        shutil.move(made, target)


if __name__ == "__main__":
    main()
