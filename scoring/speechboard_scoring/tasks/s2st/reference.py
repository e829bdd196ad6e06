"""The utterances to be translated, and what teams are given of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from speechboard_scoring.audio.copies import Fingerprint, fingerprint
from speechboard_scoring.audio.matching import ROW_SUFFIXES, filled
from speechboard_scoring.families.clips.lookup import ReferenceClips
from speechboard_scoring.files import File, Record, as_text, pick_files, read_json_records, report_unused
from speechboard_scoring.files.allowances import Size, size_of
from speechboard_scoring.formats.group_columns import GroupColumns, note_group_columns
from speechboard_scoring.formats.items import Items
from speechboard_scoring.measures.languages import is_chinese
from speechboard_scoring.measures.normalizers.steb import loses_apostrophe
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable, quote
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.utterances import Languages, Utterance

_FIELDS = ("text", "text_with_events", "translation", "emotion", "style", "caption", "wav_path")
# STEB's loader reads these fields, in this order.
_TAGGED_TEXT = (
    "src_text_with_event",
    "src_text_with_events",
    "source_text_with_event",
    "source_text_with_events",
    "text_with_events",
    "ref_text_with_events",
)
_SPLITS = ("normal", "event")
_HAN = re.compile("[\u4e00-\u9fff]")


class S2stInputs(BaseModel):
    target_language: str
    sources: dict[str, Fingerprint | None]  # An id maps to None if the reference has no audio for it.
    size: Size = Size()


@dataclass(frozen=True)
class Reference:
    utterances: list[Utterance]
    languages: Languages
    inputs: S2stInputs
    is_all_events: bool  # Each row says so, whatever the option `split` says.
    group_columns: GroupColumns

    def resolve(self, options: S2stOptions) -> S2stOptions:
        return options.model_copy(update={"split": "event"}) if self.is_all_events else options


def read_reference(files: Sequence[File], options: S2stOptions, findings: Findings) -> Reference:
    items = Items[list[object]](Message("utterance"), findings)
    used = pick_files(files, ROW_SUFFIXES, (".json",))
    records = [
        record
        for file in used
        for record in read_json_records(file, findings)
        if items.add(
            record.text("id"),
            [record.get(name) for name in (*_FIELDS, *_TAGGED_TEXT, "split")],
            record.file,
            record.line,
        )
    ]
    items.finish()
    target = _target_language(records, options) if records else ""
    splits = {_split(record, options) for record in records}
    utterances, sources = [], {}
    finder = ReferenceClips(files, used, findings)
    for record in records:
        path = filled(record, "wav_path")
        recording = finder.read(finder.find(path, record)) if path else None
        sources[record.text("id")] = fingerprint(recording) if recording else None
        utterances.append(
            Utterance(
                id=record.text("id"),
                text=record.text("text") or None,
                text_with_events=next(filter(None, map(record.text, _TAGGED_TEXT)), None),
                translation=_translation(record, target, findings),
                emotion=record.text("emotion") or None,
                style=record.text("style") or None,
                caption=record.text("caption") or None,
                clip=recording.clip if recording else None,
                split=_split(record, options) if len(splits) > 1 else None,
            )
        )
    _report_gaps(records, utterances, findings)
    if not findings.has_errors:
        report_unused(files, used, findings)
    source = options.source_language or _source_language(utterances, target)
    size = size_of([each.translation or each.text or "" for each in utterances])
    inputs = S2stInputs(target_language=target, sources=sources, size=size)
    columns: GroupColumns = {}
    for record in records:
        note_group_columns(columns, record.text("id"), record)
    return Reference(utterances, Languages(source, target), inputs, splits == {"event"}, columns)


def _split(record: Record, options: S2stOptions) -> str:
    """Another value, such as "test", belongs to a field of the same name with another meaning."""
    stated = record.text("split").lower()
    return stated if stated in _SPLITS else options.split


def by_language(value: object) -> dict[str, object]:
    return {key.strip().lower(): text for key, text in value.items() if text} if isinstance(value, dict) else {}


def _target_language(records: Sequence[Record], options: S2stOptions) -> str:
    found = sorted({code for record in records for code in by_language(record.get("translation"))})
    listed = quote(", ".join(found))
    if options.target_language and found and options.target_language not in found:
        problem = Message(
            "The reference has no translation into {target_language}, only into {listed}. "
            "Correct the option target_language.",
            target_language=quote(options.target_language),
            listed=listed,
        )
        raise Unreadable(problem, records[0].file, code="unknown-target-language")
    if options.target_language:
        return options.target_language
    others = [code for code in found if code != options.source_language]
    if len(others) != 1:
        if found:
            problem = Message(
                "The reference has translations into {listed}. Set the option target_language.", listed=listed
            )
        else:
            problem = Message(
                "The reference does not name the language of its translations. Set the option target_language."
            )
        raise Unreadable(problem, records[0].file, code="no-target-language")
    return others[0]


def _source_language(utterances: Sequence[Utterance], target: str) -> str:
    """It only decides how the source text is normalized, so the script is enough to go by."""
    if is_chinese(target):
        return "en"
    in_han = sum(bool(_HAN.search(utterance.text or "")) for utterance in utterances)
    return "zh" if 2 * in_han > len(utterances) else "und"


def _translation(record: Record, target: str, findings: Findings) -> str | None:
    value, item = record.get("translation"), quote(record.text("id"))
    if isinstance(value, dict):
        value = by_language(value).get(target)
    if not isinstance(value, str | None):
        example = f'{{"{target}": "..."}}'
        message = Message("The translation of {item} is not text. Write it as {example}.", item=item, example=example)
        findings.error("translation-type", message, record.file, record.line, item)
        return None
    if value and loses_apostrophe(value, target):
        message = Message(
            "The translation of {item} has a curly apostrophe, so don’t will not match don't. Write it straight.",
            item=item,
        )
        findings.warning("curly-apostrophe", message, record.file, record.line, item)
    return as_text(value) or None


def _report_gaps(records: Sequence[Record], utterances: Sequence[Utterance], findings: Findings) -> None:
    """A field that only some rows have is more often a slip than a choice."""
    for name in _FIELDS:
        unused_in = "normal" if name == "text_with_events" else "event"
        rows = [row for row in zip(records, utterances, strict=True) if row[1].split != unused_in]
        lacking = [
            record
            for record, utterance in rows
            if not (filled(record, name) if name == "wav_path" else getattr(utterance, name))
        ]
        if name != "caption" and len(lacking) < len(rows):
            for record in lacking:
                item = quote(record.text("id"))
                message = Message(
                    "{item} has no {name}, so it is left out of the metrics that need one. Add it.",
                    item=item,
                    name=name,
                )
                findings.add(f"no {name}", Finding("warning", message, record.file, record.line, "missing-field"), item)
