"""A stand-in for the classifier, with the shapes of the real one's input and output."""

import torch
from data_util.audioset_classes import as_strong_train_classes


class PredictionsWrapper(torch.nn.Module):
    def __init__(self, encoder):
        super().__init__()
        print("Real models print too.")
        self.model = encoder
        self.strong_head = torch.nn.Linear(1, len(as_strong_train_classes))
        self.weak_head = torch.nn.Linear(1, len(as_strong_train_classes))

    def mel_forward(self, waves):
        return waves.reshape(len(waves), 250, 640)

    def forward(self, frames):
        return self.strong_head(self.model(frames)).transpose(1, 2), None
