"""A site that is not served, as an operator's commands and a script of the test see it."""

import subprocess
import sys
import textwrap
from pathlib import Path

from tests.live.server import SPEECHBOARD, environment

ROOT = Path(__file__).parents[2]
PRELUDE = """
import os, pathlib
from speechboard.cli.server.startup import start_django
start_django(pathlib.Path(os.environ["SPEECHBOARD_DATA_DIR"]), migrate={})
from django.utils import timezone
from speechboard.submissions.models import *
from tests.site.cast import *
"""


class UnservedSite:
    def __init__(self, folder, **variables):
        self.folder = folder
        unset = dict.fromkeys(("DATABASE_URL", "REDIS_URL", "S3_URL", "EMAIL_URL"), "")
        self.variables = environment(**unset | variables, SPEECHBOARD_DATA_DIR=str(folder))

    def run(self, *words, **variables):
        return self._run([*SPEECHBOARD, *words], variables)

    def script(self, code, migrate=False):
        done = self._run([sys.executable, "-c", PRELUDE.format(migrate) + textwrap.dedent(code)], {})
        assert done.returncode == 0, done.stderr
        return done.stdout

    def _run(self, command, variables):
        env = self.variables | variables
        return subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True, timeout=120)
