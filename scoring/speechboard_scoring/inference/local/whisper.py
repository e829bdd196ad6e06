"""Speech recognition by Whisper."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from speechboard_scoring.files import audio
from speechboard_scoring.files.audio import Clip
from speechboard_scoring.inference.local import runtime
from speechboard_scoring.inference.local.hub import locate
from speechboard_scoring.inference.local.whisper_alignment import character_starts
from speechboard_scoring.inference.settings import read_settings
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.inference.words import Transcript, Word, timed_words
from speechboard_scoring.languages import primary_language
from speechboard_scoring.task import Hooks, ModelUnavailable

STAGE = Stage("whisper", revision=1, title="Transcribing", released_as="Transcribing")
ROLE = "speech recognition"
WINDOW = 30 * audio.RATE  # all that Whisper hears at once
EARLIEST_CUT = 20 * audio.RATE
PAUSE = audio.RATE // 5


class Piece(NamedTuple):
    start: float
    samples: np.ndarray


def is_available(name: str) -> bool:
    """Whether the model's files are here, after downloading them if need be. This does not import torch."""
    try:
        return (locate(name) / "config.json").is_file()
    except Exception:  # the hub's client raises its own errors, its HTTP library's, and the system's
        return False


def transcribe(clips: Sequence[Clip], language: str, name: str, hooks: Hooks, *, timed: bool) -> list[Transcript]:
    def compute(wanted: Sequence[Clip]) -> Iterator[tuple[int, Transcript]]:
        size = read_settings().batch_size
        # A batch takes as long as its longest text.
        for indices in runtime.batches(sorted(range(len(wanted)), key=lambda index: wanted[index].seconds), size):
            pieces = [(index, piece) for index in indices for piece in split(runtime.samples_of(wanted[index]))]
            transcripts: dict[int, list[Transcript]] = {index: [] for index in indices}
            for batch in runtime.batches(pieces, size):
                with runtime.running(ROLE):
                    results = _recognize([piece for _, piece in batch], language, name, timed)
                for (index, _), result in zip(batch, results, strict=True):
                    transcripts[index].append(result)
            for index, parts in transcripts.items():
                text = "".join(part.text for part in parts).strip()
                yield index, Transcript(text, [word for part in parts for word in part.words])

    recipe = ["whisper", 1, name, language, timed]  # the first two are constants of the released keys
    results = run_stage(hooks, STAGE, recipe, clips, lambda clip: clip.sha256, compute)
    return [Transcript(text, [Word(*word) for word in words]) for text, words in results]


def split(samples: np.ndarray) -> list[Piece]:
    """Pieces that fit the window, cut at the quietest moments. Silent ones are left out: Whisper invents words."""
    cuts = [0]
    while len(samples) - cuts[-1] > WINDOW:
        loudness = np.abs(samples[cuts[-1] + EARLIEST_CUT : cuts[-1] + WINDOW]).reshape(-1, PAUSE).mean(axis=1)
        cuts.append(cuts[-1] + EARLIEST_CUT + int(loudness.argmin()) * PAUSE + PAUSE // 2)
    pieces = [Piece(cut / audio.RATE, part) for cut, part in zip(cuts, np.split(samples, cuts[1:]), strict=True)]
    return [piece for piece in pieces if not runtime.is_silent(piece.samples)]


@cache
def _load(name: str) -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    model, processor = runtime.load(ROLE, name, WhisperForConditionalGeneration, WhisperProcessor)
    # Without its files the tokenizer loads all the same, and decodes everything as no text.
    if len(processor.tokenizer) < model.generation_config.no_timestamps_token_id:
        raise ModelUnavailable(f"The {ROLE} model lacks the files of its tokenizer.")
    return model, processor


def _prompt(settings: Any, language: str) -> list[int]:
    """The tokens that ask for a plain transcript in this language."""
    code = primary_language(language)
    if not getattr(settings, "is_multilingual", False):
        if code == "en":
            return [settings.decoder_start_token_id, settings.no_timestamps_token_id]
    elif token := settings.lang_to_id.get(f"<|{code}|>"):
        task = settings.task_to_id["transcribe"]
        return [settings.decoder_start_token_id, token, task, settings.no_timestamps_token_id]
    raise ModelUnavailable(f'The {ROLE} model does not know the language "{language}".')


def _recognize(pieces: Sequence[Piece], language: str, name: str, timed: bool) -> list[Transcript]:
    import torch
    from transformers import GenerationMixin, LogitsProcessorList

    model, processor = _load(name)
    prompt = _prompt(model.generation_config, language)
    features = processor.feature_extractor(
        [piece.samples for piece in pieces], sampling_rate=audio.RATE, return_tensors="pt"
    ).input_features
    encoded = model.model.encoder(features.to(model.device))
    # Whisper's own `generate` adds seeking through long audio, which pieces do not need.
    rows = GenerationMixin.generate(
        model,
        encoder_outputs=encoded,
        decoder_input_ids=torch.tensor([prompt] * len(pieces), device=model.device),
        logits_processor=LogitsProcessorList([_refuse_nan]),
        max_length=model.config.max_target_positions,
        do_sample=False,
        num_beams=1,
    )
    results = []
    for piece, row, states in zip(pieces, rows, encoded.last_hidden_state, strict=True):
        # Every id from the end-of-text token on is a control token.
        tokens = [token for token in row.tolist() if token < processor.tokenizer.eos_token_id]
        text = processor.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        words = []
        if timed and tokens:
            seconds = len(piece.samples) / audio.RATE
            starts = character_starts(model, processor.tokenizer, states, prompt, tokens, seconds)
            words = timed_words(text, [round(piece.start + start, 2) for start in starts])
        results.append(Transcript(text, words))
    return results


def _refuse_nan(_tokens: Any, scores: Any) -> Any:
    if scores.isnan().any():
        raise FloatingPointError("Whisper's logits hold NaN.")
    return scores
