from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from speechboard_scoring import InvalidReference
from speechboard_scoring.tasks.classification import Classification
from speechboard_scoring.tasks.classification.statistics import METRICS
from tests.examples import examples
from tests.scoring import sides

score = partial(sides.score, "classification")
CLASSES = st.sampled_from("abcde")


def table(labels):
    return "id,label\n" + "".join(f"u{place},{label}\n" for place, label in enumerate(labels) if label)


@examples(50)
@given(st.lists(st.tuples(CLASSES, st.none() | CLASSES, st.integers(0, 3)), max_size=25))
def test_any_weighting_gives_the_figures_of_scikit_learn(rows):
    labels, predictions, weights = zip(("a", "b", 1), *rows, strict=True)
    statistics = score(table(labels), table(predictions), classes="a,b,c,d,e").statistics
    true, given = np.repeat(labels, weights), np.repeat([each or "none" for each in predictions], weights)
    macro = {"labels": sorted({*true, *given} - {"none"}), "average": "macro", "zero_division": 0}
    expected = [
        metrics.f1_score(true, given, **macro),
        metrics.recall_score(true, given, **macro),
        np.mean(true == given),
    ]
    assert [each.aggregate(statistics, np.array([weights], float))[0] for each in METRICS] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("classes", "label", "nearest"),
    [(["happy", "sad"], "Sad", "sad"), (["A", "H", "N"], "neutral", "N"), (["1", "10", "2"], "10.0", "10")],
)
def test_a_label_outside_the_classes_is_an_error_that_names_the_nearest(classes, label, nearest):
    result = score(table(classes), table([classes[0], label, *classes[2:]]))
    sides.assert_finding(result, "error", 3, f'did you mean "{nearest}"')


def test_the_option_adds_classes_that_the_reference_lacks_and_catches_its_slips():
    assert score(table("112"), table("132"), classes=[1, 2, 3]).metrics["accuracy"] == pytest.approx(2 / 3)
    with pytest.raises(InvalidReference, match='"x" is not one of the classes'):
        score(table("12x"), table("122"), classes=[1, 2, 3])


def test_a_reference_needs_two_classes_and_is_warned_of_two_spellings():
    with pytest.raises(InvalidReference, match="has 1"):
        score(table("aa"), table("aa"))
    (finding,) = score(table(["sad", "glad", "sad", "Sad"]), table(["sad"])).reference_findings
    assert (finding.code, finding.line) == ("two-spellings", 5)


def test_the_matrix_counts_each_recording_once_however_many_classes_there_are():
    labels = [str(number % 30) for number in range(90)]
    predictions = [None, *labels[1:60], *labels[61:], "0"]
    task = Classification()
    report = task.report(score(table(labels), table(predictions)).statistics, task.parse_options({}))
    assert report.data["columns"] == [str(number) for number in range(20)]
    rows = [[cell["count"] for cell in row["cells"]] for row in report.data["matrix"]]
    assert (rows[0], rows[19]) == ([1, 1, *[0] * 19, 1], [*[0] * 19, 2, 1, 0])
    assert len(report.rows) == 31
