"""A stand-in for WavLM, whose features are spectra. Like the real one, it fails on very short or long audio."""

import torch

WavLMConfig = dict


class WavLM(torch.nn.Module):
    def __init__(self, _settings):
        super().__init__()
        self.encoder = torch.nn.Module()
        self.encoder.layers = torch.nn.Sequential(torch.nn.Identity())

    def extract_features(self, waves):
        if waves.shape[1] > 100 * 16_000:
            raise MemoryError
        spectra = torch.fft.rfft(waves.unfold(1, 720, 320)).abs()
        return self.encoder.layers(spectra.transpose(0, 1)).transpose(0, 1), None
