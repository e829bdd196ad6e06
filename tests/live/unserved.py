"""A site that is not served, as an operator's commands and a script of the test see it."""

import sqlite3
import subprocess
import sys
import tempfile
import textwrap
from contextlib import closing
from functools import cache
from pathlib import Path

from speechboard.config.data_folder import DATABASE
from tests.live.server import SPEECHBOARD, environment

ROOT = Path(__file__).parents[2]
PRELUDE = """
import gc, os, pathlib
gc.set_threshold(200_000)  # as the command does
from speechboard.cli.server.startup import start_django
start_django(pathlib.Path(os.environ["SPEECHBOARD_DATA_DIR"]), migrate={})
from django.contrib.auth.hashers import PBKDF2PasswordHasher
PBKDF2PasswordHasher.iterations = 1  # or each new person would take half a second
from django.utils import timezone
from speechboard.challenges.models import *
from speechboard.submissions.models import *
from speechboard.teams.models import Team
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

    def query(self, statement):
        """Goes straight to SQLite, so it also reads a database that is not migrated yet."""
        with closing(sqlite3.connect(self.folder / DATABASE)) as database, database:
            return database.execute(statement).fetchall()

    def _run(self, command, variables):
        env = self.variables | variables
        return subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True, timeout=120)


def already_migrated(folder):
    """Gives a new data folder the database of a site that was started once. The migrations take seconds each time."""
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / DATABASE).write_bytes(_empty_database())
    return folder


@cache
def _empty_database():
    with tempfile.TemporaryDirectory() as folder:
        UnservedSite(Path(folder)).script("", migrate=True)
        with closing(sqlite3.connect(Path(folder, DATABASE))) as database:
            return database.serialize()
