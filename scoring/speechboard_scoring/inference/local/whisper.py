"""Speech recognition by Whisper."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from speechboard_scoring.audio.clips import RATE, Clip
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.inference.local import runtime
from speechboard_scoring.inference.local.hub import locate
from speechboard_scoring.inference.local.whisper_alignment import character_starts
from speechboard_scoring.inference.settings import read_settings
from speechboard_scoring.inference.stages import Stage, run_stage
from speechboard_scoring.inference.words import Transcript, Word, timed_words
from speechboard_scoring.measures.languages import primary_language
from speechboard_scoring.messages import Message

STAGE = Stage("whisper", revision=1, title=Message("Transcribing"))
LANGUAGE_STAGE = Stage("whisper-language", revision=1, title=Message("Telling the language"))
ROLE = Message("speech recognition")
HALF = "float16"  # OpenAI's own code uses this on a GPU.
MIN_PROBABILITY = 0.001
WINDOW = 30 * RATE  # Whisper hears no more at once.
EARLIEST_CUT = 20 * RATE
PAUSE = RATE // 5


T = TypeVar("T")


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
    clips: Sequence[Clip], language: str, name: str, hooks: Hooks, *, timed: bool, half: bool = False
) -> list[Transcript]:
    def recognize(batch: Sequence[Piece]) -> list[Transcript]:
        return _recognize(batch, language, name, timed, half)

    def compute(wanted: Sequence[Clip]) -> Iterator[tuple[int, Transcript]]:
        for index, parts in _by_piece(wanted, recognize):
            text = "".join(part.text for part in parts).strip()
            yield index, Transcript(text, [word for part in parts for word in part.words])

    results = run_stage(hooks, STAGE, [name, language, timed, half], clips, lambda clip: clip.sha256, compute)
    return [Transcript(text, [Word(*word) for word in words]) for text, words in results]


def languages(clips: Sequence[Clip], name: str, hooks: Hooks, *, half: bool = False) -> list[dict[str, float]]:
    """Returns the probabilities of each clip's likeliest languages. Silence and an English-only model give none."""

    def compute(wanted: Sequence[Clip]) -> Iterator[tuple[int, dict[str, float]]]:
        for index, parts in _by_piece(wanted, lambda batch: _identify(batch, name, half)):
            # By length, so that a word of the target language after a long pause does not speak for the clip.
            total, shares = sum(length for length, _ in parts), defaultdict[str, float](float)
            for length, probabilities in parts:
                for code, probability in probabilities.items():
                    shares[code] += probability * length / total
            yield index, {code: round(share, 4) for code, share in shares.items() if share >= MIN_PROBABILITY}

    return run_stage(hooks, LANGUAGE_STAGE, [name, half], clips, lambda clip: clip.sha256, compute)


def _by_piece(clips: Sequence[Clip], work: Callable[[Sequence[Piece]], Sequence[T]]) -> Iterator[tuple[int, list[T]]]:
    """Yields each clip's index and its pieces' results. Clips of like length go together, as a batch takes as long as
    its longest text.
    """
    by_length = sorted(range(len(clips)), key=lambda index: clips[index].seconds)
    for indices in runtime.batches(by_length, read_settings().batch_size):
        pieces = {index: split(runtime.samples_of(clips[index])) for index in indices}
        results = iter(list(runtime.in_batches(ROLE, [piece for own in pieces.values() for piece in own], work)))
        for index, own in pieces.items():
            yield index, list(islice(results, len(own)))


def split(samples: np.ndarray) -> list[Piece]:
    """Cuts at the quietest moments to fit the window. Silent pieces are left out, as Whisper invents words."""
    cuts = [0]
    while len(samples) - cuts[-1] > WINDOW:
        loudness = np.abs(samples[cuts[-1] + EARLIEST_CUT : cuts[-1] + WINDOW]).reshape(-1, PAUSE).mean(axis=1)
        cuts.append(cuts[-1] + EARLIEST_CUT + int(loudness.argmin()) * PAUSE + PAUSE // 2)
    pieces = [Piece(cut / RATE, part) for cut, part in zip(cuts, np.split(samples, cuts[1:]), strict=True)]
    return [piece for piece in pieces if not runtime.is_silent(piece.samples)]


@cache
def _load(name: str, half: bool) -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    model, processor = runtime.load(
        ROLE, name, WhisperForConditionalGeneration, WhisperProcessor, HALF if half else None
    )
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


def _encode(pieces: Sequence[Piece], model: Any, processor: Any) -> Any:
    samples = [piece.samples for piece in pieces]
    features = processor.feature_extractor(samples, sampling_rate=RATE, return_tensors="pt").input_features
    return model.model.encoder(features.to(model.device, model.dtype))


def _identify(pieces: Sequence[Piece], name: str, half: bool) -> list[tuple[int, dict[str, float]]]:
    """Returns each piece's length, and how likely each language's token is to come first."""
    import torch

    model, processor = _load(name, half)
    settings = model.generation_config
    if not getattr(settings, "is_multilingual", False):
        return [(len(piece.samples), {}) for piece in pieces]
    start = torch.tensor([[settings.decoder_start_token_id]] * len(pieces), device=model.device)
    logits = model(encoder_outputs=_encode(pieces, model, processor), decoder_input_ids=start).logits[:, 0]
    rows = runtime.finite(logits[:, list(settings.lang_to_id.values())].float().softmax(-1)).tolist()
    codes = [token.strip("<|>") for token in settings.lang_to_id]
    return [(len(piece.samples), dict(zip(codes, row, strict=True))) for piece, row in zip(pieces, rows, strict=True)]


def _recognize(pieces: Sequence[Piece], language: str, name: str, timed: bool, half: bool) -> list[Transcript]:
    import torch
    from transformers import GenerationMixin, LogitsProcessorList

    model, processor = _load(name, half)
    prompt = _prompt(model.generation_config, language)
    encoded = _encode(pieces, model, processor)
    # Whisper's own `generate` adds seeking through long audio, which pieces do not need.
    rows = GenerationMixin.generate(
        model,
        encoder_outputs=encoded,
        decoder_input_ids=torch.tensor([prompt] * len(pieces), device=model.device),
        logits_processor=LogitsProcessorList([runtime.refuse_nan]),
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
            seconds = len(piece.samples) / RATE
            starts = character_starts(model, processor.tokenizer, states, prompt, tokens, seconds)
            words = timed_words(text, [round(piece.start + start, 2) for start in starts])
        results.append(Transcript(text, words))
    return results
