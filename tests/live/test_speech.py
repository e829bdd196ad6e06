import signal
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

from tests.live import parts
from tests.live.server import SPEECHBOARD, Server, environment, open_phase, wait_for
from tests.parts import require


def test_model_worker_that_shares_no_disk_scores_the_demo_with_whisper(tmp_path, redis_server):
    require(find_spec("torch"), "needs the models extra")
    with tempfile.TemporaryDirectory() as short, parts.postgres() as database, parts.s3() as bucket:
        socket = Path(short) / "redis.sock"
        shared = bucket | {"DATABASE_URL": database, "REDIS_URL": f"unix://{socket}", "MODELS": "1"}
        with (
            parts.redis(redis_server, socket),
            Server("demo", tmp_path, "--model-workers=0", examples=["steb"], **shared) as server,
        ):
            require("Left out" not in server.log, "needs to download openai/whisper-tiny")
            api = server.api()
            board = f"/phases/{open_phase(api, 's2st')}/leaderboard"
            assert api.get(board).json()["items"] == []

            command = [*SPEECHBOARD, "worker", "gpu", "--data-dir", tmp_path / "elsewhere"]
            with subprocess.Popen(command, env=environment(**shared)) as worker:
                try:
                    wait_for(lambda: len(api.get(board).json()["items"]) == 3, 240)
                finally:
                    worker.send_signal(signal.SIGTERM)
            rows = api.get(board).json()["items"]
    assert worker.returncode == 0
    assert [row["team"].split()[0] for row in rows] == ["Heron", "Lark", "Wren"]
    assert rows[0]["metrics"]["asr_bleu"] > 40
    assert rows[0]["metrics"]["emotion"] is None
    assert not (server.folder / "files").exists()
