"""Models that run on the machine that scores. Importing these modules does not import torch."""
