"""The texts to be spoken with their prompts, and a team's clips."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.audio.copies import Fingerprint, fingerprint, is_copy
from speechboard_scoring.audio.matching import filled
from speechboard_scoring.audio.recordings import AUDIO_SUFFIXES, Recording
from speechboard_scoring.families.clips.lookup import ReferenceClips
from speechboard_scoring.families.clips.reading import (
    COPY,
    Answer,
    Reference,
    Utterance,
    check_languages,
    read_answers,
    read_languages,
    unless_silent,
)
from speechboard_scoring.families.clips.task import ClipInputs
from speechboard_scoring.files import RECORD_SUFFIXES, File, Record, pick_files, read_lines, report_unused
from speechboard_scoring.formats.group_columns import GroupColumns, note_group_columns
from speechboard_scoring.formats.items import Items
from speechboard_scoring.formats.texts import holds_records, reference_records
from speechboard_scoring.formats.utterances import read_kaldi_text
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, quote
from speechboard_scoring.tasks.tts.options import TtsOptions

CHARACTERS_PER_SECOND = 5  # Chinese is spoken at about this pace, and any other script is read faster.
MAX_TEXT_LENGTH = 10_000  # No clip within the limit on length could hold more.

_SEED_START = re.compile(rb"\s*[^\s|,;{]+ *\|")
_PROMPT_COLUMNS = ("prompt", "prompt_audio", "prompt_wav")
# Seed-TTS-eval tells its layouts apart by their number of fields. The fifth is a human's recording, which it ignores.
_LAYOUTS = {
    2: ("id", "text"),
    3: ("id", "text", "prompt"),
    4: ("id", "prompt_text", "prompt", "text"),
    5: ("id", "prompt_text", "prompt", "text", "recording"),
}


class TtsInputs(ClipInputs):
    prompts: dict[str, Fingerprint | None]  # There is one for each id, which is None where the item has no prompt.


def read_reference(files: Sequence[File], options: TtsOptions, findings: Findings) -> Reference[TtsInputs]:
    used, items = _listings(files), Items[tuple[str, str | None]](Message("utterance"), findings)
    records = [
        record
        for file in used
        for record in map(_without_suffix, _records(file, findings))
        if items.add(record.text("id"), (record.text("text"), _prompt_path(record)), record.file, record.line)
    ]
    languages, finder = read_languages(files, items.finish(), used, findings), ReferenceClips(files, used, findings)

    @cache  # Many items may share a prompt.
    def read_prompt(file: File | None) -> tuple[Clip | None, Fingerprint | None]:
        recording = finder.read(file)
        return (recording.clip, fingerprint(recording)) if recording else (None, None)

    utterances, prompts = [], {}
    columns: GroupColumns = {}
    for record in records:
        item, path = record.text("id"), _prompt_path(record)
        _check_row(record, findings)
        clip, prompts[item] = read_prompt(finder.find(path, record) if path else None)
        utterances.append(Utterance(item, record.text("text"), languages.get(item, options.language), clip))
        note_group_columns(columns, item, record)
    check_languages(utterances, options, findings)
    if not findings.has_errors:
        report_unused(files, used, findings)
    characters = sum(len(each.text or "") for each in utterances) / max(len(utterances), 1)
    inputs = TtsInputs(
        prompts=prompts,
        languages=sorted({each.language for each in utterances}),
        usual_seconds=min(30, 1 + characters / CHARACTERS_PER_SECOND),
    )
    return Reference(utterances, inputs, columns)


def read_submission(files: Sequence[File], inputs: TtsInputs, findings: Findings) -> dict[str, Answer]:
    def judge(item: str, recording: Recording, file: File) -> Answer:
        if (prompt := inputs.prompts[item]) and not recording.is_silent and is_copy(recording, prompt):
            message = Message(
                "{name} is a copy of its prompt, so it gets the worst value of every metric. Send the new speech.",
                name=quote(file.name),
            )
            findings.warning("copied-clip", message, file.name)
            return Answer(None, COPY)
        return unless_silent(recording, file, findings)

    return read_answers(files, inputs.prompts, findings, judge)


def _listings(files: Sequence[File]) -> list[File]:
    """Seed-TTS-eval's folders have the lists of its other tasks beside `meta.lst`."""
    usual = [file for file in files if PurePosixPath(file.name).name.lower() in ("meta.lst", "text")]
    return usual or pick_files(files, (".lst", *RECORD_SUFFIXES))


def _records(file: File, findings: Findings) -> Iterator[Record]:
    if file.suffix == ".lst" or _SEED_START.match(file.ascii_head()):
        return _seed_records(file, findings)
    if holds_records(file):
        return reference_records(file, ("id",), findings)
    return (Record(row.file, row.line, {"id": row.item, "text": row.sent}) for row in read_kaldi_text(file, findings))


def _seed_records(file: File, findings: Findings) -> Iterator[Record]:
    for number, line in read_lines(file, findings):
        cells = line.split("|")
        record = Record(file.name, number, dict(zip(_LAYOUTS.get(len(cells), ()), cells, strict=False)))
        # A bar within a text would shift the fields.
        paths = [path for name in ("prompt", "recording") if (path := record.text(name))]
        if record.fields and all(path.lower().endswith(AUDIO_SUFFIXES) for path in paths):
            yield record
        else:
            message = Message(
                "The line {line} is neither id|prompt text|prompt audio|text nor id|text. Correct it.",
                line=quote(line.strip()),
            )
            findings.error("list-fields", message, file.name, number)


def _without_suffix(record: Record) -> Record:
    """A list may name an item by the file that is wanted for it."""
    stem, suffix = posixpath.splitext(record.text("id"))
    if suffix.lower() in AUDIO_SUFFIXES:
        record.fields["id"] = stem
    return record


def _prompt_path(record: Record) -> str | None:
    return next(filter(None, (filled(record, name) for name in _PROMPT_COLUMNS)), None)


def _check_row(record: Record, findings: Findings) -> None:
    item = record.text("id")
    if not 0 < len(record.text("text")) <= MAX_TEXT_LENGTH:
        message = Message(
            "The text of {item} is empty, or over {limit:,} characters long. Correct it.",
            item=quote(item),
            limit=MAX_TEXT_LENGTH,
        )
        findings.error("text-length", message, record.file, record.line, quote(item))
    # Archives are read without their hidden files, and no name in one may lead outside it.
    if "\\" in item or not item.isprintable() or any(part[:1] in ("", ".") for part in item.split("/")):
        message = Message("No clip can be named after the id {item}. Use letters, digits and dashes.", item=quote(item))
        findings.error("id-is-no-name", message, record.file, record.line, quote(item))
