"""How each stage's model is asked."""

import hashlib
import json
from importlib.resources import files
from typing import Any

from speechboard_scoring.inference.served.chat import Chat, Sampling
from speechboard_scoring.tasks.s2st.options import S2stOptions

PROMPT_ROLES = {"caption": "captioner", "summary": "llm", "emotion": "llm", "style": "llm", "nv": "llm"}
DEFAULT_SAMPLING = {
    "caption": Sampling(temperature=0, max_tokens=1024),
    "summary": Sampling(temperature=0, max_tokens=512),
    **dict.fromkeys(("emotion", "style", "nv"), Sampling(temperature=0.7, max_tokens=512)),
}


def chat_of(stage: str, options: S2stOptions, schema: dict[str, Any] | None = None) -> Chat:
    sampling = getattr(options, f"{stage}_sampling") or DEFAULT_SAMPLING[stage]
    if options.is_neutral:  # Every server knows these two settings, and `Chat` sends the others to those that do.
        usual = {"temperature": DEFAULT_SAMPLING[stage].temperature, "top_p": 1}
        sampling = Sampling.model_validate(usual | sampling.model_dump(exclude_none=True))
    required = schema if schema and getattr(options, f"{stage}_schema") else None
    return Chat(
        options.models[PROMPT_ROLES[stage]], prompt(stage, options), sampling, required, is_neutral=options.is_neutral
    )


def prompt(stage: str, options: S2stOptions) -> str:
    """Returns the same text however an editor saved it. Our prompts describe JSON, so a template drops them."""
    given = getattr(options, f"{stage}_prompt")
    text = _as_typed(given or "").strip()
    if text or template(stage, options) or (stage == "caption" and given is not None):
        return text
    return built_in_prompt(stage)


def built_in_prompt(name: str) -> str:
    return files(__package__).joinpath(f"prompts/{name}.txt").read_text(encoding="utf-8").strip()


def template(stage: str, options: S2stOptions) -> str | None:
    """Returns it as it is written, but for the line end that closes a file."""
    return _as_typed(getattr(options, f"{stage}_template") or "").removesuffix("\n") or None


def _as_typed(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def prompts_hash(options: S2stOptions) -> str | None:
    """The hash covers all that is said to the models, and how their replies are drawn."""
    asked: dict[str, object] = {}
    for stage in (stage for stage, role in PROMPT_ROLES.items() if getattr(options, role)):
        asked[stage] = prompt(stage, options)
        if text := template(stage, options):
            asked[f"{stage}_template"] = text
        if sampling := getattr(options, f"{stage}_sampling"):
            asked[f"{stage}_sampling"] = sampling.model_dump()
        if stage != "caption" and not getattr(options, f"{stage}_schema"):
            asked[f"{stage}_schema"] = False
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()[:12] if asked else None
