"""The served stages against real servers with small models. These show the protocol, not the quality of a judge."""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import httpx
import psutil
import pytest

from speechboard_scoring.files.audio import Clip
from speechboard_scoring.inference.served.chat import Chat, Sampling
from speechboard_scoring.inference.served.speech import transcribe
from speechboard_scoring.inference.served.threads import run_served_stage
from speechboard_scoring.inference.stages import Stage
from speechboard_scoring.s2st.judges import judge, summarize
from speechboard_scoring.s2st.options import S2stOptions
from speechboard_scoring.task import Hooks, ModelUnavailable
from tests.live.server import wait_for
from tests.parts import require

LLAMA = Path(__file__).parents[2] / ".venv/llama"
pytestmark = pytest.mark.slow

OPTIONS = S2stOptions(llm="smollm2", captioner="unused", asr="openai/whisper-tiny", asr_backend="server")
KEY = "a-test-key"


@contextmanager
def serving(role, folder, *command):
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
        wait_for(is_ready)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(f"SPEECHBOARD_{role}_URLS", url)
            patch.setenv(f"SPEECHBOARD_{role}_API_KEY", KEY)
            yield
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                each.kill()
        process.wait()


@pytest.fixture(scope="class")
def llama_server(tmp_path_factory):
    program, model = LLAMA / "env/bin/llama-server", LLAMA / "model.gguf"
    require(program.exists() and model.exists(), "needs llama-server and its model: run .ci/install-llama-server")
    # One thread: llama.cpp's threads spin, and crawl when they share cores with other work.
    flags = ["--model", model, "--api-key", KEY, "--ctx-size", "2048", "--parallel", "1", "--threads", "1"]
    with serving("LLM", tmp_path_factory.mktemp("llama"), program, *flags):
        yield


@pytest.mark.usefixtures("llama_server")
class TestLlamaServer:
    def test_a_caption_is_summarized_and_judged(self):
        [summary] = summarize(["A woman reads the news in a calm, serious voice."], OPTIONS, Hooks())
        assert summary.emotion and summary.style
        [verdict] = judge("emotion", [("The speaker is calm.", summary.emotion)], OPTIONS, Hooks())
        assert 1 <= verdict.score <= 5 and verdict.reason

    def test_a_wrong_key_gives_no_score(self, monkeypatch):
        monkeypatch.setenv("SPEECHBOARD_LLM_API_KEY", "another-key")
        with pytest.raises(ModelUnavailable, match="refused the worker's key"):
            judge("style", [("News.", "News.")], OPTIONS, Hooks())

    def test_a_prompt_beyond_the_context_gives_no_score(self):
        with pytest.raises(ModelUnavailable, match="refused a request"):
            judge("nv", [("[Sigh] Oh.", "Oh.")], OPTIONS.model_copy(update={"nv_prompt": "Judge. " * 3000}), Hooks())

    def test_a_cut_off_reply_is_never_used(self):
        chat = Chat(
            "smollm2", "", Sampling(temperature=0, max_tokens=1), schema={"const": {"words": "more than two tokens"}}
        )

        def work(connection, question):
            return chat.ask(connection, [{"role": "user", "content": question}], str, seed=0)

        with pytest.raises(ModelUnavailable, match="cut off"):
            run_served_stage(Hooks(), Stage("asking", 1, "Asking"), "llm", None, ["Say something."], str, work)


def test_transformers_serve_transcribes_speech(tmp_path):
    packages = ("torch", "transformers", "accelerate", "fastapi", "uvicorn", "openai", "python_multipart")
    require(all(map(find_spec, packages)), f"needs {', '.join(packages)}")
    require(shutil.which("espeak-ng"), "needs espeak-ng")
    path = tmp_path / "speech.wav"
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, "Thank you very much."], check=True)
    with serving("ASR", tmp_path, Path(sys.executable).with_name("transformers"), "serve"):
        [text] = transcribe([Clip(path, "0" * 64, 2.0)], "en", OPTIONS.asr, Hooks())
    assert "thank you" in text.lower()
