import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.live.unserved import already_migrated
from tests.parts import require

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def redis_server():
    return require(shutil.which("redis-server") or shutil.which("valkey-server"), "needs redis-server or valkey-server")


@pytest.fixture
def new_page():
    """Opens a page in a browser profile of its own. A script error or a blocked resource fails the test."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    chromium = require(next(found, None), "needs Chromium on PATH")
    expect.set_options(timeout=60_000)
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_page(server, **options):
            page = browser.new_context(base_url=server.url, **options).new_page()
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
            return page

        yield open_page
        browser.close()
    assert errors == []


@pytest.fixture(scope="session")
def dyads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dyads")
    subprocess.run([sys.executable, ROOT / "benchmarks/make_workload.py", "dyads", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def new_site(tmp_path_factory):
    """Makes a folder for a `Server` whose first start is not what is tested."""
    return lambda: already_migrated(tmp_path_factory.mktemp("site") / "data").parent
