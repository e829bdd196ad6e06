import doctest
from importlib import import_module
from pathlib import Path

import pytest

import speechboard_scoring

ROOT = Path(speechboard_scoring.__file__).parent
WITH_EXAMPLES = sorted(path.relative_to(ROOT.parent) for path in ROOT.rglob("*.py") if ">>> " in path.read_text())


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=str)
def test_examples_in_docstrings_hold(path):
    failed, tried = doctest.testmod(import_module(".".join(path.with_suffix("").parts)))
    assert (failed, bool(tried)) == (0, True)
