"""A real OpenID Connect provider on loopback: Django OAuth Toolkit, in a process of its own."""

import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from speechboard.config.environment import Oidc
from tests.parts import require

CLIENT_ID, SECRET, NAME = "speechboard", "hush-hush-hush", "Example University"


@contextmanager
def running_provider(folder, site_url):
    """Yields the site's setting for it."""
    require(find_spec("oauth2_provider"), "needs django-oauth-toolkit, which the `dev` extra has")
    script, redirect_uri = Path(__file__).with_name("server.py"), f"{site_url}/accounts/oidc/callback/"
    command = [sys.executable, script, folder, CLIENT_ID, SECRET, redirect_uri]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            issuer = f"http://127.0.0.1:{int(process.stdout.readline())}/o"
            yield Oidc(issuer=issuer, client_id=CLIENT_ID, client_secret=SECRET, name=NAME)
        finally:
            process.kill()
