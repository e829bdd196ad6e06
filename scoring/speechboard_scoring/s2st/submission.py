"""A team's translations and clips."""

import filecmp
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from speechboard_scoring.files import File, Record, as_text, read_json_records
from speechboard_scoring.files.recordings import AUDIO_SUFFIXES, SILENCE, Recording, read_recording
from speechboard_scoring.findings import Findings, Unreadable, quote
from speechboard_scoring.items import Items
from speechboard_scoring.measures.normalizers.steb import loses_apostrophe
from speechboard_scoring.s2st.copies import Fingerprint, is_copy
from speechboard_scoring.s2st.paths import ROW_SUFFIXES, FileIndex, filled
from speechboard_scoring.s2st.reference import S2stInputs, by_language
from speechboard_scoring.s2st.text import translation_in
from speechboard_scoring.s2st.utterances import Hypothesis

MAX_TEXT_LENGTH = 100_000

_TEXT_FIELDS = ("hyp_text", "translation_text", "translation")
_LONGEST_NOTE = 500
_MISSING_COST = "A missing utterance gets the worst value of every metric."
_AUDIO_COST = "the worst value of every audio metric"


@dataclass(frozen=True)
class Answer(Hypothesis):
    clip_name: str | None = None  # inside the submission
    error: str | None = None
    model_name: str | None = None


@dataclass(frozen=True)
class _Row:
    text: str | None
    file: File | None
    error: str | None = None
    model_name: str | None = field(default=None, compare=False)


def read_answers(files: Sequence[File], inputs: S2stInputs, findings: Findings) -> dict[str, Answer]:
    if listings := _listings(files):
        rows = _listed_rows(listings, files, inputs, findings)
    else:
        rows = _rows_by_file_name(files, inputs, findings)
    # One clip is in memory at a time, and a run of rows that share it decodes it once.
    read = lru_cache(maxsize=1)(lambda file: read_recording(file, findings))
    answers = {}
    for item, row in rows.items():
        clip = name = None
        recording = read(row.file) if row.file else None
        if row.file and recording and _counts(recording, row.file, inputs.sources[item], findings):
            clip, name = recording.clip, row.file.name
        answers[item] = Answer(row.text, clip, name, row.error, row.model_name)
    return answers


def _listings(files: Sequence[File]) -> list[File]:
    """The files of rows. Clips may come with other JSON, such as a system's settings."""
    if len(files) == 1 and files[0].suffix in (".csv", ".tsv", ".xlsx", ".stm"):
        raise Unreadable("This task takes no table. Send a zip of your clips with results.jsonl.", files[0].name)
    if len(files) == 1 and files[0].suffix not in AUDIO_SUFFIXES:
        return list(files)
    return [file for file in files if file.suffix in ROW_SUFFIXES] or [
        file for file in files if file.suffix == ".json" and b'"hyp_' in file.head(2**16).replace(b"\0", b"")
    ]


def _listed_rows(
    listings: Sequence[File], files: Sequence[File], inputs: S2stInputs, findings: Findings
) -> Mapping[str, _Row]:
    index, has_audio = FileIndex(files), any(file.suffix in AUDIO_SUFFIXES for file in files)
    items = Items[_Row]("utterance", findings, inputs.sources)
    textless: list[Record] = []
    has_text = False
    for record in (record for listing in listings for record in read_json_records(listing, findings)):
        item, error, path = record.text("id"), filled(record, "error"), filled(record, "hyp_wav_path")
        text = "" if error else _text(record, inputs.target_language, findings)
        file = index.select(path, record, findings) if path and has_audio and not error else None
        row = _Row(text, file, error and error[:_LONGEST_NOTE], record.text("model_name")[:_LONGEST_NOTE] or None)
        has_text = has_text or any(name in record.fields for name in _TEXT_FIELDS)
        if not items.add(item, row, record.file, record.line):
            continue
        if error:
            _warn(
                findings, "failed-row", record, f"has the error {quote(error)}, so it gets the worst of every metric."
            )
            continue
        if has_audio and not path:
            _warn(findings, "no-audio", record, f"names no audio, so it gets {_AUDIO_COST}. Add hyp_wav_path.")
        if text == "":
            textless.append(Record(record.file, record.line, {"id": item}))
    rows = items.finish(_MISSING_COST)
    if not rows:
        return rows
    if not has_audio:
        message = (
            f"No audio was sent, so each utterance gets {_AUDIO_COST}. Pack the clips with the rows in one archive."
        )
        findings.warning("text-only", message, listings[0].name)
    if has_text or not textless:
        for record in textless:
            _warn(findings, "no-text", record, "has no text, so it is scored as an empty translation. Add hyp_text.")
        return rows
    report = findings.warning if has_audio else findings.error
    report("textless", 'No row has a key named "hyp_text", so no text can be scored. Add it.', listings[0].name)
    return {item: _Row(None, row.file, row.error, row.model_name) for item, row in rows.items()}


def _text(record: Record, language: str, findings: Findings) -> str | None:
    """None after an error."""
    value = next(filter(None, map(record.get, _TEXT_FIELDS)), "")
    if isinstance(value, dict):
        value = by_language(value).get(language, value)
    item = quote(record.text("id"))
    if not isinstance(value, str):
        message = f"The translation of {item} is {quote(as_text(value))}, which is not text. Write one string."
        findings.error("text-type", message, record.file, record.line, item)
        return None
    text = translation_in(as_text(value))
    if len(text) > MAX_TEXT_LENGTH:
        message = f"The translation of {item} is over {MAX_TEXT_LENGTH:,} characters long. Shorten it."
        findings.error("long-text", message, record.file, record.line, item)
        return None
    if loses_apostrophe(text, language):
        _warn(findings, "curly", record, "has a curly apostrophe, and don’t does not match don't. Write it straight.")
    return text


def _rows_by_file_name(files: Sequence[File], inputs: S2stInputs, findings: Findings) -> Mapping[str, _Row]:
    clips = [file for file in files if file.suffix in AUDIO_SUFFIXES]
    if not clips:
        raise Unreadable("The folder or archive holds neither a .jsonl file nor clips named <id>.wav. Add them.")
    items = Items[_Row]("utterance", findings, inputs.sources)
    first: dict[str, File] = {}
    for file in clips:
        parts = posixpath.splitext(file.name)[0].split("/")
        # An id may have folders in it.
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        item = next(
            (ending for ending in endings if ending in inputs.sources or ending in findings.withdrawn), parts[-1]
        )
        if first.setdefault(item, file) is file or not filecmp.cmp(first[item].path, file.path, shallow=False):
            items.add(item, _Row(None, file), file.name, None)
    for file in files:
        if file.suffix in (".csv", ".tsv", ".xlsx", ".txt"):
            message = "Only the clips are scored, not this file. To have text scored, send it in a .jsonl file."
            findings.warning("unread-text", message, file.name)
    return items.finish(_MISSING_COST)


def _counts(recording: Recording, file: File, source: Fingerprint | None, findings: Findings) -> bool:
    """Whether a clip is scored as audio."""
    name = quote(file.name)
    if not recording.clip.seconds:
        findings.warning("empty-clip", f"{name} has no samples, so it gets {_AUDIO_COST}. Save it again.", file.name)
        return False
    if source and is_copy(recording, source):
        message = f"{name} is a copy of its source, so it gets {_AUDIO_COST}. Send the translated speech."
        findings.warning("copied-clip", message, file.name)
        return False
    if recording.peak < SILENCE:
        findings.warning("silent-clip", f"{name} is silent, so nothing will be heard in it. Check its gain.", file.name)
    return True


def _warn(findings: Findings, kind: str, record: Record, predicate: str) -> None:
    item = quote(record.text("id"))
    findings.warning(kind, f"The utterance {item} {predicate}", record.file, record.line, item)
