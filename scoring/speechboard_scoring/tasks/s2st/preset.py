"""The configuration of STEB's paper, as far as it can be shipped. Its prompts have no licence, so they cannot."""

from typing import Any

STAGES = ("caption", "summary", "emotion", "style", "nv")

STEB: dict[str, Any] = {
    "asr": "Qwen/Qwen3-ASR-1.7B-hf",
    "asr_backend": "qwen3",
    "aligner": "Qwen/Qwen3-ForcedAligner-0.6B-hf",
    "captioner": "Qwen/Qwen3-Omni-30B-A3B-Captioner",
    "llm": "Qwen/Qwen3-30B-A3B-Instruct-2507",
    "events": "BEATs_strong_1.pt",
    "events_backend": "beats",
    "speaker": "wavlm_large_finetune.pth",
    "speaker_backend": "ecapa",
    "comet": "Unbabel/wmt22-comet-da",
    "unset_sampling": "server",
    **{f"{stage}_sampling": {"max_tokens": 2048} for stage in STAGES},
    **{f"{stage}_schema": False for stage in STAGES[1:]},
}

# Each option maps to the model that reads it.
STEB_PROMPTS = {
    "caption_template": "captioner",
    "summary_template": "captioner",
    **{f"{judge}_{part}": "captioner" for judge in ("emotion", "style") for part in ("prompt", "template")},
    **{f"nv_{part}": "llm" for part in ("prompt", "template")},
}

# These are the columns of the paper's Tables 2 and 3.
PAPER_COLUMNS = ("asr_bleu", "asr_comet", "emotion", "style", "nv", "slc_0.2", "speaker_similarity")
