"""Real unbabel-comet in its own environment, on tiny checkpoints with random weights."""

import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from speechboard_scoring.hooks import Hooks, ModelMissing, ModelUnavailable
from speechboard_scoring.inference.isolated import child, comet
from speechboard_scoring.tasks.s2st import S2st
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.pipeline import model_columns
from speechboard_scoring.tasks.s2st.utterances import Hypothesis, Languages, Utterance
from tests.parts import require

pytestmark = pytest.mark.slow

PYTHON = Path(__file__).parents[2] / ".venv/comet/bin/python"
SAMPLE = {"src": "你好", "mt": "the fox", "ref": "a dog"}


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    require(PYTHON.exists(), "COMET's environment is missing: run .ci/install-comet")
    folder = tmp_path_factory.mktemp("comet")
    subprocess.run([PYTHON, "-I", Path(__file__).with_name("make_tiny_comet.py"), folder], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(comet.PYTHON_VARIABLE, str(PYTHON))
        yield folder
    comet.child.stop()


@pytest.fixture
def refusing_hub(monkeypatch):
    """The paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield asked
        server.shutdown()


def score(folder):
    return comet.score([SAMPLE], str(folder), "comet", Hooks())


def test_the_version_of_comet_is_that_of_its_own_environment(checkpoints):
    assert S2st().library_versions(S2stOptions(comet="any"))["unbabel-comet"] == "2.2.7"


def test_one_process_scores_with_and_without_the_reference(checkpoints, capfd, caplog):
    caplog.set_level("WARNING", child.logger.name)  # the line that names the device is the worker's own
    folders = {"comet": "comet", "comet_qe": "kiwi", "xcomet": "xcomet"}
    models = {role: str(checkpoints / name) for role, name in folders.items()}
    options = S2stOptions(source_language="zh", target_language="en", **models)
    rows = [("a dog", "the fox"), ("a lazy brown dog", "The [Cough] fox"), ("a dog", "jumps over"), ("a dog", "")]
    utterances = [Utterance("u", "你好", None, reference, None, None, None, None) for reference, _ in rows]
    score(checkpoints / "comet")
    process = comet.child.process

    hypotheses = [Hypothesis(text, None) for _, text in rows]
    columns = model_columns(utterances, hypotheses, Languages("zh", "en"), options, Hooks())

    assert list(columns) == ["comet", "comet_qe", "xcomet", "xcomet_qe"]
    for name, (first, other_reference, other_text, empty) in columns.items():
        assert (first == other_reference) == name.endswith("_qe")
        assert first != other_text
        assert empty == 0
    assert comet.child.process is process
    assert capfd.readouterr() == ("", "")


def test_a_checkpoint_with_missing_weights_is_refused(checkpoints):
    with pytest.raises(ModelUnavailable, match="could not be found or loaded") as refusal:
        score(checkpoints / "partial")
    assert "lacks 1 weights" in str(refusal.value.__cause__)


def test_a_checkpoint_runs_no_code_even_where_the_worker_allows_that(checkpoints, monkeypatch):
    comet.child.stop()
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    with pytest.raises(ModelUnavailable, match="holds more than weights"):
        score(checkpoints / "marking")
    assert not (checkpoints / "marker").exists()
    with pytest.raises(ModelUnavailable, match="could not be found or loaded") as refusal:
        score(checkpoints / "instantiating")
    assert "instantiator" in str(refusal.value.__cause__)


def test_a_cached_model_is_used_without_asking_the_hub(checkpoints, monkeypatch, tmp_path, refusing_hub):
    comet.child.stop()
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    shutil.copytree(checkpoints / "comet", tmp_path / "models--synthetic--comet/snapshots" / ("a" * 40))
    (tmp_path / "models--synthetic--comet/refs").mkdir()
    (tmp_path / "models--synthetic--comet/refs/main").write_text("a" * 40)
    assert (score("synthetic/comet"), refusing_hub) == (score(checkpoints / "comet"), [])
    with pytest.raises(ModelUnavailable, match="could not be found"):
        score("synthetic/absent")
    assert "synthetic/absent" in refusing_hub[0]

    pinned = comet.child.pin("synthetic/comet")
    shutil.copytree(checkpoints / "nan", tmp_path / "models--synthetic--comet/snapshots" / ("b" * 40))
    (tmp_path / "models--synthetic--comet/refs/main").write_text("b" * 40)
    assert (pinned, score(pinned)) == (f"synthetic/comet@{'a' * 40}", score(checkpoints / "comet"))


def test_other_weights_in_the_folder_are_not_taken_for_the_pinned_ones(checkpoints, tmp_path):
    folder = shutil.copytree(checkpoints / "comet", tmp_path / "model")
    pinned = comet.child.pin(str(folder))
    shutil.copytree(checkpoints / "xcomet", folder, dirs_exist_ok=True)
    with pytest.raises(ModelMissing, match="not those that its name is pinned to"):
        score(pinned)
    assert score(comet.child.pin(str(folder))) == score(checkpoints / "xcomet")


def test_a_killed_process_is_replaced_and_nan_is_no_score(checkpoints):
    assert len(score(checkpoints / "comet")) == 1
    comet.child.process.kill()
    comet.child.process.wait()
    with pytest.raises(ModelUnavailable, match="not a number"):
        score(checkpoints / "nan")


@pytest.mark.parametrize(
    ("python", "message"),
    [("", "Set SPEECHBOARD_COMET_PYTHON"), ("./absent", "could not be started"), (sys.executable, "not installed")],
)
def test_a_wrong_interpreter_is_explained(monkeypatch, tmp_path, python, message):
    comet.child.stop()
    monkeypatch.setenv(comet.PYTHON_VARIABLE, python)
    with pytest.raises(ModelUnavailable, match=message):
        score(tmp_path)


def test_the_process_ends_when_its_input_does_even_in_the_middle_of_a_request(tmp_path):
    require(PYTHON.exists(), "COMET's environment is missing: run .ci/install-comet")
    request = f'{{"model": "{tmp_path}", "items": [], "batch_size": 1}}\n'
    command = [PYTHON, "-I", child.SCRIPT, comet.SCRIPT]
    done = subprocess.run(command, input=os.fsencode(request), capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, b"")
