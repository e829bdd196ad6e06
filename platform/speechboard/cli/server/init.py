import argparse
import shutil
from pathlib import Path

from django.utils.text import slugify

from speechboard.config.resources import RESOURCES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new or empty folder; its name becomes the challenge's slug")


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise SystemExit(f"{folder} is in use. Name a new or empty folder.")
    shutil.copytree(RESOURCES / "fixtures/starter", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    manifest, slug = folder / "challenge.yaml", slugify(folder.resolve().name)[:50] or "my-challenge"
    manifest.write_text(manifest.read_text(encoding="utf-8").replace("my-challenge", f'"{slug}"'), encoding="utf-8")
    print(f"Edit {manifest}, put in your references, then run: speechboard import {folder}")
    return 0
