import sqlite3
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.live import parts
from tests.live.server import Server, outcome, upload, upload_example, wait_for


@pytest.fixture(scope="module")
def site(new_site, redis_server):
    with ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "redis.sock"

        def start_redis():
            return stack.enter_context(parts.redis(redis_server, path))

        redis, variables = start_redis(), {"REDIS_URL": f"unix://{path}", "SPEECHBOARD_LEASE_SECONDS": "12"}
        with Server("demo", new_site(), "--model-workers=0", examples=["smartglasses"], **variables) as server:
            yield SimpleNamespace(server=server, redis=redis, start_redis=start_redis)


def test_upload_is_taken_while_redis_is_down_and_scored_afterwards(site):
    site.redis.terminate()
    site.redis.wait()
    api = site.server.api()
    submission = upload_example(api)
    assert api.get(f"/submissions/{submission}").json()["status"] == "received"
    site.start_redis()
    assert outcome(api, submission)["status"] == "scored"


def test_submission_of_a_killed_worker_is_scored_once(site, tmp_path, dyads):
    # MeetEval's own engine is slow enough to be caught in the act.
    lines = (dyads / "ref.stm").read_text(encoding="utf-8").splitlines(keepends=True)[:1500]
    (tmp_path / "ref.stm").write_text("".join(lines), encoding="utf-8")

    server = site.server
    api, phase = server.api(), server.add_phase("tsa-asr", tmp_path / "ref.stm", options={"engine": "meeteval"})
    (worker,) = [
        child
        for child in server.children()
        if child.cmdline()[-2:] == ["worker", "score"] and child.ppid() == server.process.pid
    ]
    submission = upload(api, phase, "".join(lines).encode(), "hyp.stm")
    wait_for(lambda: api.get(f"/submissions/{submission}").json()["status"] == "scoring")
    sandbox = wait_for(worker.children)
    worker.kill()
    assert psutil.wait_procs(sandbox, timeout=5)[1] == [] or sandbox[0].status() == psutil.STATUS_ZOMBIE

    result = outcome(api, submission, seconds=90)
    assert (result["status"], result["metrics"]["tcpwer"]) == ("scored", 0)
    with closing(sqlite3.connect(server.folder / "speechboard.sqlite3")) as database:
        query = "SELECT attempts FROM submissions_evaluation WHERE submission_id = ?"
        assert database.execute(query, [submission]).fetchall() == [(2,)]
