"""Lets pip build the light client from this folder, with the code that builds it on a site."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    sys.path[:0] = [str(ROOT / "platform"), str(ROOT / "scoring")]
    from speechboard.operations.client_wheel import write_wheel

    return write_wheel(Path(wheel_directory)).name
