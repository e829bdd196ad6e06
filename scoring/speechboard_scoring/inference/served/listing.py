"""What a server says of its models at `/models`: which weights stand behind a name, and which program serves them.

A served model is pinned to the first, as in `judge@served:Qwen3-8B`.
"""

from pathlib import PurePosixPath

from pydantic import BaseModel

PIN = "@served:"

# These programs take what a request leaves out from the model's files or their own flags. Others refuse such fields.
_NEUTRAL = {"top_p": 1, "top_k": 0, "min_p": 0, "presence_penalty": 0, "frequency_penalty": 0}
NEUTRAL_SAMPLING = {"vllm": _NEUTRAL | {"repetition_penalty": 1}, "llamacpp": _NEUTRAL | {"repeat_penalty": 1}}


class Listed(BaseModel):
    id: str
    root: str | None = None  # vLLM gives the repository or the folder that it loaded.
    owned_by: str | None = None


class Listing(BaseModel):
    data: list[Listed] = []

    def weights(self, name: str) -> str | None:
        """Returns the last part of their path, since each machine may keep them elsewhere."""
        entry = self._entry(name)
        if entry is None or (entry.root is None and entry.id == name):
            return None
        return PurePosixPath(entry.root or entry.id).name or None

    def neutral_sampling(self, name: str) -> dict[str, int]:
        """Returns the fields with which this server draws from the model's own probabilities, and nothing else."""
        entry = self._entry(name)
        return NEUTRAL_SAMPLING.get(entry.owned_by or "", {}) if entry else {}

    def _entry(self, name: str) -> Listed | None:
        # llama.cpp answers with its one model, whatever name is asked for.
        only = self.data[0] if len(self.data) == 1 and self.data[0].owned_by == "llamacpp" else None
        return next((entry for entry in self.data if entry.id == name), only)


def served_name(model: str) -> str:
    return model.partition(PIN)[0]


def pinned_weights(model: str) -> str:
    return model.partition(PIN)[2]
