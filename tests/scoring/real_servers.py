"""Real model servers on loopback."""

import socket
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.live.server import wait_for
from tests.parts import require

LLAMA = Path(__file__).parents[2] / ".venv/llama"
KEY = "a-test-key"


@contextmanager
def serving(role, folder, *command, seconds=120):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    with log.open("w") as output:
        process = psutil.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], stdout=output, stderr=output)

    def is_ready():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    try:
        wait_for(is_ready, seconds)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(f"SPEECHBOARD_{role}_URLS", url)
            patch.setenv(f"SPEECHBOARD_{role}_API_KEY", KEY)
            yield
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                each.kill()
        process.wait()


def serving_smollm(role, folder):
    program, model = LLAMA / "env/bin/llama-server", LLAMA / "model.gguf"
    require(program.exists() and model.exists(), "needs llama-server and its model: run .ci/install-llama-server")
    # One thread: llama.cpp's threads spin, and crawl when they share cores with other work.
    flags = ["--model", model, "--api-key", KEY, "--ctx-size", "2048", "--parallel", "1", "--threads", "1"]
    return serving(role, folder, program, *flags)
