"""Answers each line of JSON on standard input with a line of COMET scores.

This runs in COMET's own environment, so it imports nothing of Speechboard.
"""

import json
import os
import sys
import traceback
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any


@cache
def load(name: str) -> Any:
    import comet
    import torch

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


def answer(request: dict[str, Any]) -> dict[str, Any]:
    step = "import"
    try:
        import comet  # noqa: F401
        import torch

        step = "load"
        model = load(request["model"])
        step = "run"
        gpus = int(torch.cuda.is_available())
        output = model.predict(request["samples"], request["batch_size"], gpus, progress_bar=False, num_workers=0)
        return {"scores": [float(score) for score in output.scores]}
    except Exception:
        traceback.print_exc()
        return {"fault": step}


def listen(requests: "SimpleQueue[str]") -> None:
    """Input ends when the parent does, however it died. Being a thread, this notices in the middle of a request."""
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what libraries print must not mix with the replies
    requests: SimpleQueue[str] = SimpleQueue()
    Thread(target=listen, args=[requests], daemon=True).start()
    while True:
        print(json.dumps(answer(json.loads(requests.get()))), file=replies, flush=True)


if __name__ == "__main__":
    main()
