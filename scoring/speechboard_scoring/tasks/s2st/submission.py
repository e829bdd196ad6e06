"""A team's translations and clips."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from speechboard_scoring.audio.copies import Fingerprint, is_copy
from speechboard_scoring.audio.matching import ROW_SUFFIXES, FileIndex, filled
from speechboard_scoring.audio.recordings import AUDIO_SUFFIXES, SILENCE, Recording, audio_limits, read_recording
from speechboard_scoring.families.clips.lookup import clips_by_name
from speechboard_scoring.files import File, Record, as_text, read_json_records
from speechboard_scoring.files.allowances import text_limits
from speechboard_scoring.files.budget import Limits, Unit
from speechboard_scoring.files.characters import spend_characters
from speechboard_scoring.formats.items import Items
from speechboard_scoring.measures.normalizers.steb import loses_apostrophe
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote
from speechboard_scoring.tasks.s2st.reference import S2stInputs, by_language
from speechboard_scoring.tasks.s2st.utterances import Hypothesis

MAX_TEXT_LENGTH = 100_000

_TEXT_FIELDS = ("hyp_text", "translation_text", "translation")
_TRANSLATION = re.compile(r"translation\swith\ssound\sevents:\s*([^\r\n]*)", re.IGNORECASE)
_MAX_NOTE_LENGTH = 500
_ASSUMED_SECONDS = 30  # A source without audio counts as this long.
_MISSING_COST = Message("A missing utterance gets the worst value of every metric.")


@dataclass(frozen=True)
class Answer(Hypothesis):
    clip_name: str | None = None  # This is its path inside the submission.
    error: str | None = None
    model_name: str | None = None


@dataclass(frozen=True)
class _Row:
    text: str | None
    file: File | None
    error: str | None = None
    model_name: str | None = field(default=None, compare=False)


def upload_limits(inputs: S2stInputs) -> Limits:
    """Teams are given the sources, so their length is no secret."""
    sources = sum(source.seconds if source else _ASSUMED_SECONDS for source in inputs.sources.values())
    return {**text_limits(len(inputs.sources), inputs.size), **audio_limits(sources)}


def read_answers(files: Sequence[File], inputs: S2stInputs, findings: Findings) -> dict[str, Answer]:
    if listings := _listings(files):
        rows = _listed_rows(listings, files, inputs, findings)
    else:
        rows = _rows_by_file_name(files, inputs, findings)
    answers = {item: Answer(row.text, None, None, row.error, row.model_name) for item, row in rows.items()}
    sharing: dict[File, list[str]] = {}
    for item, row in rows.items():
        if row.file:
            sharing.setdefault(row.file, []).append(item)
    # One clip is in memory at a time, and is decoded once however many rows name it.
    for file, items in sharing.items():
        if recording := read_recording(file, findings):
            # Reading has paid for the first row. Each other one is still scored, and gets its copy in the report.
            file.budget.spend(Unit.SECONDS, round(recording.clip.seconds * (len(items) - 1)), file.name)
            for item in items:
                if _is_scored(recording, file, inputs.sources[item], findings):
                    answers[item] = replace(answers[item], clip=recording.clip, clip_name=file.name)
    return answers


def _listings(files: Sequence[File]) -> list[File]:
    """Returns the files of rows. Clips may come with other JSON, such as a system's settings."""
    if len(files) == 1 and files[0].suffix in (".csv", ".tsv", ".xlsx", ".stm"):
        message = Message("This task takes no table. Send a zip of your clips with results.jsonl.")
        raise Unreadable(message, files[0].name, code="other-format")
    if len(files) == 1 and files[0].suffix not in AUDIO_SUFFIXES:
        return list(files)
    return [file for file in files if file.suffix in ROW_SUFFIXES] or [
        file for file in files if file.suffix == ".json" and b'"hyp_' in file.head(2**16).replace(b"\0", b"")
    ]


def _listed_rows(
    listings: Sequence[File], files: Sequence[File], inputs: S2stInputs, findings: Findings
) -> Mapping[str, _Row]:
    index, has_audio = FileIndex(files), any(file.suffix in AUDIO_SUFFIXES for file in files)
    items = Items[_Row](Message("utterance"), findings, inputs.sources)
    textless: list[Record] = []
    has_text = False
    for record in (record for listing in listings for record in read_json_records(listing, findings)):
        item, error, path = record.text("id"), filled(record, "error"), filled(record, "hyp_wav_path")
        text = "" if error else _text(record, inputs.target_language, findings)
        spend_characters([text or ""], files[0].budget, record.file)
        file = index.select(path, record, findings) if path and has_audio and not error else None
        row = _Row(text, file, error and error[:_MAX_NOTE_LENGTH], record.text("model_name")[:_MAX_NOTE_LENGTH] or None)
        has_text = has_text or any(name in record.fields for name in _TEXT_FIELDS)
        if not items.add(item, row, record.file, record.line):
            continue
        if error:
            message = Message(
                "The utterance {item} has the error {error}, so it gets the worst of every metric.",
                item=quote(item),
                error=quote(error),
            )
            _warn(findings, "failed-row", record, message)
            continue
        if has_audio and not path:
            message = Message(
                "The utterance {item} names no audio, so it gets the worst value of every audio metric. "
                "Add hyp_wav_path.",
                item=quote(item),
            )
            _warn(findings, "no-audio", record, message)
        if text == "":
            textless.append(Record(record.file, record.line, {"id": item}))
    rows = items.finish(_MISSING_COST)
    if not rows:
        return rows
    if not has_audio:
        message = Message(
            "No audio was sent, so each utterance gets the worst value of every audio metric. "
            "Pack the clips with the rows in one archive."
        )
        findings.warning("text-only", message, listings[0].name)
    if has_text or not textless:
        for record in textless:
            message = Message(
                "The utterance {item} has no text, so it is scored as an empty translation. Add hyp_text.",
                item=quote(record.text("id")),
            )
            _warn(findings, "no-text", record, message)
        return rows
    report = findings.warning if has_audio else findings.error
    report(
        "textless", Message('No row has a key named "hyp_text", so no text can be scored. Add it.'), listings[0].name
    )
    return {item: _Row(None, row.file, row.error, row.model_name) for item, row in rows.items()}


def _text(record: Record, language: str, findings: Findings) -> str | None:
    """Returns None after an error."""
    value = next(filter(None, map(record.get, _TEXT_FIELDS)), "")
    if isinstance(value, dict):
        value = by_language(value).get(language, value)
    item = quote(record.text("id"))
    if not isinstance(value, str):
        message = Message(
            "The translation of {item} is {value}, which is not text. Write one string.",
            item=item,
            value=quote(as_text(value)),
        )
        findings.error("text-type", message, record.file, record.line, item)
        return None
    text = translation_in(as_text(value))
    if len(text) > MAX_TEXT_LENGTH:
        message = Message(
            "The translation of {item} is over {limit:,} characters long. Shorten it.", item=item, limit=MAX_TEXT_LENGTH
        )
        findings.error("long-text", message, record.file, record.line, item)
        return None
    if loses_apostrophe(text, language):
        message = Message(
            "The utterance {item} has a curly apostrophe, and don’t does not match don't. Write it straight.", item=item
        )
        _warn(findings, "curly-apostrophe", record, message)
    return text


def translation_in(text: str) -> str:
    """By STEB's rule, a system that writes a transcript or a description too marks where its translation begins."""
    marked = _TRANSLATION.search(text)
    return (marked[1] if marked else text).strip()


def _rows_by_file_name(files: Sequence[File], inputs: S2stInputs, findings: Findings) -> Mapping[str, _Row]:
    clips = [file for file in files if file.suffix in AUDIO_SUFFIXES]
    if not clips:
        raise Unreadable(
            Message("The folder or archive holds neither a .jsonl file nor clips named <id>.wav. Add them."),
            code="no-file-to-read",
        )
    items = Items[_Row](Message("utterance"), findings, inputs.sources)
    for item, file in clips_by_name(clips, inputs.sources, findings):
        items.add(item, _Row(None, file), file.name, None)
    for file in files:
        if file.suffix in (".csv", ".tsv", ".xlsx", ".txt"):
            message = Message(
                "Only the clips are scored, not this file. To have text scored, send it in a .jsonl file."
            )
            findings.warning("unread-text", message, file.name)
    return items.finish(_MISSING_COST)


def _is_scored(recording: Recording, file: File, source: Fingerprint | None, findings: Findings) -> bool:
    name = quote(file.name)
    if not recording.clip.seconds:
        message = Message(
            "{name} has no samples, so it gets the worst value of every audio metric. Save it again.", name=name
        )
        findings.warning("empty-clip", message, file.name)
        return False
    if source and is_copy(recording, source):
        message = Message(
            "{name} is a copy of its source, so it gets the worst value of every audio metric. "
            "Send the translated speech.",
            name=name,
        )
        findings.warning("copied-clip", message, file.name)
        return False
    if recording.peak < SILENCE:
        message = Message("{name} is silent, so nothing will be heard in it. Check its gain.", name=name)
        findings.warning("silent-clip", message, file.name)
    return True


def _warn(findings: Findings, kind: str, record: Record, message: str) -> None:
    findings.warning(kind, message, record.file, record.line, quote(record.text("id")))
