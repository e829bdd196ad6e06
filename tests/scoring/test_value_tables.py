"""The tables of classification, regression and detection, as people save them."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring import InvalidReference, UsageError
from speechboard_scoring.families import tables
from speechboard_scoring.files import text
from tests.examples import examples
from tests.scoring.packed import workbook
from tests.scoring.sides import assert_finding, score

TRUE = "id,mos\n007,1.5\nb.wav,2\nc.wav,4\n"
GIVEN = "id,mos\n007,2.5\nb.wav,2\nc.wav,3\n"
ROWS = [["007", 2.5], ["b.wav", 2], ["c.wav", 3]]

SAVED = {
    "no header": "c.wav,3\n007,2.5\nb.wav,2",
    "spaces": "007 2.5\nb.wav   2 \nc.wav 3\n",
    "semicolons": "File Name;MOS\n007;2,5\nb.wav;2\nc.wav;3\n",
    "semicolons alone": "007;2,5\nb.wav;2,0\nc.wav;3,0\n",
    "tabs": "#id\tmos\r\n007\t2,5\r\nb.wav\t2\r\nc.wav\t3\r\n",
    "title": "Run 2\n\n" + GIVEN,
    "title with a comma": "Results of 2030, 2\n" + GIVEN,
    "empty rows": "id,mos\n007,2.5\n,\n\nb.wav,2\nc.wav,3\n,\n",
    "padded": " id , mos \n 007 , 2.5\nb.wav,\u00a02\t\nc.wav,3,,\n",
    "joined": "id,mos\n007,2.5\n\ufeffid,mos\nb.wav,2\nc.wav,3\nc.wav,3.0\n",
    "pandas": ",clip_no,mos\n0,007,2.5\n1,b.wav,2\n2,c.wav,3\n",
    "shuffled pandas": "Unnamed: 0.1,Unnamed: 0,wavname,mos\n2,5,007,2.5\n0,6,b.wav,2\n1,4,c.wav,3\n",
    "pandas with no names": "0,1\n007,2.5\nb.wav,2\nc.wav,3\n",
    "R with no names": "V1,V2\n007,2.5\nb.wav,2\nc.wav,3\n",
    "R's table": '"id" "mos"\n"1" "007" 2.5\n"2" "b.wav" 2\n"3" "c.wav" 3\n',
    "pandas index": ",mos\n007,2.5\nb.wav,2\nc.wav,3\n",
    "R": '"","id","mos"\n"1","007",2.5\n"2","b.wav",2\n"3","c.wav",3\n',
    "id last": 'note,duration,mos,utt_id\n"a,\nb",9,2.5,007\nx,8,2,b.wav\ny,7,3,c.wav\n',
    "utf-16": GIVEN.encode("utf-16"),
    "json lines": "".join(json.dumps({"mos": value, "id": item}) + "\n" for item, value in ROWS),
    "json list": json.dumps([{"fileName": item, "mos": value} for item, value in ROWS], indent=1),
    "json object": json.dumps(dict(ROWS)),
    "workbook": workbook([["Scores"], ["id", "mos"], *ROWS]),
}


def as_file(content):
    return {"table.xlsx" if content[:2] == b"PK" else "table.csv": content}


@pytest.mark.parametrize("block", [5, text.BLOCK_LENGTH])
@pytest.mark.parametrize("form", SAVED)
def test_each_form_is_read_as_the_clean_file_on_either_side(monkeypatch, form, block):
    monkeypatch.setattr(text, "BLOCK_LENGTH", block)
    for result in (score("regression", TRUE, as_file(SAVED[form])), score("regression", as_file(SAVED[form]), TRUE)):
        assert (result.findings, result.reference_findings) == ([], [])
        assert result.metrics["mse"] == pytest.approx(2 / 3)


@examples(60)
@given(
    st.dictionaries(
        st.text("ab ,;\t\"'é#", max_size=4), st.sampled_from(["no", "NA", "a b", "x,y", '"q"']), max_size=8
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_read_back(cells, separator, quoting):
    rows = [("u0", "no"), ("u1", "NA"), *((f"x{item}y", label) for item, label in cells.items())]
    csv.writer(written := io.StringIO(), delimiter=separator, quoting=quoting).writerows([("id", "label"), *rows])
    table = score("classification", written.getvalue(), written.getvalue()).statistics
    assert list(zip(table["item"], table["prediction"], strict=True)) == rows


@pytest.mark.parametrize("block", [5, text.BLOCK_LENGTH])
@pytest.mark.parametrize(
    ("row", "mention"),
    [
        ("c.wav,nan", "not a finite number"),
        ("c.wav,1_0", "not a finite number"),
        ("c.wav,1e300", "too large"),
        ("c.wav,", "has no value"),
        ("c.wav", "has no value"),
        ("c.wav,3\nc.wav,3,5", "has 3 cells"),
        ("c.wav,3\nc,3", 'did you mean "c.wav"'),
        ("c.wav,3\n7,3", 'did you mean "007"'),
        ("c.wav,3\n,3", "has no id"),
        ("c.wav,3\nb.wav,3", "also on line 5"),
        ('c.wav,3\n"d,3', "not closed"),
    ],
)
def test_a_faulty_row_is_named_by_its_line(monkeypatch, block, row, mention):
    monkeypatch.setattr(text, "BLOCK_LENGTH", block)
    result = score("regression", TRUE, f"Title\nid,mos\n007,2.5\n\nb.wav,2\n{row}\n")
    assert_finding(result, "error", 6 + row.count("\n"), mention)


@pytest.mark.parametrize(
    ("submission", "mention"),
    [
        ("007,2,5\nb.wav,2,0\nc.wav,3,0\n", "3 columns and no header"),
        ("2.5\n2\n3\n", "one column"),
        ("id,run1,run2\n007,1,2\nb.wav,2,2\nc.wav,3,4\n", 'Name it "prediction"'),
        ("id,mos,MOS\n007,1,2\nb.wav,2,2\nc.wav,3,4\n", "two columns named"),
    ],
)
def test_a_table_that_leaves_a_choice_is_refused(submission, mention):
    assert_finding(score("regression", TRUE, submission), "error", 1, mention)


def test_the_key_in_a_copy_of_the_reference_is_not_scored_unawares():
    copy = "id,mos,{}\n007,1.5,2.5\nb.wav,2,2\nc.wav,4,3\n"
    for name in ("prediction", "Predicted MOS", "mos_pred", "mos_hat", "y_pred", "pred_score"):
        result = score("regression", TRUE, copy.format(name))
        assert (result.metrics["mse"], result.findings) == (pytest.approx(2 / 3), [])
    assert_finding(score("regression", TRUE, copy.format("ours")), "warning", 1, '"mos" is scored, and not "ours"')


def test_a_key_of_classes_or_of_several_targets_is_not_scored_unawares_either():
    for name in ("predicted_class", "pred_label"):
        result = score("classification", "id,label\na,x\nb,y\n", f"id,label,{name}\na,x,y\nb,y,x\n")
        assert (result.metrics["accuracy"], result.findings) == (0, [])
    result = score("classification", "id,emotion\na,x\nb,y\n", "id,emotion,our_label\na,x,y\nb,y,x\n")
    assert_finding(result, "warning", 1, 'and not "our_label"')
    key, rows = "id,x,y\na,1,1\nb,2,2\n", "\na,1,1,2,2\nb,2,2,1,1\n"
    assert score("regression", key, "id,x,y,x_hat,y_hat" + rows).metrics["ccc"] == -1
    assert_finding(score("regression", key, "id,x,y,x2,y2" + rows), "warning", 1, '"x2", "y2" are not scored')


@pytest.mark.parametrize("header", ["prediction,score", "label,probability"])
def test_a_detectors_scores_win_over_its_decisions(header):
    assert score("detection", "a,1\nb,0\n", f"id,{header}\na,1,0.9\nb,1,0.6\n").metrics["eer"] == 0


def test_row_numbers_are_not_taken_for_ids_that_are_numbers_too():
    result = score("classification", "id,label\n0,x\n1,y\n2,y\n", ",key,prediction\n2,0,x\n0,1,y\n1,2,y\n")
    assert result.metrics["accuracy"] == 1
    assert len(score("regression", "0,1\n1,3\n2,2\n", ",mos\n2,1\n1,3\n0,2\n").statistics) == 3


@pytest.mark.parametrize(
    ("task", "reference", "mention"),
    [
        ("detection", "LA_0039 LA_E_28 - A11 spoof\nLA_0014 LA_E_88 - - bonafide\n", "5 columns and no header"),
        ("regression", "a1,sysA,3.5,2.25\na2,sysB,2,1\n", "4 columns and no header"),
        ("classification", "a1,anna,sad\na2,bo,glad\n", "3 columns and no header"),
        ("classification", "alpha,en\nbeta,fr\ngamma,fr\n", "whether the first row"),
        ("classification", "wav16k,emotion\na1,sad\na2,glad\n", "whether the first row"),
        ("regression", '{"id":{"0":"a","1":"b"},"mos":{"0":1,"1":2}}', 'orient="records"'),
    ],
)
def test_a_reference_whose_first_row_could_be_lost_or_gained_is_refused(task, reference, mention):
    with pytest.raises(InvalidReference, match=mention):
        score(task, reference, reference)


def test_a_label_beside_the_scores_of_a_detector_is_not_taken_for_them():
    result = score("detection", "a,1\nb,0\n", "id,label,cm-score\na,1,-2\nb,0,2\n")
    assert (result.metrics["eer"], result.findings) == (1, [])


def test_a_reference_with_several_columns_of_text_needs_the_option():
    reference = "file,emotion,accent\na,sad,north\nb,glad,south\n"
    with pytest.raises(InvalidReference, match="option targets"):
        score("classification", reference, "a,north\nb,north\n")
    assert score("classification", reference, "a,north\nb,north\n", targets="Accent").metrics["accuracy"] == 0.5
    assert score("classification", reference.replace("accent", "EmoClass"), "a,north\n").valid
    assert score("classification", reference.replace("accent", "notes"), "a,sad\n").valid
    with pytest.raises(InvalidReference, match='no column named "age"'):
        score("classification", reference, "a,north\n", targets="age")
    with pytest.raises(UsageError, match="one column"):
        score("classification", reference, "a,north\n", targets="emotion,accent")


@pytest.mark.parametrize("first", ["u1,audio", "anna,sad", "3fa9c2,sad"])
def test_the_first_row_of_labels_with_no_header_is_an_item(first):
    labels = f"{first}\nu2,sad\ncy,name\n"
    assert len(score("classification", labels, labels).statistics) == 3


def test_files_of_one_side_are_joined_and_may_order_their_columns_differently():
    reference = {"a.csv": "id,x,y\na,1,5\nb,2,4\n", "b.csv": "id,speaker,y,x\nc,s,3,3\n", "notes.md": "x"}
    result = score("regression", reference, {"1.csv": "y,x,id\n5,1,a\n", "2.tsv": "id\tx\ty\nb\t2\t4\nc\t3\t3"})
    assert (result.metrics["mse"], result.statistics["group"].tolist()) == (0, ["a", "b", "s"] * 2)
    assert [finding.code for finding in result.reference_findings] == ["unused-file"]


def test_very_many_lone_items_are_dealt_into_lots_that_follow_from_their_ids(monkeypatch):
    monkeypatch.setattr(tables, "MAX_LONE_ITEMS", 100)
    monkeypatch.setattr(tables, "LOTS", 20)

    def groups(count):
        key = "".join(f"u{number},{number % 2}\n" for number in range(count))
        return score("detection", key, key).statistics["group"].tolist()

    assert (len(set(groups(100))), len(set(groups(300)))) == (100, 20)
    assert groups(300)[:200] == groups(200)
