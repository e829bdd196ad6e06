"""STEB's prompts, read from a user's own copy of its repository. Its code is parsed, and never run."""

import ast
from pathlib import Path

from speechboard_scoring.options import UsageError

_CAPTIONER, _SCORERS = "core_functional_modules/captioner", "evaluation/eval/scorers"
_JUDGES = {"emotion": "emotion", "style": "style", "nv": "event"}  # The values are STEB's names.


def read_prompts(checkout: Path) -> dict[str, str]:
    prompts = {
        "caption_template": _text(checkout / _CAPTIONER / "qwen3_caption_server.py", "CAPTION_PROMPT") + "{audio}",
        # It is written for str.format, with its other braces doubled.
        "summary_template": _text(checkout / _CAPTIONER / "emotion_style_summary.py", "PROMPT_TEMPLATE")
        .replace("{{", "{")
        .replace("}}", "}"),
    }
    for judge, theirs in _JUDGES.items():
        path = checkout / _SCORERS / f"llm_{theirs}_scorer.py"
        prompts[f"{judge}_prompt"] = _text(path, f"{theirs.upper()}_SYSTEM_PROMPT_DEFAULT")
        prompts[f"{judge}_template"] = _text(path, "user_msg")
    # A template's last line end does not count, so each gets one to spare.
    return {name: f"{text}\n" for name, text in prompts.items()}


def _text(path: Path, name: str) -> str:
    """Returns the string that is assigned to a name, with our fields in place of an f-string's variables."""
    try:
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Assign(targets=[ast.Name(id=assigned)], value=value) if assigned == name:
                    return _with_fields(value)
    except (OSError, SyntaxError, ValueError):
        pass
    raise UsageError(f"{name} was not found in {path}. Name a copy of cmots/STEB; commit ddb39ff is known to work.")


def _with_fields(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(map(_with_fields, parts))
        case ast.FormattedValue(value=ast.Name(id="ref_text")):
            return "{text}"
        case ast.FormattedValue(value=ast.Name(id=variable)) if variable.startswith(("ref_", "hyp_")):
            return "{reference}" if variable.startswith("ref_") else "{hypothesis}"
    raise ValueError("It is not a plain string.")
