"""Batches that do not fit, and the device. No test has a GPU, so its signs are staged."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from speechboard_scoring import ModelUnavailable
from speechboard_scoring.hooks import Hooks, ModelMissing
from speechboard_scoring.inference.local import batching, device, runtime, whisper, whisper_decoding
from tests.live.server import wait_for
from tests.parts import require
from tests.scoring.model_clips import WHISPER, clip_of, read_aloud

pytestmark = pytest.mark.torch


def test_batch_is_halved_until_it_fits_and_stays_so(monkeypatch):
    monkeypatch.setattr(batching, "_max_batch_size", {})
    sizes = []

    def work(batch):
        sizes.append(len(batch))
        if len(batch) > 2 or 99 in batch:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return [-item for item in batch]

    assert batching.in_batches("test", range(9), work, 8) == [-item for item in range(9)]
    assert sizes == [8, 4, 2, 2, 2, 2, 1]
    with pytest.raises(ModelUnavailable, match="ran out of memory"):
        batching.in_batches("test", [99], work, 8)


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


@pytest.mark.parametrize(("free_gb", "held_gb", "size"), [(78, 0, 128), (14, 0, 64), (2, 12, 64), (3, 0, 8), (0, 0, 1)])
def test_a_gpus_batch_follows_its_free_memory(monkeypatch, free_gb, held_gb, size):
    import torch

    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free_gb << 30, 80 << 30))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda: (held_gb + 2) << 30)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda: 2 << 30)
    model = SimpleNamespace(device=torch.device("cuda"))
    assert batching.batch_size(model, 100 << 20) == size
    monkeypatch.setenv("SPEECHBOARD_BATCH_SIZE", "5")
    assert batching.batch_size(model, 100 << 20) == 5


def test_the_next_batch_is_prepared_while_one_is_worked_on_and_no_later_one():
    prepared = []
    groups = batching.prefetched([[0, 1], [2, 3], [4]], lambda index: prepared.append(index) or -index)
    assert next(groups) == {0: 0, 1: -1}
    wait_for(lambda: len(prepared) >= 4)
    assert sorted(prepared) == [0, 1, 2, 3]
    assert list(groups) == [{2: -2, 3: -3}, {4: -4}]


@pytest.mark.parametrize(
    ("on_cuda", "wanted", "real"),
    [(True, "half", "float16"), (False, "half", "float32"), (True, "float32", "float32"), (False, "float16", None)],
)
def test_the_precision_is_the_one_that_the_device_really_runs(monkeypatch, on_cuda, wanted, real):
    import torch

    monkeypatch.setattr(torch.cuda, "is_available", lambda: on_cuda)
    with nullcontext() if real else pytest.raises(ModelMissing, match="needs a GPU"):
        assert runtime.precision_here("test", wanted, "float16") == real


def test_whisper_runs_with_weights_of_16_bits_and_looks_for_ends_as_on_a_gpu(tmp_path, monkeypatch):
    """On a CPU, this shows that the types agree along the way, and nothing of CUDA."""
    require(whisper.is_available(WHISPER), f"{WHISPER} cannot be downloaded")
    model, processor = whisper._load.__wrapped__(WHISPER, "float32")
    monkeypatch.setattr(whisper, "_load", lambda *_: (model.bfloat16(), processor))
    monkeypatch.setitem(whisper_decoding.STEPS_PER_SYNC, "cpu", whisper_decoding.STEPS_PER_SYNC["cuda"])
    clips = [clip_of(tmp_path, samples) for samples, _ in read_aloud()[:2]]
    longer, transcript = whisper.transcribe(clips, "en", WHISPER, Hooks(), timed=True, precision="bfloat16")
    assert (transcript.words[-1].text, transcript.words[-1].start > 1) == (" man.", True)
    assert (transcript.languages["en"] > 0.9, "leisure" in longer.text) == (True, True)
