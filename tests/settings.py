"""The site's own settings, in a throwaway data folder. Set TEST_DATABASE_URL to test on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith("SPEECHBOARD_") or name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "S3_URL"):
        del os.environ[name]
os.environ["SPEECHBOARD_DATA_DIR"] = tempfile.mkdtemp(prefix="speechboard-tests-")
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["SPEECHBOARD_DATA_DIR"], ignore_errors=True)

from speechboard.settings import *  # noqa: E402, F403
from speechboard.settings import DATA_DIR, DATABASES  # noqa: E402

if not os.environ.pop("DATABASE_URL"):
    # A file and not memory, so that threads meet real locks.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test client would first list every static file
