"""Speech recognition by Whisper."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.local import batching, runtime, whisper_decoding
from speechboard_scoring.inference.local.hub import locate
from speechboard_scoring.inference.local.whisper_alignment import character_starts
from speechboard_scoring.inference.stages import Stage, batches, run_stage
from speechboard_scoring.inference.words import Transcript, Word, timed_words
from speechboard_scoring.measures.languages import primary_language
from speechboard_scoring.messages import Message

STAGE = Stage("whisper", revision=2, title=Message("Transcribing"))
ROLE = Message("speech recognition")
HALF = "float16"  # OpenAI's own code uses this on a GPU.
MIN_PROBABILITY = 0.001
WINDOW = 30 * RATE  # Whisper hears no more at once.
EARLIEST_CUT = 20 * RATE
PAUSE = RATE // 5


class Piece(NamedTuple):
    start: float
    samples: np.ndarray


def is_available(name: str) -> bool:
    """Tells whether the model's files are here, after downloading them if need be. It does not import torch."""
    try:
        return (locate(name) / "config.json").is_file()
    except Exception:  # The hub's client raises its own errors, its HTTP library's, and the system's.
        return False


def transcribe(
    clips: Sequence[Clip], language: str, name: str, hooks: Hooks, *, timed: bool, precision: str = "float32"
) -> list[Transcript]:
    """Tells each clip's languages too, from the same pass. Silence and an English-only model give none."""

    def compute(wanted: Sequence[Clip]) -> Iterator[dict[int, Transcript]]:
        with runtime.running(ROLE):
            model, processor = _load(name, precision)
            size = batching.batch_size(model, whisper_decoding.item_bytes(model))

        def recognize(batch: Sequence[Piece]) -> list[Transcript]:
            return _recognize(batch, language, model, processor, timed)

        # Clips of like length go together, as they have about as many tokens.
        groups = batches(sorted(range(len(wanted)), key=lambda index: wanted[index].seconds), size)
        for pieces in batching.prefetched(groups, lambda index: split(runtime.samples_of(wanted[index]))):
            every_piece = [piece for own in pieces.values() for piece in own]
            heard = iter(batching.in_batches(ROLE, every_piece, recognize, size))
            yield {index: _joined(own, list(islice(heard, len(own)))) for index, own in pieces.items()}

    results = run_stage(hooks, STAGE, [name, language, timed, precision], clips, lambda clip: clip.sha256, compute)
    return [Transcript(text, [Word(*word) for word in words], languages) for text, words, languages in results]


def _joined(pieces: Sequence[Piece], parts: Sequence[Transcript]) -> Transcript:
    # Pieces count by their length, so that one word of the target language after a pause does not decide for the clip.
    total, shares = sum(len(piece.samples) for piece in pieces), defaultdict[str, float](float)
    for piece, part in zip(pieces, parts, strict=True):
        for code, probability in part.languages.items():
            shares[code] += probability * len(piece.samples) / total
    return Transcript(
        "".join(part.text for part in parts).strip(),
        [word for part in parts for word in part.words],
        {code: round(share, 4) for code, share in shares.items() if share >= MIN_PROBABILITY},
    )


def split(samples: np.ndarray) -> list[Piece]:
    """Cuts at the quietest moments to fit the window. Silent pieces are left out, as Whisper invents words."""
    cuts = [0]
    while len(samples) - cuts[-1] > WINDOW:
        loudness = np.abs(samples[cuts[-1] + EARLIEST_CUT : cuts[-1] + WINDOW]).reshape(-1, PAUSE).mean(axis=1)
        cuts.append(cuts[-1] + EARLIEST_CUT + int(loudness.argmin()) * PAUSE + PAUSE // 2)
    pieces = [Piece(cut / RATE, part) for cut, part in zip(cuts, np.split(samples, cuts[1:]), strict=True)]
    return [piece for piece in pieces if not runtime.is_silent(piece.samples)]


@cache
def _load(name: str, precision: str) -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    model, processor = runtime.load(ROLE, name, WhisperForConditionalGeneration, WhisperProcessor, precision)
    # Without its files the tokenizer loads all the same, and decodes everything as no text.
    if len(processor.tokenizer) < model.generation_config.no_timestamps_token_id:
        raise ModelUnavailable(Message("The {role} model lacks the files of its tokenizer.", role=ROLE))
    return model, processor


def _prompt(settings: Any, language: str) -> list[int]:
    """Returns the tokens that ask for a plain transcript in this language."""
    code = primary_language(language)
    if not getattr(settings, "is_multilingual", False):
        if code == "en":
            return [settings.decoder_start_token_id, settings.no_timestamps_token_id]
    elif token := settings.lang_to_id.get(f"<|{code}|>"):
        task = settings.task_to_id["transcribe"]
        return [settings.decoder_start_token_id, token, task, settings.no_timestamps_token_id]
    raise ModelUnavailable(
        Message('The {role} model does not know the language "{language}".', role=ROLE, language=language)
    )


def _recognize(pieces: Sequence[Piece], language: str, model: Any, processor: Any, timed: bool) -> list[Transcript]:
    prompt, tokenizer = _prompt(model.generation_config, language), processor.tokenizer
    encoded = whisper_decoding.encode([piece.samples for piece in pieces], model, processor.feature_extractor)
    rows, language_logits = whisper_decoding.decode(model, encoded, prompt)
    first_control_token, results = tokenizer.eos_token_id, []
    for piece, row, states, languages in zip(pieces, rows, encoded, _languages(model, language_logits), strict=True):
        tokens = [token for token in row if token < first_control_token]
        text = tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        words = []
        if timed and tokens:
            starts = character_starts(model, tokenizer, states, prompt, tokens, len(piece.samples) / RATE)
            words = timed_words(text, [round(piece.start + start, 2) for start in starts])
        results.append(Transcript(text, words, languages))
    return results


def _languages(model: Any, logits: Any) -> list[dict[str, float]]:
    """Returns, for each row, how likely each language's token is to come first."""
    settings = model.generation_config
    if not getattr(settings, "is_multilingual", False):
        return [{} for _ in logits]
    rows = runtime.finite(logits[:, list(settings.lang_to_id.values())].float().softmax(-1)).tolist()
    codes = [token.strip("<|>") for token in settings.lang_to_id]
    return [dict(zip(codes, row, strict=True)) for row in rows]
