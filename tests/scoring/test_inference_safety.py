"""No checkpoint runs code, and a model's process gets none of the worker's credentials."""

import json
import re
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from packaging.version import Version

from speechboard_scoring.hooks import ModelUnavailable
from speechboard_scoring.inference.isolated import beats, comet, ecapa
from speechboard_scoring.inference.isolated.child import SAFE_TORCH, Child
from speechboard_scoring.inference.local import runtime
from tests.scoring.tiny_models import save_beats, save_ecapa

ROOT = Path(__file__).parents[2]
CREDENTIALS = ("DATABASE_URL", "REDIS_URL", "AWS_SECRET_ACCESS_KEY", "SPEECHBOARD_SECRET_KEY", "NVIDIA_API_KEY")
OF_DOWNLOADS = ("HF_TOKEN", "HF_HUB_ETAG_TIMEOUT", "https_proxy", "NO_PROXY", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE")
OF_DEVICES = ("CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS", "PYTORCH_CUDA_ALLOC_CONF")


class Marking:
    """To unpickle it is to write a file."""

    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return open, (str(self.marker), "w")


@pytest.mark.parametrize(("module", "needed"), [(comet, OF_DOWNLOADS), (beats, ()), (ecapa, ())])
def test_a_process_gets_only_the_variables_that_it_needs(module, needed, tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\nenv >> {tmp_path}/variables\n")
    python.chmod(0o755)
    for name in (*CREDENTIALS, *OF_DOWNLOADS, *OF_DEVICES):
        monkeypatch.setenv(name, "synthetic")
    monkeypatch.setenv(module.PYTHON_VARIABLE, str(python))
    monkeypatch.setenv(getattr(module, "FOLDER_VARIABLE", "UNUSED"), str(tmp_path))
    child = Child(module.child.program)
    with pytest.raises(ModelUnavailable):
        child.run("any", [])
    child.library_versions()
    passed = re.findall(r"^(\w+)=synthetic$", (tmp_path / "variables").read_text(), re.MULTILINE)
    assert set(passed) == {*needed, *OF_DEVICES}


@pytest.mark.torch
@pytest.mark.parametrize(("module", "save"), [(beats, save_beats), (ecapa, save_ecapa)])
def test_a_checkpoint_of_a_checkout_runs_no_code(module, save, tmp_path, monkeypatch):
    import torch

    for name, value in save(tmp_path / "checkout").items():
        monkeypatch.setenv(name, value)
    torch.save({"model": Marking(tmp_path / "marker")}, tmp_path / "marking.pt")
    child = Child(module.child.program)
    with pytest.raises(ModelUnavailable, match="holds more than weights"):
        child.run(str(tmp_path / "marking.pt"), [])
    child.stop()
    assert not (tmp_path / "marker").exists()


@pytest.mark.torch
@pytest.mark.parametrize(("floor", "message"), [("999", "Install at least torch 999"), ("2.10", "more than weights")])
def test_a_models_own_code_cannot_load_unsafely(floor, message, tmp_path, monkeypatch):
    import torch

    (tmp_path / "careless.py").write_text("import torch\ndef load(name): torch.load(name, weights_only=False)\n")
    torch.save(Marking(tmp_path / "marker"), tmp_path / "marking.pt")
    monkeypatch.setenv(comet.PYTHON_VARIABLE, sys.executable)
    child = Child(replace(comet.child.program, script=tmp_path / "careless.py", min_versions=(("torch", floor),)))
    with pytest.raises(ModelUnavailable, match=message):
        child.run(str(tmp_path / "marking.pt"), [])
    child.stop()
    assert not (tmp_path / "marker").exists()


@pytest.mark.torch
def test_a_process_cannot_import_the_loader_of_remote_kernels(tmp_path, monkeypatch):
    (tmp_path / "kernels.py").write_text("")
    (tmp_path / "asking.py").write_text(f"import sys\nsys.path.append({str(tmp_path)!r})\nimport kernels\n")
    monkeypatch.setenv(comet.PYTHON_VARIABLE, sys.executable)
    with pytest.raises(ModelUnavailable) as refusal:
        Child(replace(comet.child.program, script=tmp_path / "asking.py")).run("any", [])
    assert "import of kernels halted" in str(refusal.value.__cause__)


@pytest.mark.torch
@pytest.mark.parametrize("carrier", ["weights", "code"])
def test_a_model_in_the_worker_runs_no_code(carrier, tmp_path):
    import torch
    from transformers import AutoFeatureExtractor, AutoModel

    marker, config = tmp_path / "marker", {"model_type": "wavlm"}
    if carrier == "code":
        (tmp_path / "own.py").write_text(f"open({str(marker)!r}, 'w')\n")
        config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    torch.save({"weight": Marking(marker)}, tmp_path / "pytorch_model.bin")
    with pytest.raises(ModelUnavailable, match="could not be loaded") as refusal:
        runtime.load("speaker", str(tmp_path), AutoModel, AutoFeatureExtractor)
    assert {"weights": "Weights only load failed", "code": "custom code"}[carrier] in str(refusal.value.__cause__)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("kind", "min_versions"), [("comet", comet.MIN_VERSIONS), ("steb", [SAFE_TORCH]), ("models", [SAFE_TORCH])]
)
def test_each_environment_pins_what_safe_loading_rests_on(kind, min_versions):
    pins = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / f"requirements-{kind}.txt").read_text(), re.MULTILINE))
    assert all(Version(pins[package]) >= Version(oldest) for package, oldest in min_versions)


def test_the_models_extra_admits_no_older_torch():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert ">=".join(SAFE_TORCH) in extras["models"]
