"""Recognizing what a template holds for the organizers to replace. This needs no database."""

from functools import cache

import yaml

from speechboard.config.resources import RESOURCES


@cache
def _listed() -> dict[str, list[str]]:
    return yaml.safe_load((RESOURCES / "fixtures/templates/placeholders.yaml").read_text(encoding="utf-8"))


def is_synthetic(reference_sha256: str) -> bool:
    """Such a reference is in every copy of Speechboard, so anyone has its answers."""
    return reference_sha256 in _listed()["references"]


def is_shipped_program(sha256: str) -> bool:
    """It came with Speechboard, so it needs no approval."""
    return sha256 in _listed()["programs"]


def placeholders_in(text: str) -> set[str]:
    return {placeholder for placeholder in _listed()["texts"] if placeholder in text}
