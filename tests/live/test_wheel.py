"""The demo as a new user gets it: from a wheel, outside the checkout, and with no Redis."""

import signal
import subprocess
import sys

import psutil

from speechboard.config.resources import RESOURCES
from speechboard.operations.client_wheel import WHEEL_NAME, write_wheel
from tests.live.server import Server, environment, open_phase, outcome, upload_example


def install_wheel(site):
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", site, RESOURCES]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    probe = "import speechboard.config.resources as r, speechboard_scoring as s; print(r.RESOURCES, s.__path__[0])"
    found = subprocess.check_output([sys.executable, "-c", probe], env=environment(PYTHONPATH=str(site)), text=True)
    assert found.split() == [str(site / "speechboard"), str(site / "speechboard_scoring")]
    assert (site / "speechboard_scoring/tasks/s2st/prompts/emotion.txt").exists()


def test_demo_works_without_redis_and_keeps_its_data_on_the_next_start(tmp_path):
    install_wheel(tmp_path / "site")
    variables = {"PYTHONPATH": str(tmp_path / "site"), "PATH": str(tmp_path)}
    with Server("demo", tmp_path, **variables) as server:
        assert "take jobs from the database" in server.log
        assert "Whisper, as MODELS=0" in server.log
        api, accounts, key = server.api(), server.accounts, (server.folder / "secret_key").read_text()
        assert api.get(f"{server.url}/static/speechboard/fonts/inter.woff2").status_code == 200
        client = api.get(f"{server.url}/client/{WHEEL_NAME}").content
        assert client == write_wheel(tmp_path).read_bytes()  # an installed site gives what a checkout gives
        for kind in ("tsa-asr", "slu", "s2st", "stance"):
            assert "Heron (synthetic)" in api.get(f"{server.url}/phases/{open_phase(api, kind)}/").text
            assert outcome(api, upload_example(api, kind))["status"] == "scored"
        assert "排行榜" in api.get(f"{server.url}/phases/1/", headers={"Accept-Language": "zh-CN"}).text
        refused = api.post(f"/phases/{open_phase(api, 'slu')}/submissions", files={"file": ("a.csv", "id,answer\nx,A")})
        number = outcome(api, refused.json()["id"])["id"]
        assert (
            "参考答案"
            in api.get(f"/submissions/{number}", headers={"Accept-Language": "zh"}).json()["findings"][0]["message"]
        )
        board = f"/phases/{open_phase(api, 'tsa-asr')}/leaderboard"
        rows = api.get(board).json()["items"]
        assert len(rows) == 6
        children = server.children()
        assert server.stop(signal.SIGINT) == 0
        assert psutil.wait_procs(children, timeout=5)[1] == []

    with Server("demo", tmp_path, "--workers=0", "--model-workers=0", **variables) as server:
        assert server.accounts["participant"] == accounts["participant"]
        assert (server.folder / "secret_key").read_text() == key
        assert server.api().get(board).json()["items"] == rows
