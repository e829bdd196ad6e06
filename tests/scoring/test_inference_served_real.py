"""The served stages against real servers with small models. These show the protocol, not the quality of a judge."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.served.chat import Chat, Sampling
from speechboard_scoring.inference.served.speech import transcribe
from speechboard_scoring.inference.served.threads import run_served_stage
from speechboard_scoring.inference.stages import Stage
from speechboard_scoring.tasks.s2st.judges import judge, summarize
from speechboard_scoring.tasks.s2st.options import S2stOptions
from tests.parts import require
from tests.scoring.real_servers import serving, serving_smollm

pytestmark = pytest.mark.slow

OPTIONS = S2stOptions(llm="smollm2", captioner="unused", asr="openai/whisper-tiny", asr_backend="server")


@pytest.fixture(scope="class")
def llama_server(tmp_path_factory):
    with serving_smollm("LLM", tmp_path_factory.mktemp("llama")):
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
        with pytest.raises(ModelUnavailable, match="refused the API key"):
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
