import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring import Hooks, InvalidReference, evaluate
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.tasks.slu import Slu

QUESTIONS = [
    {"id": "q1", "answer": "B", "options": ["Tea", "Coffee"], "type": "acoustic", "session": "cafe"},
    {"id": "q2", "answer": "A", "options": ["1", "2", "3"], "type": "semantic", "session": "cafe"},
    {"id": "q3", "answer": "B", "options": ["向左", "向右"], "type": "semantic"},
]


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slu")

    def save(name, content):
        text = json.dumps(content) if isinstance(content, list) else content
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return folder / name

    return save


@pytest.fixture(scope="module")
def score(save):
    return lambda answers, reference=QUESTIONS: evaluate("slu", save("reference", reference), save("answers", answers))


def read_reference(path):
    with open_reference(Slu(), path, Slu().parse_options({})) as (reference, _):
        return reference


def test_accuracy_is_over_all_questions_and_is_sliced(score):
    result = score("id,answer\nq1,Coffee\nq2,3\n")
    assert result.metrics == {"accuracy": pytest.approx(1 / 3)}
    assert result.slices == {
        "type": {"acoustic": {"accuracy": 1}, "semantic": {"accuracy": 0}},
        "session": {"cafe": {"accuracy": 0.5}},
    }
    assert result.statistics.to_dict("list") == {
        "question": [None, None, None],
        "answer": ["B", "A", "B"],
        "answer_text": ["Coffee", "1", "向右"],
        "choice_text": ["Coffee", "3", None],
        "unread": [None, None, None],
        "item": ["q1", "q2", "q3"],
        "group": ["cafe", "cafe", "q3"],
        "type": ["acoustic", "semantic", "semantic"],
        "session": ["cafe", "cafe", None],
        "correct": [1, 0, 0],
        "choice": ["B", "C", None],
    }
    assert [finding.severity for finding in result.findings] == ["warning"]


def test_an_empty_prediction_does_not_fall_back_on_the_answer_column(score):
    result = score("qid,answer,pred\nq1,B,\nq2,A,A\nq3,B,A or B\n")
    assert list(result.statistics["correct"]) == [0, 1, 0]
    assert [(finding.severity, finding.line) for finding in result.findings] == [("warning", 2), ("warning", 4)]


def test_indices_are_refused_once_they_are_over_half(score):
    assert score("q1,0\nq2,A\n").valid
    result = score("q1,0\nq2,A\nq3,1\n")
    assert not result.valid
    assert "0-based and 1-based" in result.findings[0].message


def test_a_repeat_must_name_the_same_choice(score):
    assert score("q1,B\nq1,(b)\n").valid
    assert not score("q1,B\nq1,A\n").valid


@pytest.mark.parametrize(
    "reference",
    [
        "id,A,B,C,answer\nq1,Tea,Coffee,,B",
        "Question ID;Option A;Option B;Answer\nq1;Tea;Coffee;coffee",
        'id,choices,answer\nq1,"[""Tea"", ""Coffee""]",(B)',
        "id,options,answer\nq1,\"['Tea', 'Coffee']\",B",
        '{"id": "q1", "options": {"B": "Coffee", "A": "Tea"}, "answer": "B"}',
        '{"id": "q1", "options": ["A. Tea", "B. Coffee"], "answer": "B"}',
    ],
)
def test_options_are_read_in_every_form(save, reference):
    [solution] = read_reference(save("reference", reference))
    assert (solution.question.options, solution.answer) == (("Tea", "Coffee"), "B")


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("id,A,B,answer\nq1,Tea,Coffee,C", "a letter from A to B"),
        ("id,answer\nq1,Coffee", "a letter from A to Z"),
        ("id,A,B,C,answer\nq1,Tea,,Juice,A", "gap"),
        ("id,options,answer\nq1,Tea or Coffee,A", "not a list"),
        ("id,options,answer\nq1,['Tea' 'Coffee'],A", "not a list"),
        ([{"id": "q1", "options": list(range(27)), "answer": "A"}], "26 letters"),
        ("id,answer\nq1,A\nq1,B", "differ"),
        ("id,answer\n", "No question"),
    ],
)
def test_a_faulty_reference_is_refused(score, reference, cause):
    with pytest.raises(InvalidReference, match=cause):
        score("q1,A", reference)


def test_two_spellings_of_a_type_draw_a_warning(save):
    with open_reference(
        Slu(), save("reference", "id,answer,type\nq1,A,joint\nq2,A,Joint"), Slu().parse_options({})
    ) as (_, findings):
        assert [(finding.severity, finding.line) for finding in findings] == [("warning", 3)]


def test_inputs_do_not_depend_on_the_answers(save):
    changed = [question | {"answer": "A"} for question in QUESTIONS]
    first, second = (Slu().inputs(read_reference(save("reference", rows))) for rows in (QUESTIONS, changed))
    assert first == second
    assert Slu.inputs_type.model_validate_json(first.model_dump_json()) == first


def test_no_answers_score_nothing(save):
    table = Slu().score(read_reference(save("reference", QUESTIONS)), {}, Slu().parse_options({}), Hooks())
    assert list(table["correct"]) == [0, 0, 0]


@given(st.sets((st.text() | st.text('=+-@,;"q1好')).map(str.strip).filter(bool), min_size=1, max_size=4))
def test_the_example_is_clean_and_holds_no_formula(save, score, ids):
    questions = [{"id": item, "answer": "A"} for item in sorted(ids)]
    example = Slu().example(Slu().inputs(read_reference(save("reference", questions))))
    result = score(example.content, questions)
    assert (result.metrics, result.findings) == ({"accuracy": 1}, [])
    if example.name.endswith(".csv"):
        assert not any(line.startswith((b"=", b"+", b"-", b"@", b'"')) for line in example.content.splitlines())


PIECES = st.sampled_from([*'{}[]:,;"\n\t', '"id"', '"answer"', '"q1"', "id", "answer", "q1", "B", "null", r'"\ud800"'])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["q1", "A", "", "[1]", "\ud800"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["id", "answer", "options", "a", "b"]), inner),
)


@given(st.binary() | st.lists(PIECES).map("".join) | JSON.map(json.dumps))
def test_any_file_is_scored_or_gets_an_error(score, content):
    result = score(content)
    assert result.valid != any(finding.severity == "error" for finding in result.findings)
    try:
        assert score("q1,A", content).task == "slu"
    except InvalidReference as refusal:
        assert refusal.findings[0].severity == "error"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


NOTES = {"id": "q1", "options": ["G", "A#", "D", "E"], "answer": "D"}
BY_TEXT = {"id": "q2", "options": ["Slow", "Brisk"], "answer": "Slow"}
BY_LETTER = {"id": "q3", "options": ["Major", "Minor"], "answer": "B"}


@pytest.mark.parametrize(
    ("rows", "key"),
    [([NOTES, BY_TEXT], "C"), ([NOTES, BY_LETTER], "D"), ([NOTES | {"answer": "C. D"}, BY_TEXT, BY_LETTER], "C")],
)
def test_a_key_that_is_a_letter_and_a_text_is_read_as_the_other_keys_are(save, rows, key):
    assert read_reference(save("reference", lines(*rows)))[0].answer == key


@pytest.mark.parametrize("rows", [[NOTES], [NOTES, BY_TEXT, BY_LETTER]])
def test_such_a_key_is_refused_where_the_others_do_not_tell(save, rows):
    with pytest.raises(InvalidReference, match=r'Write "D\. E" or "C\. D"'):
        read_reference(save("reference", lines(*rows)))


def test_a_letter_among_answers_that_are_texts_draws_a_warning(score):
    reference = lines(NOTES, BY_TEXT)
    (finding,) = score("id,answer\nq1,D\nq2,Slow\n", reference).findings
    assert "If you mean that option, write C" in finding.message
    assert score("id,answer\nq1,D\nq2,A\n", reference).findings == []


@pytest.mark.parametrize("column", ["model_output", "Answer Prediction", "modelAnswer", "response", "output"])
def test_the_key_in_a_copy_of_the_questions_is_never_scored(score, column):
    # The system gave nothing for the second question, and its script left the column out.
    result = score(lines(BY_TEXT | {column: "B"}, BY_LETTER), lines(BY_TEXT, BY_LETTER))
    assert result.metrics == {"accuracy": 0}
    assert ['to "q3" is empty' in each.message for each in result.findings] == [True]


def test_an_unknown_column_beside_the_key_is_named(score):
    (finding,) = score(lines(BY_TEXT | {"qwen_says": "B"}), lines(BY_TEXT)).findings
    assert (finding.severity, '"qwen_says"' in finding.message) == ("warning", True)
    assert score("id,answer,confidence\nq2,A,0.9\n", lines(BY_TEXT)).findings == []


def test_a_header_that_is_not_recognized_is_called_one(score, save):
    table = "编号,答案\nq2,A\n"
    (finding,) = score(table, lines(BY_TEXT)).findings
    assert (finding.severity, finding.line, "If it is a header" in finding.message) == ("error", 1, True)
    with pytest.raises(InvalidReference, match="If it is a header"):
        read_reference(save("reference", table))


@pytest.mark.parametrize("table", ["id,A,B,answer,y\nq2,Slow,Brisk,A,B\n", "id,question,answer,y\nq2,How fast?,A,B\n"])
def test_any_copy_of_the_questions_has_its_unknown_column_named(score, table):
    assert 'answers are in "y"' in score(table, lines(BY_TEXT)).findings[0].message
