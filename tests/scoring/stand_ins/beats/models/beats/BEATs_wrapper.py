"""A stand-in for the encoder, whose one feature is a frame's loudness."""

import torch

MAX_CHUNKS = 3


class BEATsWrapper(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.beats = torch.nn.ParameterDict({"gain": torch.nn.Parameter(torch.rand(()))})

    def forward(self, frames):
        if len(frames) > MAX_CHUNKS:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return self.beats["gain"] * frames.abs().mean(dim=2, keepdim=True)
