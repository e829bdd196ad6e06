"""Bundles of Codabench, and the older ones of CodaLab that it also takes."""
