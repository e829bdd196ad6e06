import csv
import io
import json
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.files import File, Record, limits, parse_json, read_lines, read_records
from speechboard_scoring.messages.findings import Finding, Findings, Unreadable

COLUMNS = {"id": ("id", "question_id"), "answer": ("prediction", "answer")}
CLEAN = [("007", "B"), ("q2", "三百米")]


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "upload"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return File("upload", path)

    return save


def read(file):
    findings, records = Findings(), []
    try:
        records.extend(read_records(file, COLUMNS, findings, pairs=True))
    except Unreadable as fault:
        findings.add("unreadable", fault.finding)
    return records, findings.to_list()


def pairs(records):
    return [(record.text("id"), record.text("answer")) for record in records]


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for (cell,) in sheet.iter_rows(max_col=1):
            cell.number_format = "000"
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_numbered_as_an_editor_does(save, encoding, end):
    findings = Findings()
    file = save(end.join(["你好", " ", "a\u2028b\x0cc\x85d", ""]).encode(encoding))
    assert list(read_lines(file, findings)) == [(1, "你好"), (3, "a\u2028b\x0cc\x85d")]
    assert findings.to_list() == []


def test_utf16_is_read_in_both_byte_orders_and_utf32_is_refused(save):
    assert list(read_lines(save("\ufeff你好".encode("utf-16-be")), Findings())) == [(1, "你好")]
    for encoding in ("utf-32-le", "utf-32-be"):
        with pytest.raises(Unreadable, match="UTF-8"):
            list(read_lines(save("\ufeffid,answer".encode(encoding)), Findings()))


@pytest.mark.parametrize(
    "data",
    [
        "今 天 咖 啡 有 点 儿 苦".encode("gb18030"),
        "don’t “go” – 5 € à Paris".encode("cp1252"),
        "Привет, как дела".encode("cp1251"),
        "こんにちは世界".encode("shift_jis"),
        "今天的會議改到下午三點，請大家準時".encode("big5"),
        "안녕하세요 오늘 회의는 오후 세 시로 바뀌었습니다 모두 시간에 맞춰 참석해 주세요".encode("euc-kr"),
        "今天的会议改到下午".encode()[:-1],
        "id,answer".encode("utf-16-le"),
    ],
)
def test_any_other_encoding_is_refused_at_its_line(save, data):
    with pytest.raises(Unreadable, match="UTF-8") as refusal:
        list(read_lines(save(b"first\r\n" + data), Findings()))
    assert refusal.value.finding.line == 2


@pytest.mark.parametrize(
    "content",
    [
        "id,answer\n007,B\nq2,三百米",
        "sep=;\nResults, final;\n\nQuestion ID;Note;Prediction\n007;a,b;B\n;;\n q2 ;; 三百米 \n",
        '[draft] our "best run\nquestionId\tanswer\n007\tB\nq2\t三百米\t\t\n',
        ',id,answer,prediction\n0, "007" ,A,B\n1,q2,A,"三百米"\n',
        "id,answer\n007,B\n\ufeffid,answer\nq2,三百米\n",
        "007,B\nq2,三百米\n",
        "007;B;\nq2;三百米;\n",
        '{"id": "007", "answer": "B"}\n\n{"Question ID": "q2", "prediction": "三百米"}\n',
        '[{"id": "007", "answer": "B"},\n{"id": "q2", "answer": "三百米"}]',
        '{\n"id": "007",\n"answer": "B"\n}\n{\n"id": "q2",\n"answer": "三百米"\n}\n',
        '[\n{"id": "007", "answer": "B"},\n{"id": "q2", "answer": "三百米"},\n]\n',
        '[{"id": "007", "answer": "B"}]\n[{"id": "q2", "answer": "三百米"}]',
        '{"007": "B", "q2": "三百米"}',
        '{\n"007": {"answer": "B"},\n"q2": {"answer": "三百米"}\n}',
        pytest.param(workbook([["Notes"]], [["Title"], [], ["ID", "Answer"], [7, "B "], ["q2", "三百米"]]), id="xlsx"),
    ],
)
def test_every_form_gives_the_same_records(save, content):
    records, findings = read(save(content))
    assert (pairs(records), findings) == (CLEAN, [])


def test_a_row_has_the_line_on_which_it_starts(save):
    assert [record.line for record in read(save('id,answer\nq1,"two\nlines"\nq2,B'))[0]] == [2, 4]


def test_an_item_of_a_json_list_is_named_by_its_number_and_not_by_a_line(save):
    [finding] = read(save('[\n\n{"id": "q1", "answer": "A"},\n{"id": "q2"},\n{"id": "q3"}]'))[1]
    stored = Finding.from_stored(json.loads(json.dumps(finding.to_stored())))
    assert stored.line is None
    assert stored.message.startswith("JSON item 2: The object has no key")
    assert stored.message.endswith("(1 more like this: JSON item 3)")


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("id,result\nq1,B", 1, 'no column named "prediction" or "answer"'),
        ("id,answer,Answer\nq1,B,C", 1, "two columns"),
        ("id,answer\nq1,Tea, please\n", 2, "3 cells"),
        ('id,answer\nq1,"A\nq2,B\n', 2, "not closed"),
        ('id,answer\nq1,"A\nq2,B\nq3,"C\n', 2, "not closed"),
        ('{"id": "q1", "ans\n{"id": "q2", "answer": "B"}', 1, "JSON"),
        ('{"id": "q1", "answer": "A"}\n{"id": "q2"}', 2, "no key"),
        ('{"id": "q1", "answer": "A"}\n["q2", "B"]', 2, "object"),
        ('{"id": "q1", "answer": "A", "answer": "B"}', 1, "two values"),
        ('[\n{"id": "q1", "answer": "A"}', 2, "cut short"),
        ('[\n{"id": "q1", "answer": "A', 2, "cut short"),
        ('{"results": [{"id": "q1", "answer": "A"}]}', None, "wrapped"),
        ('{"q1": "A",\n"q1": "B"}', 1, '"q1" has two values'),
        ('[\n{"id": "q1", "answer": "A"}\n{"id": "q2", "answer": "B"}]', 3, "delimiter"),
        pytest.param("id,answer\n" + "," * 20_000, 2, "columns", id="wide"),
        pytest.param("[" * 100_000, 1, "nested", id="deep"),
        pytest.param(workbook([["id", "answer"]])[:-40], None, "damaged", id="xlsx"),
    ],
)
def test_a_broken_file_gets_an_error_with_its_line_and_cause(save, content, line, cause):
    [finding] = read(save(content))[1]
    assert (finding.severity, finding.line) == ("error", line)
    assert cause in finding.message


def test_a_long_cell_is_read_up_to_the_limit(save):
    cell = json.dumps([{"note": "x" * 100}] * 5000)
    quoted = cell.replace('"', '""')
    assert pairs(read(save(f'id,answer\nq1,"{quoted}"'))[0]) == [("q1", cell)]
    assert "A cell is over" in read(save("id,answer\nq1," + "x" * (limits.MAX_CELL_LENGTH + 1)))[1][0].message


@pytest.mark.parametrize("limit", ["MAX_TEXT_BYTES", "MAX_LINES", "MAX_LINE_LENGTH", "MAX_COLUMNS"])
def test_a_table_past_a_limit_is_refused(save, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    records, [finding] = read(save("id,answer\nq1,B\n"))
    assert (records, finding.severity) == ([], "error")


@pytest.mark.parametrize("limit", ["MAX_WORKBOOK_BYTES", "MAX_WORKBOOK_CELLS"])
def test_a_workbook_past_a_limit_is_refused(save, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert "as CSV" in read(save(workbook([["id", "answer"]])))[1][0].message


def test_a_json_document_past_its_limit_is_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_JSON_VALUES", 2)
    assert "over 2 entries" in read(save('[{"id": "q1", "answer": "A"}]'))[1][0].message


def test_json_numbers_keep_their_spelling_and_depth_is_limited():
    assert parse_json('{"id": 1e3, "time": 0.10}') == {"id": "1e3", "time": "0.10"}
    deepest = "[" * limits.MAX_JSON_DEPTH + "]" * limits.MAX_JSON_DEPTH
    assert parse_json(deepest)
    with pytest.raises(ValueError, match="nested"):
        parse_json(f"[{deepest}]")


def test_a_decimal_comma_is_read_only_where_the_separator_is_no_comma(save):
    assert read(save("id;answer\nq1;-1,5"))[0][0].number("answer") == -1.5
    with pytest.raises(ValueError, match="not a number"):
        read(save('id,answer\nq1,"1,500"'))[0][0].number("answer")
    assert Record("a", 1, {"score": ""}).number("score") is None


CELLS = st.text(st.sampled_from(',;\t"\n xé好\u2028'), max_size=8).map(str.strip)


@given(st.lists(st.tuples(CELLS.filter(bool), CELLS)), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(save, rows, separator):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([("id", "answer"), *rows])
    records, findings = read(save(table.getvalue()))
    assert (pairs(records), findings) == (rows, [])


@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"PK\x03\x04", b"[", b"{", b"id,answer\n"]), st.binary())
def test_any_bytes_are_read_or_refused(save, start, rest):
    file = save(start + rest)
    assert all(record.line >= 1 for record in read(file)[0])
    with suppress(Unreadable):
        assert all(line.strip() for _, line in read_lines(file, Findings()))
