"""BEATs's side of child_script.py. The working directory is a checkout of PretrainedSED."""

import base64
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

sys.path.insert(0, str(Path.cwd()))
CLASSES = import_module("data_util.audioset_classes").as_strong_train_classes
BEATsWrapper = import_module("models.beats.BEATs_wrapper").BEATsWrapper
PredictionsWrapper = import_module("models.prediction_wrapper").PredictionsWrapper

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
UNUSED = "weak_head."  # It labels whole chunks, and its size differs among checkpoints.


def load(path: Path) -> Any:
    """PretrainedSED's own loader downloads what it does not find, and leaves a missing classifier random."""
    saved = torch.load(path, map_location="cpu", weights_only=True)
    # The released checkpoints are older than the name that the encoder has in the code.
    weights = {key.replace("model.model.", "model.beats."): value for key, value in saved.items()}
    model = PredictionsWrapper(BEATsWrapper())
    report = model.load_state_dict({key: weights[key] for key in weights if not key.startswith(UNUSED)}, strict=False)
    if missing := [key for key in report.missing_keys if not key.startswith(UNUSED)]:
        raise ValueError(f"{path} lacks {len(missing)} weights, such as {missing[0]}.")
    if report.unexpected_keys:
        raise ValueError(f"{path} is of another model, which has {report.unexpected_keys[0]}.")
    return model.to(DEVICE).eval()


def run(model: Any, chunks: list[dict[str, Any]], batch_size: int) -> list[list[list[float]]]:
    """Returns, for each chunk and each of its frames, the probabilities of the classes that it asks for."""
    results = []
    for first in range(0, len(chunks), batch_size):
        batch = chunks[first : first + batch_size]
        samples = bytearray().join(base64.b64decode(chunk["samples"]) for chunk in batch)
        waves = torch.frombuffer(samples, dtype=torch.float32).reshape(len(batch), -1)
        logits, _ = model(model.mel_forward(waves.to(DEVICE)))
        for chunk, by_class in zip(batch, logits.sigmoid(), strict=True):
            results.append(by_class[[CLASSES.index(label) for label in chunk["classes"]]].T.tolist())
    return results
