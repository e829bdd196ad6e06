"""COMET's side of child_script.py."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import comet
import torch
from huggingface_hub import snapshot_download

CHECKPOINT = Path("checkpoints", "model.ckpt")


def locate(name: str) -> tuple[list[Path], str | None]:
    """A cached copy is used as it is, so that an update on the hub cannot move scores."""
    path = Path(name).expanduser().absolute()
    if path.exists():
        return _files(path / CHECKPOINT if path.is_dir() else path), None
    repository, _, revision = name.partition("@")
    if "/" not in repository:  # COMET's first models are not on the hub.
        return _files(Path(comet.download_model(name))), None
    with suppress(OSError, ValueError):
        cached = Path(snapshot_download(repository, revision=revision or None, local_files_only=True))
        if len(files := _files(cached / CHECKPOINT)) == 2:
            return files, cached.name
    folder = Path(snapshot_download(repository, revision=revision or None))
    return _files(folder / CHECKPOINT), folder.name


def _files(checkpoint: Path) -> list[Path]:
    return [path for path in (checkpoint, checkpoint.parents[1] / "hparams.yaml") if path.is_file()]


def load(path: Path) -> Any:
    # This comes first, so that a checkpoint with more than weights and settings never reaches COMET's own loader.
    saved = set(torch.load(path, map_location="cpu", mmap=True, weights_only=True)["state_dict"])
    try:
        # Otherwise each load would take the newest tokenizer of the model's encoder from the hub.
        model = comet.load_from_checkpoint(str(path), local_files_only=True)
    except OSError:
        model = comet.load_from_checkpoint(str(path))
    # COMET leaves missing weights random, and such a model would give scores like any other.
    if missing := [key for key, _ in model.named_parameters() if key not in saved]:
        raise ValueError(f"{path} lacks {len(missing)} weights, such as {missing[0]}.")
    return model


def run(model: Any, samples: list[dict[str, str]], batch_size: int) -> list[float]:
    gpus = int(torch.cuda.is_available())
    output = model.predict(samples, batch_size, gpus, progress_bar=False, num_workers=0)
    return [float(score) for score in output.scores]
