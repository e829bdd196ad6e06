"""A score names the very weights that gave it, and the cache keeps other weights' results apart."""

import re
import shutil

import pytest

from speechboard_scoring import evaluate
from speechboard_scoring.hooks import ModelMissing
from speechboard_scoring.inference.isolated import beats
from speechboard_scoring.inference.local import hub, whisper
from tests.parts import require
from tests.scoring.model_clips import WHISPER, Remembering
from tests.scoring.s2st_files import Files
from tests.scoring.tiny_models import BEATS, save_beats, save_qwen_asr


def parts_of(result):
    return dict(part.split(":", 1) for part in result.signature.split("|")[2:])


@pytest.mark.torch
def test_other_weights_in_the_same_folder_have_their_own_signature_and_results(tmp_path):
    files, hooks = Files(tmp_path), Remembering()
    files.score()

    def heard(name):
        return evaluate("s2st", files.ref, files.hyp, {"asr": name, "asr_backend": "qwen3"}, hooks)

    first = heard(save_qwen_asr(tmp_path / "model", says="First."))
    second = heard(save_qwen_asr(tmp_path / "model", says="Other."))
    assert [each.statistics["asr_text"][0] for each in (first, second)] == ["First.", "Other."]
    assert parts_of(first)["asr"] != parts_of(second)["asr"]
    assert (heard(parts_of(second)["asr"]).signature, len(hooks.work)) == (second.signature, 2)
    with pytest.raises(ModelMissing, match="not those that its name is pinned to"):
        heard(parts_of(first)["asr"])


@pytest.mark.torch
def test_the_signature_has_the_commit_and_the_real_precision_and_its_values_are_options(tmp_path):
    import torch

    require(whisper.is_available(WHISPER), f"{WHISPER} cannot be downloaded")
    files = Files(tmp_path)
    result = files.score(asr=WHISPER)
    parts = parts_of(result)
    assert re.fullmatch(f"{WHISPER}@[0-9a-f]{{40}}", parts["asr"])
    assert parts["precision"] == ("float16" if torch.cuda.is_available() else "float32")
    assert files.score(asr=parts["asr"], precision=parts["precision"]).signature == result.signature


def test_a_commit_is_loaded_though_the_branch_has_moved_on(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--synthetic--ears"
    (repository / "refs").mkdir(parents=True)
    pins = []
    for commit in ("a" * 40, "b" * 40):
        (snapshot := repository / "snapshots" / commit).mkdir(parents=True)
        for name in ("config.json", "model.safetensors"):
            (snapshot / name).write_text(commit)
        (repository / "refs/main").write_text(commit)
        pins.append(hub.pin("synthetic/ears"))
    assert [hub.locate(pin).name for pin in pins] == ["a" * 40, "b" * 40]
    assert list(map(hub.pin, pins)) == pins


@pytest.mark.parametrize(
    ("file", "counts"), [("model.safetensors", True), ("generation_config.json", True), ("README.md", False)]
)
def test_a_folders_hash_follows_the_files_that_load_and_not_its_place(tmp_path, file, counts):
    (folder := tmp_path / "v@1").mkdir()
    for name in ("config.json", "generation_config.json", "model.safetensors", "README.md"):
        (folder / name).write_text(name)
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / file).write_text("changed")
    assert (hub.pin(str(folder))[-16:] != hub.pin(str(copy))[-16:]) == counts


@pytest.mark.torch
def test_a_checkpoint_in_a_checkout_is_pinned_by_its_hash(tmp_path, monkeypatch):
    for name, value in save_beats(tmp_path).items():
        monkeypatch.setenv(name, value)
    pinned = beats.child.pin(BEATS)
    save_beats(tmp_path, finds=["Sigh"])
    assert pinned.startswith(f"{BEATS}@sha256:") and beats.child.pin(BEATS) != pinned
    with pytest.raises(ModelMissing, match="not those"):
        beats.child.pin(pinned)
    beats.child.stop()
