"""The prompts in effect."""

import hashlib
import json
from importlib.resources import files

from speechboard_scoring.s2st.options import S2stOptions

PROMPT_ROLES = {"caption": "captioner", "summary": "llm", "emotion": "llm", "style": "llm", "nv": "llm"}


def prompt(name: str, options: S2stOptions) -> str:
    """The same text, however an editor saved it. Only the caption's can be blank, for a model that takes no text."""
    given = getattr(options, f"{name}_prompt")
    if given is not None and ((text := _as_typed(given)) or name == "caption"):
        return text
    return _as_typed(files("speechboard_scoring.s2st").joinpath(f"prompts/{name}.txt").read_text(encoding="utf-8"))


def _as_typed(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").strip()


def prompts_hash(options: S2stOptions) -> str | None:
    texts = {name: prompt(name, options) for name, role in PROMPT_ROLES.items() if getattr(options, role)}
    return hashlib.sha256(json.dumps(texts, sort_keys=True).encode()).hexdigest()[:12] if texts else None
