"""Bundles in the shape of known challenges, to start from. This needs no database."""

import json
import re
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from speechboard.config.resources import RESOURCES
from speechboard_scoring.messages import Message

DEFAULT = "starter"

_FOLDER = RESOURCES / "fixtures/templates"
_SWITCH = re.compile(r"^( *)#\+ ", re.MULTILINE)


class Template(NamedTuple):
    title: str
    about: str
    base: str | None


@cache
def templates() -> dict[str, Template]:
    index = yaml.safe_load((_FOLDER / "index.yaml").read_text(encoding="utf-8"))
    return {
        name: Template(Message(entry["title"]), Message(entry["about"]), entry.get("base"))
        for name, entry in index.items()
    }


def write_template(name: str, folder: Path, slug: str, title: str = "My challenge") -> Path:
    """Returns the manifest. It is edited as text, so that its comments stay."""
    base = templates()[name].base
    for part in ("common", base or name):
        shutil.copytree(_FOLDER / part, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    manifest = folder / "challenge.yaml"
    named = f"slug: {json.dumps(slug)}\ntitle: {json.dumps(title)}\n"
    text = manifest.read_text(encoding="utf-8").replace("slug: my-challenge\ntitle: My challenge\n", named)
    manifest.write_text(_SWITCH.sub(r"\1", text) if base else text, encoding="utf-8")
    return manifest
