"""A stand-in for ECAPA-TDNN, which averages the encoder's states."""

import torch

from .utils import UpstreamExpert


class ECAPA_TDNN_SMALL(torch.nn.Module):
    def __init__(self, feat_dim, feat_type, config_path=None):
        super().__init__()
        assert config_path, "The real one would download code."
        self.feature_extract = UpstreamExpert(config_path)
        self.feature_weight = torch.nn.Parameter(torch.rand(2))

    def forward(self, waves):
        states = torch.stack(self.feature_extract(list(waves))["hidden_states"])
        return torch.einsum("l,lbtf->bf", self.feature_weight, states)
