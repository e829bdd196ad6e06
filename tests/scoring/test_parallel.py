import os
import time

import psutil
import pytest

from speechboard_scoring.system import parallel

KEYS = list(map(str, range(200)))


@pytest.fixture(autouse=True)
def _three_processes(monkeypatch):
    monkeypatch.setattr(parallel, "_processes", lambda keys: 3)
    before = psutil.Process().children()
    yield
    assert psutil.Process().children() == before


def run(work):
    return parallel.shared_map(work, KEYS, lambda done: None, is_large=True)


def test_results_of_several_processes_come_in_order():
    keys, processes = zip(*run(lambda key: time.sleep(0.001) or (key, os.getpid())), strict=True)
    assert (list(keys), len(set(processes)) > 1) == (KEYS, True)


def test_the_work_of_a_child_that_dies_is_done_again():
    parent = os.getpid()
    assert run(lambda key: time.sleep(0.001) or key if os.getpid() == parent else os._exit(1)) == KEYS


def test_a_fault_in_any_process_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        run(lambda key: 1 / (int(key) - 150))
