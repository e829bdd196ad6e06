"""The folders that commands write their output to."""

from pathlib import Path


def is_in_use(folder: Path) -> bool:
    return folder.is_file() or (folder.is_dir() and any(folder.iterdir()))
