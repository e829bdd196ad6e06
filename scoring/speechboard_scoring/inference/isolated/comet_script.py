"""COMET's side of child_script.py."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import comet
import torch
from huggingface_hub import snapshot_download

CHECKPOINT = Path("checkpoints", "model.ckpt")


def locate(name: str) -> Path:
    """A cached copy is used as it is, so that an update on the hub cannot move scores."""
    path = Path(name).expanduser().absolute()
    if path.exists():
        return path / CHECKPOINT if path.is_dir() else path
    with suppress(OSError, ValueError):
        cached = Path(snapshot_download(name, local_files_only=True))
        if (cached / CHECKPOINT).is_file() and (cached / "hparams.yaml").is_file():
            return cached / CHECKPOINT
    return Path(comet.download_model(name))


def load(name: str) -> Any:
    path = locate(name)
    # This comes first, so that a checkpoint with more than weights and settings never reaches COMET's own loader.
    saved = set(torch.load(path, map_location="cpu", mmap=True, weights_only=True)["state_dict"])
    model = comet.load_from_checkpoint(str(path))
    # COMET leaves missing weights random, and such a model would give scores like any other.
    if missing := [key for key, _ in model.named_parameters() if key not in saved]:
        raise ValueError(f"{name} lacks {len(missing)} weights, such as {missing[0]}.")
    return model


def run(model: Any, samples: list[dict[str, str]], batch_size: int) -> list[float]:
    gpus = int(torch.cuda.is_available())
    output = model.predict(samples, batch_size, gpus, progress_bar=False, num_workers=0)
    return [float(score) for score in output.scores]
