"""Batches that do not fit, and the device. No test has a GPU, so its signs are staged."""

import pytest

from speechboard_scoring import ModelUnavailable
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference.local import device, runtime, whisper
from tests.parts import require
from tests.scoring.model_clips import WHISPER, clip_of, read_aloud

pytestmark = pytest.mark.torch


def test_batch_is_halved_until_it_fits_and_stays_so(monkeypatch):
    monkeypatch.setattr(runtime, "_max_batch_size", {})
    sizes = []

    def work(batch):
        sizes.append(len(batch))
        if len(batch) > 2 or 99 in batch:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return [-item for item in batch]

    assert list(runtime.in_batches("test", range(9), work)) == [-item for item in range(9)]
    assert sizes == [8, 4, 2, 2, 2, 2, 1]
    with pytest.raises(ModelUnavailable, match="ran out of memory"):
        list(runtime.in_batches("test", [99], work))


@pytest.mark.parametrize(
    ("has_gpu", "cuda", "visible", "words"),
    [
        (False, None, None, "the CPU"),
        (True, None, None, "a CUDA build"),
        (True, "13.0", "", "a GPU that exists"),
        (True, "13.0", None, "an older CUDA"),
    ],
)
def test_unused_gpu_is_explained(tmp_path, monkeypatch, has_gpu, cuda, visible, words):
    import torch

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(device, "DEVICE_FILES", tmp_path)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    if has_gpu:
        (tmp_path / "nvidia0").touch()
    assert device.describe_device().endswith(words)


def test_whisper_runs_with_weights_of_16_bits(tmp_path, monkeypatch):
    """On the CPU, which shows that the types agree along the way, and nothing of CUDA."""
    require(whisper.is_available(WHISPER), f"{WHISPER} cannot be downloaded")
    model, processor = whisper._load.__wrapped__(WHISPER, half=True)
    monkeypatch.setattr(whisper, "_load", lambda *_: (model.bfloat16(), processor))
    clips = [clip_of(tmp_path, read_aloud()[1][0])]
    (transcript,) = whisper.transcribe(clips, "en", WHISPER, Hooks(), timed=True, half=True)
    assert (transcript.words[-1].text, transcript.words[-1].start > 1) == (" man.", True)
    assert whisper.languages(clips, WHISPER, Hooks(), half=True)[0]["en"] > 0.9
