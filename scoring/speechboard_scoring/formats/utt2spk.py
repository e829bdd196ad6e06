"""Kaldi's `utt2spk`: a line for each utterance, with its speaker."""

from collections.abc import Sequence
from typing import NamedTuple

from speechboard_scoring.files.file import File
from speechboard_scoring.formats.items import Items
from speechboard_scoring.formats.utterances import read_utterance_map
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings


class Utt2Spk(NamedTuple):
    file: str
    speakers: dict[str, str]


def read_utt2spk(files: Sequence[File], findings: Findings) -> Utt2Spk | None:
    """A reference may join several Kaldi folders. A lone file is the reference, whatever its name."""
    found = [file for file in files if file.is_utt2spk]
    if not found or len(files) == 1:
        return None
    items = Items[str](Message("utterance"), findings)
    for row in read_utterance_map(found, "utt2spk", Message("A line of utt2spk is: utterance speaker."), findings):
        items.add(*row)
    return Utt2Spk(found[0].name, items.answers)
