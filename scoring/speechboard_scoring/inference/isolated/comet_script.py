"""COMET's side of child_script.py."""

from pathlib import Path
from typing import Any

import comet
import torch


def load(name: str) -> Any:
    path = Path(name).expanduser()
    if path.is_dir():
        path = path / "checkpoints" / "model.ckpt"
    elif not path.is_file():
        path = Path(comet.download_model(name))
    model = comet.load_from_checkpoint(str(path))
    # COMET leaves missing weights random, and such a model would give scores like any other.
    saved = torch.load(path, map_location="cpu", mmap=True, weights_only=False)["state_dict"]
    if missing := [key for key, _ in model.named_parameters() if key not in saved]:
        raise ValueError(f"{name} lacks {len(missing)} weights, such as {missing[0]}.")
    return model


def run(model: Any, samples: list[dict[str, str]], batch_size: int) -> list[float]:
    gpus = int(torch.cuda.is_available())
    output = model.predict(samples, batch_size, gpus, progress_bar=False, num_workers=0)
    return [float(score) for score in output.scores]
