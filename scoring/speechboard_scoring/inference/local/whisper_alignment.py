"""When each part of a transcript was said, from where Whisper's decoder attends.

transformers can time tokens too, but it aligns a batch's padding with them, so a clip's times would depend
on its batch mates.
"""

from typing import Any

import numpy as np

from speechboard_scoring.inference.local import runtime

FRAME_SECONDS = 0.02
SMOOTHING_FRAMES = 7
MAX_FIRST_TOKEN_FRAMES = 20


def character_starts(
    model: Any, tokenizer: Any, states: Any, prompt: list[int], tokens: list[int], seconds: float
) -> list[float]:
    """Returns, for each character of the decoded tokens, when the token that completes it began."""
    frames = first_frames(_attention(model, states, prompt, tokens, max(1, int(seconds / FRAME_SECONDS))))
    # The first token attends to all that comes before it, which would put an opening laugh after the first word.
    frames[0] = max(frames[0], frames[1] - MAX_FIRST_TOKEN_FRAMES)
    starts: list[float] = []
    for count, frame in enumerate(frames[: len(tokens)], 1):
        text = tokenizer.decode(tokens[:count], clean_up_tokenization_spaces=False)
        # A token can end within a character's bytes.
        complete = len(text if count == len(tokens) else text.rstrip("\ufffd"))
        starts += [frame * FRAME_SECONDS] * (complete - len(starts))
    return starts


def first_frames(fit: np.ndarray) -> list[int]:
    """Shares the frames (columns) out among the tokens (rows), in order, for the greatest total fit."""
    before = np.pad(fit.cumsum(axis=1), ((0, 0), (1, 0)))
    # This is the best fit of the tokens so far, if they end at each frame. A lead-in belongs to no token.
    best = np.zeros(before.shape[1])
    gains = []
    for row in before:
        gains.append(best - row)
        best = row + np.maximum.accumulate(gains[-1])
    frames = [fit.shape[1]]
    for gain in reversed(gains):
        frames.append(int(gain[: frames[-1] + 1].argmax()))
    return frames[:0:-1]


def _attention(model: Any, states: Any, prompt: list[int], tokens: list[int], frames: int) -> np.ndarray:
    """Returns a row for each token and one for the end of the text, which takes the silence after the last word."""
    import torch
    from scipy.ndimage import median_filter

    config = model.config
    heads = getattr(model.generation_config, "alignment_heads", None) or [
        (layer, head)
        for layer in range(config.decoder_layers // 2, config.decoder_layers)
        for head in range(config.decoder_attention_heads)
    ]
    usual = config._attn_implementation
    model.set_attn_implementation("eager")  # The fast kernels do not give their weights.
    try:
        layers = model.model.decoder(
            input_ids=torch.tensor([prompt + tokens], device=model.device),
            encoder_hidden_states=states[None],
            output_attentions=True,
            use_cache=False,
        ).cross_attentions
    finally:
        model.set_attn_implementation(usual)
    weights = runtime.finite(torch.stack([layers[layer][0, head, :, :frames] for layer, head in heads]))
    weights = (weights - weights.mean(axis=1, keepdims=True)) / (weights.std(axis=1, keepdims=True) + 1e-9)
    # A token is attended to at the step that predicts it, which is the one before its own.
    return median_filter(weights[:, len(prompt) - 1 :], size=(1, 1, SMOOTHING_FRAMES)).mean(axis=0)
