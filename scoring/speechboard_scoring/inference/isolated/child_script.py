"""Answers each line of JSON on standard input with a line of a model's results.

The arguments are the model's script and, if it has one, the folder of its code, which becomes the working directory.
The script has `load(path)`, and `run(model, items, batch_size)`, which gives a result for each item.
If a name can be more than a checkpoint's path, it also has `locate`. A request without items only asks for that.
All of this runs in the model's own environment, so it imports nothing of Speechboard.
"""

import gc
import importlib.util
import json
import os
import pickle
import sys
import traceback
from functools import cache
from importlib.metadata import version
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

DEVICE_SCRIPT = Path(__file__).parents[1] / "local" / "device.py"


models: dict[str, Any] = {}
max_batch_size: dict[str, int] = {}  # A model gets an entry once a batch has been too large.


@cache
def import_file(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def locate(name: str) -> tuple[list[Path], str | None]:
    """Returns the model's files, the checkpoint first, and their commit if they come from the hub."""
    return [Path(name).expanduser().resolve(strict=True)], None


def answer(script_path: Path, request: dict[str, Any]) -> dict[str, Any]:
    name, items = request["model"], request.get("items")
    reply: dict[str, Any] = {}
    step = "import"
    try:
        script = import_file(script_path)
        import torch

        torch.backends.cudnn.allow_tf32 = False  # By default, convolutions on CUDA keep only 10 bits of each input.
        if items is None or name not in models:
            step = "min_versions"
            for package, oldest in request["min_versions"]:
                if torch.torch_version.TorchVersion(version(package)) < oldest:
                    raise RuntimeError(f"{package} {version(package)} is older than {oldest}.")
            step = "load"
            files, commit = getattr(script, "locate", locate)(request["source"])
            if items is None:
                return {"files": list(map(str, files)), "commit": commit}
            models[name] = script.load(files[0])
            reply["device"] = import_file(DEVICE_SCRIPT).describe_device()
        step = "run"
        size = min(request["batch_size"], max_batch_size.get(name, len(items)), len(items))
        while "results" not in reply:
            try:
                with torch.no_grad():
                    reply["results"] = script.run(models[name], items, size)
            except Exception as error:
                if size == 1 or not import_file(DEVICE_SCRIPT).is_out_of_memory(error):
                    raise
                size //= 2
                max_batch_size[name] = reply["halved_to"] = size
            if "results" not in reply:
                gc.collect()  # The traceback held the failed batch's tensors.
    except Exception as error:
        traceback.print_exc()
        reply["fault"] = "unpickle" if isinstance(error, pickle.UnpicklingError) else step
    return reply


def listen(requests: "SimpleQueue[str]") -> None:
    """Input ends when the parent does, however it died. Being a thread, this notices in the middle of a request."""
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)


def main(script: str, folder: str = ".") -> None:
    os.chdir(folder)
    # Through this package, transformers 4 runs whichever repository a model's configuration names (CVE-2026-4372).
    sys.modules["kernels"] = None  # type: ignore[assignment]
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What libraries print must not mix with the replies.
    requests: SimpleQueue[str] = SimpleQueue()
    Thread(target=listen, args=[requests], daemon=True).start()
    while True:
        print(json.dumps(answer(Path(script), json.loads(requests.get()))), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
