"""Finding a model's files: in a folder, in the Hugging Face cache, or on the hub."""

import json
from pathlib import Path

from speechboard_scoring.inference.checksums import with_checksum, without_checksum

HUB_SECONDS = 5
WEIGHTS = ("model.safetensors", "pytorch_model.bin")  # The first is preferred.
SETTINGS = (".json", ".txt", ".jinja")


def pin(name: str) -> str:
    """Returns a name that stands for these very files: with the hub's commit, or with the hash of a folder."""
    if folder := _own_folder(name):
        return with_checksum(name, _files_that_load(folder))
    return f"{name.partition('@')[0]}@{locate(name).name}"


def locate(name: str) -> Path:
    """Returns the model's folder. A cached copy is used as it is, so that an update on the hub cannot move scores."""
    if folder := _own_folder(name):
        if name != without_checksum(name):
            with_checksum(name, _files_that_load(folder))
        return folder
    import huggingface_hub as hub

    repository, _, revision = name.partition("@")
    revision = revision or "main"
    config = hub.try_to_load_from_cache(repository, "config.json", revision=revision)
    if isinstance(config, str) and _weights_in(Path(config).parent):
        return Path(config).parent

    hub.utils.disable_progress_bars()
    hub.logging.set_verbosity_error()
    # Downloads wait and retry for minutes, so this call is what finds out that the hub is out of reach.
    listed = hub.model_info(repository, revision=revision, timeout=HUB_SECONDS).siblings or []
    files = [each.rfilename for each in listed if "/" not in each.rfilename]
    weights = next((kind for kind in WEIGHTS if kind in files or f"{kind}.index.json" in files), None)
    if weights is None:
        raise FileNotFoundError(f"{name} has neither {' nor '.join(WEIGHTS)}.")
    # The first file settles the commit, in case the branch moves during the download.
    folder = Path(hub.hf_hub_download(repository, "config.json", revision=revision)).parent
    for file in files:
        if file.endswith(SETTINGS):
            hub.hf_hub_download(repository, file, revision=folder.name)
    # Weights come last, so a folder that has them is complete.
    for file in [weights] if weights in files else _shards(folder, weights):
        hub.hf_hub_download(repository, file, revision=folder.name)
    return folder


def _own_folder(name: str) -> Path | None:
    folder = Path(without_checksum(name)).expanduser()
    return folder if folder.is_dir() else None


def _files_that_load(folder: Path) -> list[Path]:
    if not (weights := _weights_in(folder)):
        raise FileNotFoundError(f"{folder} has neither {' nor '.join(WEIGHTS)}.")
    return [*weights, *(path for path in folder.glob("[!.]*") if path.name.endswith(SETTINGS))]


def _shards(folder: Path, weights: str) -> list[str]:
    index = folder / f"{weights}.index.json"
    return sorted(set(json.loads(index.read_bytes())["weight_map"].values())) if index.exists() else [weights]


def _weights_in(folder: Path) -> list[Path]:
    """Returns nothing unless they are all there."""
    for kind in WEIGHTS:
        for names in ([kind], _shards(folder, kind)):
            if all((folder / name).exists() for name in names):
                return [folder / name for name in names]
    return []
