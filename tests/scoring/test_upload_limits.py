"""Limits that count for a whole upload, and follow the size of its test set."""

import io
import zipfile

import openpyxl
import pytest

from speechboard_scoring import evaluate
from speechboard_scoring.audio.recordings import read_recording
from speechboard_scoring.evaluation import open_reference, open_submission
from speechboard_scoring.files import limits, open_files, read_lines, read_records
from speechboard_scoring.files.allowances import Size, size_of
from speechboard_scoring.files.budget import Budget, Unit
from speechboard_scoring.files.characters import spend_characters
from speechboard_scoring.formats.transcripts import read_segments
from speechboard_scoring.messages.findings import Findings, Unreadable
from speechboard_scoring.task import Task, get_task
from tests.scoring.s2st_files import noise, write_clip, write_rows
from tests.scoring.sides import score

QUESTIONS = {"questions.csv": "id,answer\nq1,A\nq2,B\n"}
TABLE = b"id,answer\nq1,A\nq2,B\n"
TEXTGRID = (
    b'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n2\n<exists>\n1\n'
    b'"IntervalTier"\n"a"\n0\n2\n2\n0\n1\n"yes"\n1\n2\n"no"\n'
)


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def workbook(part="", old=b"", new=b""):
    """With one answer, and with `old` replaced in one of its parts."""
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", "answer"])
    book.active.append(["q1", "A"])
    book.save(content)
    with zipfile.ZipFile(content) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    if part:
        assert old in parts[part]
        parts[part] = parts[part].replace(old, new)
    return zipped(parts)


def refusal(result):
    errors = [finding for finding in result.findings if finding.severity == "error"]
    assert [finding.code for finding in errors] == ["upload-limit"], result.findings
    return errors[0].message


def records(file, findings):
    return read_records(file, {"id": ("id",)}, findings)


@pytest.mark.parametrize(
    ("unit", "read", "content", "amount"),
    [
        (Unit.FILES, records, TABLE, 1),
        (Unit.BYTES, records, TABLE, 20),
        (Unit.LINES, records, TABLE + b"\n\n", 5),
        (Unit.ROWS, records, TABLE, 2),
        (Unit.ROWS, records, b'{"id": 1}\n{"id": 2}\n', 2),
        (Unit.ROWS, records, b'[{"id": 1}, {"id": 2}]', 2),
        (Unit.ROWS, records, workbook(), 1),
        (Unit.ROWS, read_lines, TABLE, 3),
        (Unit.ROWS, read_segments, TEXTGRID, 6),
        (Unit.ROWS, read_segments, b'{"segments": [{}, {}, {}]}', 4),
        (Unit.CELLS, records, TABLE, 3),
        (Unit.CELLS, records, b"id,a,b,c\nq1\n", 6),
        (Unit.CELLS, records, b'{"id": 1, "more": [[], {}]}', 6),
        (Unit.CELLS, records, workbook(), 4),
        (Unit.WORKBOOKS, records, workbook(), 1),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_the_files_of_an_archive_share_each_limit(tmp_path, unit, read, content, amount):
    (tmp_path / "upload.zip").write_bytes(zipped({"a": content, "b": content}))

    def read_all(limit):
        with open_files(tmp_path / "upload.zip", Budget({unit: limit})) as files:
            for file in files:
                list(read(file, Findings()))

    read_all(2 * amount)
    with pytest.raises(Unreadable, match=f"at least {2 * amount}, where this test set allows {2 * amount - 1}"):
        read_all(2 * amount - 1)


def test_a_file_that_is_read_twice_counts_once(tmp_path):
    (tmp_path / "a.txt").write_bytes(TABLE)
    with open_files(tmp_path, Budget({Unit.BYTES: len(TABLE), Unit.ROWS: 3})) as (file,):
        assert len([*read_lines(file, Findings()), *read_lines(file, Findings())]) == 6


@pytest.mark.parametrize(
    ("part", "end", "element"),
    [
        ("xl/worksheets/sheet1.xml", b"</sheetData>", b"<row/>"),
        ("xl/styles.xml", b"</cellXfs>", b"<xf/>"),
    ],
)
def test_a_workbook_is_refused_for_its_elements_in_any_part(part, end, element):
    result = score("slu", QUESTIONS, {"a.xlsx": workbook(part, end, element * 200_080 + end)})
    assert "XML elements" in refusal(result) and "allows 200,080" in refusal(result)


def test_workbooks_share_the_limit_on_elements():
    book = workbook("xl/worksheets/sheet1.xml", b"</worksheet>", b"<a/>" * 101_000 + b"</worksheet>")
    assert score("slu", QUESTIONS, {"a.xlsx": book}).valid
    assert "XML elements" in refusal(score("slu", QUESTIONS, {"a.xlsx": book, "b.xlsx": book}))


def test_sheets_that_share_a_part_each_pay_for_it(tmp_path):
    sheet = b'<sheet xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" r:id="rId1"'
    more = b"".join(sheet + b' name="s%d" sheetId="%d"/>' % (number, number) for number in range(2, 50))
    (tmp_path / "a.xlsx").write_bytes(workbook("xl/workbook.xml", b"</sheets>", more + b"</sheets>"))
    with open_files(tmp_path, Budget({Unit.ELEMENTS: 1000})) as (file,), pytest.raises(Unreadable, match="elements"):
        list(records(file, Findings()))


def test_a_workbook_cannot_hide_elements_in_entities():
    book = workbook("xl/worksheets/sheet1.xml", b"<worksheet", b'<!DOCTYPE w [<!ENTITY a "b">]><worksheet')
    assert [finding.code for finding in score("slu", QUESTIONS, {"a.xlsx": book}).findings] == ["damaged-workbook"]


def test_a_textgrid_with_many_unclosed_texts_is_refused_before_it_is_parsed(monkeypatch):
    monkeypatch.setattr("praatio.utilities.textgrid_io.parseTextgridStr", None)
    result = score("tsa-asr", "s 1 a 0 1 yes", {"s.TextGrid": TEXTGRID + b'text = "a\n' * 200})
    assert [finding.code for finding in result.findings] == ["damaged-textgrid"]


def sessions(count, turns, words):
    return "".join(f"s{n} 1 p{t % 20} 0.0 9.0 {'a ' * (words - 1)}a\n" for n in range(count) for t in range(turns))


def utterances(count, length):
    return "".join(f"u{number} {'a' * length}\n" for number in range(count))


def speakers(count):
    return "".join(f"SPEAKER s{n} 1 0 1 <NA> <NA> p{p} <NA> <NA>\n" for n in range(3) for p in range(count))


def stance_table(columns, row, count):
    return {"S0.csv": f"prompt_id_unique,a_id,b_id,{columns}\n" + f"p,a,b,{row}\n" * count}


# By task: a small reference, a submission whose items are each within their own limits, and what its finding says.
TOO_MUCH = {
    "asr": lambda: (utterances(16, 1), utterances(16, 200_000), "3,200,000, where this test set allows 3,003,200"),
    "diarization": lambda: (speakers(1), speakers(7000), "21,000, where this test set allows 20,300"),
    "s2st": lambda: (
        {"ref.jsonl": "".join(f'{{"id": {n}, "text": "a", "translation": {{"en": "a"}}}}\n' for n in range(31))},
        {"hyp.jsonl": "".join(f'{{"id": {n}, "hyp_text": "{"a" * 100_000}"}}\n' for n in range(31))},
        "3,100,000, where this test set allows 3,006,200",
    ),
    "slu": lambda: (QUESTIONS, {"a.csv": "id,answer\nq1," + "a" * 4_008_001}, "allows 4,008,000"),
    "stance": lambda: (
        stance_table("category_a,category_b", "Warmth,Coldness", 1),
        stance_table("avg_score_a,avg_score_b,evidence_a", "1,1," + "[" * 4_200_000, 1),
        "cells and JSON values",
    ),
    "translation": lambda: ("a\n" * 16, f"{'a' * 200_000}\n" * 16, "3,200,000, where this test set allows 3,003,200"),
    "tsa-asr": lambda: (
        sessions(8, 1, 1),
        sessions(8, 1250, 100) + sessions(1, 1, 100),
        "words to score: at least 1,000,100, where this test set allows 1,000,000",
    ),
    "detection": lambda: ("a,1\nb,0\n", "a,0.5\n" * 200_005, "200,005, where this test set allows 200,004"),
    "verification": lambda: ("1 a b\n0 a c\n", "0.5 a b\n" * 200_005, "200,005, where this test set allows 200,004"),
}


@pytest.mark.parametrize("task", TOO_MUCH)
def test_a_check_refuses_far_more_work_than_the_test_set_needs(task):
    reference, submission, mention = TOO_MUCH[task]()
    assert mention in refusal(score(task, reference, submission))


def test_reading_stops_after_many_errors_but_not_after_many_warnings(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ERRORS", 1000)
    faulty = score("diarization", speakers(1), {"a.rttm": "SPEAKER\n" * 1200})
    assert [finding.code for finding in faulty.findings] == ["rttm-speaker", "too-many-errors"]
    assert "1,000 more" in faulty.findings[0].message
    assert score("diarization", speakers(1), {"a.rttm": "OTHER\n" * 1200 + speakers(1)}).valid


def test_a_system_that_loops_on_some_items_is_scored():
    submission = "".join(f"u{n} {'thank you ' * 2000 if n % 20 == 0 else 'a'}\n" for n in range(1000))
    assert score("asr", utterances(1000, 1), submission).metrics["wer"] == 200


def test_a_large_reference_is_read_and_makes_room_for_its_like():
    assert score("asr", utterances(4000, 1000), utterances(4000, 1000)).metrics["cer"] == 0


def test_limits_tell_nothing_of_a_usual_reference_and_little_of_a_large_one():
    assert size_of(["a"], 1) == size_of(["a " * 400_000], 40_000) == Size(1_000_000, 500_000, 50_000)
    assert size_of(["a " * 1_100_000]) == size_of(["a " * 1_900_000]) == Size(5_000_000, 2_000_000, 50_000)


def test_a_file_that_was_accepted_is_read_again_whatever_the_limits(tmp_path):
    task, options = get_task("asr"), get_task("asr").parse_options({})
    (tmp_path / "ref").write_text(utterances(16, 1))
    (tmp_path / "hyp").write_text(utterances(16, 200_000))
    with open_reference(task, tmp_path / "ref", options) as (reference, _):
        inputs = task.inputs(reference)
    with open_submission(task, tmp_path / "hyp", inputs, options) as (answers, _):
        assert answers is None
    with open_submission(task, tmp_path / "hyp", inputs, options, was_accepted=True) as (answers, _):
        assert len(answers) == 16


def test_inputs_that_were_stored_without_a_size_have_room_for_a_large_test_set():
    task = get_task("tsa-asr")
    inputs = task.inputs_type.model_validate_json('{"sessions": ["s"]}')
    assert task.upload_limits(inputs)[Unit.WORDS] == 2_000_000


def test_a_task_of_another_package_has_the_room_of_one_file_for_the_whole_upload():
    task = get_task("verification")
    limits = Task.upload_limits(task, task.inputs_type(trials=["a b"]))
    assert (limits[Unit.LINES], limits[Unit.ELEMENTS], Unit.ROWS in limits) == (5_000_000, 200_040, False)


def test_a_ligature_counts_as_the_characters_that_it_stands_for():
    with pytest.raises(Unreadable, match="at least 180,"):
        spend_characters(["\ufdfa" * 10], Budget({Unit.CHARACTERS: 179}), "a.txt")


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0f73\uff9e"])
def test_a_pile_of_combining_marks_is_refused(marks):
    assert score("asr", "u a", "u a" + marks * 500, normalize="characters").valid
    (finding,) = score("asr", "u a", "u a" + marks * 600, normalize="characters").findings
    assert "1,000 combining marks" in finding.message


@pytest.mark.parametrize("is_shared", [False, True])
def test_seconds_of_audio_count_for_each_row_even_if_rows_share_a_clip(tmp_path, is_shared):
    write_clip(tmp_path / "ref/a.wav", noise(1))
    sources = [{"id": n, "text": "a", "translation": {"en": "a"}, "wav_path": "a.wav"} for n in range(13)]
    write_rows(tmp_path / "ref/ref.jsonl", sources)
    names = ["0.wav" if is_shared else f"{n}.wav" for n in range(13)]
    for name in set(names):
        write_clip(tmp_path / "hyp" / name, noise(300, rate=100), 100)
    rows = [{"id": n, "hyp_text": "a", "hyp_wav_path": name} for n, name in enumerate(names)]
    write_rows(tmp_path / "hyp/hyp.jsonl", rows)
    result = evaluate("s2st", tmp_path / "ref", tmp_path / "hyp")
    assert "seconds of audio: at least 3,900, where this test set allows 3,639" in refusal(result)


@pytest.mark.parametrize(("unit", "limit"), [(Unit.SAMPLES, 4800), (Unit.PIECES, 3), (Unit.HEADERS, 20)])
def test_clips_share_the_limits_on_decoding(tmp_path, unit, limit):
    clip = write_clip(tmp_path / "a.wav", noise(0.1)).read_bytes()
    for name in ("a.wav", "b.wav"):
        (tmp_path / name).write_bytes(clip * 3)
    with open_files(tmp_path, Budget({unit: limit})) as (first, second):
        assert read_recording(first, Findings()).clip.seconds == 0.3
        with pytest.raises(Unreadable, match="audio"):
            read_recording(second, Findings())
