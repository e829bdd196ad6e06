"""Whisper's passes over one batch: the spectrogram, the encoder once, and greedy decoding.

transformers' `generate` would need a pass of its own for the language, and keeps every finished row in the batch for as
long as one clip loops.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from speechboard_scoring.inference.local import runtime

STEPS_PER_SYNC = {"cpu": 1, "cuda": 4}  # To see which rows have ended, the host must wait for the device.
MIN_ENDED_SHARE = 0.25  # Dropping rows copies the cache, which costs about two steps.
SPECTROGRAM_BYTES = 20 << 20


def item_bytes(model: Any) -> int:
    """Estimates what one window needs: the encoder's widest layer, and the keys and values of a full-length text."""
    config = model.config
    encoding = config.max_source_positions * (2 * config.encoder_ffn_dim + 6 * config.d_model)
    cache = 2 * config.decoder_layers * (config.max_source_positions + config.max_target_positions) * config.d_model
    return SPECTROGRAM_BYTES + (encoding + 2 * cache) * model.dtype.itemsize


def log_mel(waves: Sequence[np.ndarray], extractor: Any, device: Any) -> Any:
    """Gives the extractor's own features, which it would pad on the host and bring back there."""
    import torch

    audio = torch.zeros(len(waves), extractor.n_samples, device=device)
    for row, wave in zip(audio, waves, strict=True):
        row[: len(wave)] = torch.from_numpy(wave)
    window = torch.hann_window(extractor.n_fft, device=device)
    spectrum = torch.stft(audio, extractor.n_fft, extractor.hop_length, window=window, return_complex=True)
    filters = torch.from_numpy(extractor.mel_filters.T).to(device, torch.float32)
    levels = (filters @ spectrum[..., :-1].abs().square().contiguous()).clamp(min=1e-10).log10()
    return (levels.maximum(levels.amax(dim=(1, 2), keepdim=True) - 8) + 4) / 4


def encode(waves: Sequence[np.ndarray], model: Any, extractor: Any) -> Any:
    import torch

    features = log_mel(waves, extractor, model.device).to(model.dtype)
    # One window keeps a CPU busy, and more would only overflow its caches.
    groups = [features] if model.device.type == "cuda" else features.split(1)
    return torch.cat([model.model.encoder(group).last_hidden_state for group in groups])


def decode(model: Any, states: Any, prompt: list[int]) -> tuple[list[list[int]], Any]:
    """Returns each row's tokens after the prompt, and the logits of the place that names the language."""
    import torch

    settings, device = model.generation_config, model.device
    end = torch.tensor(settings.eos_token_id, device=device).flatten()[0]
    suppressed = torch.tensor(settings.suppress_tokens or [], dtype=torch.long, device=device)
    written = end.repeat(len(states), model.config.max_target_positions - len(prompt))
    rows = torch.arange(len(states), device=device)  # These are still in the batch.
    has_ended = torch.zeros_like(rows, dtype=torch.bool)
    peaks = torch.zeros(1, device=device)  # A NaN in any step's logits stays in this sum.

    output = model.model.decoder(
        torch.tensor([prompt] * len(states), device=device), encoder_hidden_states=states, use_cache=True
    )
    cache, language_logits = output.past_key_values, model.proj_out(output.last_hidden_state[:, 0])
    for step in range(written.shape[1]):
        logits = model.proj_out(output.last_hidden_state[:, -1]).index_fill_(1, suppressed, -torch.inf)
        if step == 0:
            logits[:, settings.begin_suppress_tokens or []] = -torch.inf
        peak, tokens = logits.max(dim=1)
        peaks += peak.float().sum()
        written[rows, step] = tokens = tokens.where(~has_ended, end)
        has_ended = tokens == end
        if (step + 1) % STEPS_PER_SYNC[device.type] == 0 and (ended := int(has_ended.sum())) >= MIN_ENDED_SHARE * len(
            rows
        ):
            if ended == len(rows):
                break
            kept = (~has_ended).nonzero()[:, 0]
            cache.batch_select_indices(kept)
            rows, tokens, has_ended, states = rows[kept], tokens[kept], has_ended[kept], states[kept]
        output = model.model.decoder(
            tokens[:, None], encoder_hidden_states=states, past_key_values=cache, use_cache=True
        )
    runtime.finite(peaks)
    return written[:, : step + 1].tolist(), language_logits
