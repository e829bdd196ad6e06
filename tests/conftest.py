import gc
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.parts import require

os.environ["LANGUAGE"] = "en"  # the commands follow the locale

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile("brief", settings.get_profile("seeded"), max_examples=15)
settings.load_profile("seeded")


def uses_torch(item):
    return item.get_closest_marker("torch") is not None


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # A file's tests go to one process, so that its servers and models are set up once.
        item.add_marker(pytest.mark.xdist_group(f"{item.path.stem}-torch" if uses_torch(item) else item.path.stem))
        if uses_torch(item) or item.path.parent.name == "live":
            item.add_marker(pytest.mark.slow)
    yield
    items.sort(key=uses_torch)


def pytest_collection_finish():
    # The collector would walk all that was imported, again and again, and in every forked child.
    gc.freeze()
    gc.set_threshold(200_000)


collect_ignore = ["with_vllm"]  # `make test-vllm` names it.


@pytest.fixture
def bubblewrap():
    require(shutil.which("bwrap"), "needs bubblewrap")
