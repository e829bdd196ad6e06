import os
import signal
from concurrent.futures import BrokenExecutor
from multiprocessing import get_context

import psutil
import pytest

from speechboard_scoring.system import parallel

KEYS = range(200)


@pytest.fixture(autouse=True)
def _three_processes(monkeypatch):
    monkeypatch.setattr(parallel, "_usable_cores", lambda: 3)
    before = psutil.Process().children()
    yield
    assert psutil.Process().children() == before


def run(work):
    with parallel.forked_map(work, KEYS, chunk_size=7) as results:
        return list(results)


def test_results_of_other_processes_come_in_order():
    keys, processes = zip(*run(lambda key: (key, os.getpid())), strict=True)
    assert (keys, os.getpid() in processes) == (tuple(KEYS), False)


def test_a_child_that_dies_is_an_error_and_no_hang():
    with pytest.raises(BrokenExecutor):
        run(lambda key: os._exit(1))


def test_a_fault_in_any_process_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        run(lambda key: 1 / (key - 150))


def test_children_end_when_their_parent_is_killed():
    context = get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    parent = context.Process(target=run, args=[lambda key: (writer.send(key), signal.pause())])
    parent.start()
    writer.close()
    assert {reader.recv() for _ in range(3)} == {0, 7, 14}
    parent.kill()
    parent.join()
    assert reader.poll(30)
    with pytest.raises(EOFError):  # The pipe ends only when the last child has.
        reader.recv()
