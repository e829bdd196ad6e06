"""The items of a reference, and a submission's clip for each."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.audio.recordings import AUDIO_SUFFIXES, Recording, read_recording
from speechboard_scoring.families.clips.lookup import clips_by_name
from speechboard_scoring.families.clips.options import ClipOptions
from speechboard_scoring.files import File
from speechboard_scoring.formats.group_columns import GroupColumns
from speechboard_scoring.formats.items import Items
from speechboard_scoring.formats.utterances import read_utterance_map
from speechboard_scoring.measures.languages import is_unspaced, primary_language
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote

InputsT = TypeVar("InputsT")

# The statistics give one of these as the reason why an item has no usable clip.
MISSING, SILENT, COPY = "missing", "silent", "copy"

_HAN = re.compile("[\u4e00-\u9fff]")
_FOREIGN_LETTER = re.compile(r"[^\W\x00-\x7f]")
_MAX_FOREIGN_SHARE = 0.2  # English has the odd café.


@dataclass(frozen=True)
class Utterance:
    id: str
    text: str | None
    language: str
    clip: Clip | None  # This is the clean clip, or the prompt.


@dataclass(frozen=True)
class Reference(Generic[InputsT]):
    utterances: list[Utterance]
    inputs: InputsT
    group_columns: GroupColumns


class Answer(NamedTuple):
    clip: Clip | None
    problem: str | None = None


def read_languages(files: Sequence[File], ids: Collection[str], used: list[File], findings: Findings) -> dict[str, str]:
    """Reads Kaldi's `utt2lang`, which has to name every item if it is there."""
    found = [file for file in files if file.stem.lower() == "utt2lang" and len(files) > 1]
    items = Items[str](Message("utterance"), findings, ids)
    for row in read_utterance_map(found, "utt2lang", Message("A line of utt2lang is: utterance language."), findings):
        items.add(row.item, row.sent.lower(), row.file, row.line)
    used += found
    return items.finish(Message("They are heard in the language of the option language.")) if found else {}


def check_languages(utterances: Sequence[Utterance], options: ClipOptions, findings: Findings) -> None:
    """A recognizer that is told the wrong language translates what it hears, and every word is then an error."""
    if not options.asr:
        return
    spaced = [each for each in utterances if each.text and not is_unspaced(each.language)]
    chinese = [each for each in spaced if each.text and 2 * len(_HAN.findall(each.text)) > len(each.text)]
    english = [each.text or "" for each in spaced if primary_language(each.language) == "en"]
    if chinese:
        message = Message(
            "The text of {item} is Chinese, but it would be heard as {language}. Set the option language to zh.",
            item=quote(chinese[0].id),
            language=quote(chinese[0].language),
        )
        findings.error("other-language", message)
    elif sum(map(bool, map(_FOREIGN_LETTER.search, english))) > _MAX_FOREIGN_SHARE * len(english):
        message = Message("The texts do not look English, but would be heard as English. Set the option language.")
        findings.warning("other-language", message)


def read_answers(
    files: Sequence[File], ids: Collection[str], findings: Findings, judge: Callable[[str, Recording, File], Answer]
) -> dict[str, Answer]:
    """`judge` applies the task's own rules to each clip that can be read. One clip is in memory at a time."""
    clips = [file for file in files if file.suffix in AUDIO_SUFFIXES]
    if not clips:
        message = Message("There is no clip here. Send a zip with a file named <id>.wav or <id>.flac for each item.")
        raise Unreadable(message, code="no-file-to-read")
    items = Items[File](Message("clip"), findings, ids)
    for item, file in clips_by_name(clips, ids, findings):
        items.add(item, file, file.name, None)
    found = items.finish(Message("A missing clip gets the worst value of every metric."))
    recordings = ((item, read_recording(file, findings), file) for item, file in found.items())
    return {item: judge(item, recording, file) for item, recording, file in recordings if recording}


def unless_silent(recording: Recording, file: File, findings: Findings) -> Answer:
    """DNSMOS rates silence above much noisy speech, so a silent clip must not be scored at all."""
    if not recording.is_silent:
        return Answer(recording.clip)
    message = Message(
        "{name} is silent, so it gets the worst value of every metric. Check its gain.", name=quote(file.name)
    )
    findings.warning("silent-clip", message, file.name)
    return Answer(None, SILENT)
