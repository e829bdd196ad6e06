"""Finding a model's files: in a folder, in the Hugging Face cache, or on the hub."""

import json
from pathlib import Path

HUB_SECONDS = 5
WEIGHTS = ("model.safetensors", "pytorch_model.bin")  # in order of preference


def locate(name: str) -> Path:
    """Returns the model's folder. A cached copy is used as it is, so that an update on the hub cannot move scores."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    import huggingface_hub as hub

    config = hub.try_to_load_from_cache(name, "config.json")
    if isinstance(config, str) and _has_weights(Path(config).parent):
        return Path(config).parent

    hub.utils.disable_progress_bars()
    hub.logging.set_verbosity_error()
    # Downloads wait and retry for minutes, so this call is what finds out that the hub is out of reach.
    listed = hub.model_info(name, revision="main", timeout=HUB_SECONDS).siblings or []
    files = [each.rfilename for each in listed if "/" not in each.rfilename]
    weights = next((kind for kind in WEIGHTS if kind in files or f"{kind}.index.json" in files), None)
    if weights is None:
        raise FileNotFoundError(f"{name} has neither {' nor '.join(WEIGHTS)}.")
    for file in files:
        if file.endswith((".json", ".txt", ".jinja")):
            folder = Path(hub.hf_hub_download(name, file)).parent
    # Weights come last, so a folder that has them is complete.
    for file in [weights] if weights in files else _shards(folder, weights):
        hub.hf_hub_download(name, file)
    return folder


def _shards(folder: Path, weights: str) -> list[str]:
    index = folder / f"{weights}.index.json"
    return sorted(set(json.loads(index.read_bytes())["weight_map"].values())) if index.exists() else [weights]


def _has_weights(folder: Path) -> bool:
    return any(
        (folder / kind).exists() or all((folder / file).exists() for file in _shards(folder, kind)) for kind in WEIGHTS
    )
