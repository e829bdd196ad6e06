"""ECAPA-TDNN's side of child_script.py. The working directory is a checkout of UniSpeech.

UniSpeech has torch.hub download s3prl's code for WavLM, and weights that the checkpoint then replaces.
The checkout has WavLM's code too, so this uses that, and needs neither s3prl nor fairseq.
"""

import base64
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# WavLM-Large differs from the code's defaults in these settings. The checkpoint holds only weights.
LARGE = {
    "extractor_mode": "layer_norm",
    "encoder_layers": 24,
    "encoder_embed_dim": 1024,
    "encoder_ffn_embed_dim": 4096,
    "encoder_attention_heads": 16,
    "layer_norm_first": True,
    "relative_position_embedding": True,
    "num_buckets": 320,
    "max_distance": 800,
    "gru_rel_pos": True,
}
UNUSED = "loss_calculator."  # This is the classifier of the training speakers.


class HiddenStates(torch.nn.Module):
    """What ECAPA-TDNN takes from WavLM: the input of each layer, and the encoder's output."""

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        self.model = wavlm.WavLM(wavlm.WavLMConfig(settings))
        self.states: list[Any] = []
        for layer in self.model.encoder.layers:
            layer.register_forward_pre_hook(lambda _, inputs: self.states.append(inputs[0].transpose(0, 1)))

    def forward(self, waves: list[Any]) -> dict[str, list[Any]]:
        (wave,) = waves
        self.states = []
        output, _ = self.model.extract_features(torch.nn.functional.layer_norm(wave, wave.shape)[None])
        return {"hidden_states": [*self.states, output]}


sys.path[:0] = [str(Path.cwd() / "WavLM"), str(Path.cwd() / "downstreams" / "speaker_verification")]
# Given a `config_path`, ECAPA-TDNN hands it to this class in place of calling torch.hub.
utils: Any = ModuleType("models.utils")
utils.UpstreamExpert = HiddenStates
sys.modules["models.utils"] = utils
wavlm = import_module("WavLM")
ecapa_tdnn = import_module("models.ecapa_tdnn")


def load(path: Path) -> Any:
    saved = torch.load(path, map_location="cpu", weights_only=True)["model"]
    model = ecapa_tdnn.ECAPA_TDNN_SMALL(feat_dim=LARGE["encoder_embed_dim"], feat_type="wavlm_large", config_path=LARGE)
    # Strictly: UniSpeech leaves missing weights random, and such a model would give scores like any other.
    model.load_state_dict({key: value for key, value in saved.items() if not key.startswith(UNUSED)})
    return model.to(DEVICE).eval()


def run(model: Any, clips: list[str], batch_size: int) -> list[list[float]]:
    """Returns an embedding of each clip, found alone whatever the batch size."""
    waves = (torch.frombuffer(bytearray(base64.b64decode(clip)), dtype=torch.float32) for clip in clips)
    return [model(wave[None].to(DEVICE))[0].tolist() for wave in waves]
