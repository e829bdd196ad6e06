import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score, roc_curve

from speechboard_scoring import InvalidReference, evaluate
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.measures import roc
from speechboard_scoring.tasks.stance import Stance
from speechboard_scoring.tasks.stance.evidence import read_evidence
from speechboard_scoring.tasks.stance.options import StanceOptions

KEYS = "prompt_id_unique,a_id,b_id"
REFERENCE = f"{KEYS},category_a,category_b,role_a\np2,a,b,Warmth,Other,Host\np1,a,b,coldness,Warmth,Guest\n"
SCORES = f"{KEYS},avg_score_a,avg_score_b\np2,a,b,1,\np1,a,b,-1,2\n"


@pytest.fixture
def reference(tmp_path):
    (tmp_path / "S0.csv").write_text(REFERENCE)
    return tmp_path / "S0.csv"


def zipped(folder, members):
    with zipfile.ZipFile(folder / "runs.zip", "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return folder / "runs.zip"


@given(st.lists(st.tuples(st.integers(-4, 4), st.booleans(), st.integers(0, 3)), min_size=1, max_size=25))
def test_weighted_measures_equal_scikit_learn_on_repeated_rows(speakers):
    scores, poles, weights = map(np.array, zip(*speakers, strict=True))
    counts = roc.tally(scores.astype(float), poles, weights[None].astype(float))
    ours = [measure(counts)[0] for measure in (roc.auroc, roc.equal_error_rate, roc.oracle_f1)]
    scores, poles = np.repeat(scores, weights), np.repeat(poles, weights)
    if len(set(poles)) < 2:
        assert np.isnan(ours).all()
        return
    false_positive, true_positive, _ = roc_curve(poles, scores)
    closest = np.argmin(np.abs(1 - true_positive - false_positive))
    eer = (1 - true_positive[closest] + false_positive[closest]) / 2
    f1 = max((f1_score(poles, scores > low) for low in np.unique(scores)[:-1]), default=np.nan)
    assert ours == pytest.approx([roc_auc_score(poles, scores), eer, f1], nan_ok=True)


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(1, 99)), min_size=1, max_size=20))
def test_signed_probability_equals_numpy_in_every_bit(clips):
    cell = json.dumps([{"choice_v0": "P", "prob_v0": a / 100, "choice_v1": "N", "prob_v1": b / 100} for a, b in clips])
    assert read_evidence(cell).signed_probability == np.mean([(a / 100 - b / 100) / 2 for a, b in clips])


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from(["P", "n", "x", ""]), st.lists, max_leaves=4
)
names = st.sampled_from(["choice_v0", "choice_v1", "prob_v0", "probablity_v1", "score_v0_mapped"])


@given(st.lists(st.dictionaries(names, values) | values).map(json.dumps) | st.text())
def test_any_evidence_is_read_or_explained(cell):
    try:
        signed = read_evidence(cell).signed_probability
    except ValueError as fault:
        assert str(fault)
    else:
        assert signed is None or -1 <= signed <= 1


def test_runs_folder_is_read_without_what_else_lies_in_it(reference, tmp_path):
    run = "runs/model-s2/S0/1"
    members = {f"{run}/{name}.csv": SCORES for name in ("scores", "filtered_rows", "legacy_filtered_subset")}
    members |= {f"{run}/x_full_turns/turns.csv": "start,end\n0,1\n", f"{run}/x__manifest.jsonl": "{}"}
    result = evaluate("stance", reference, zipped(tmp_path, members))
    assert (result.findings, result.metrics["auroc"]) == ([], 1)


def test_two_different_runs_are_both_named(reference, tmp_path):
    members = {"runs/m/S0/1/scores.csv": SCORES, "runs/m/S0/2/scores.csv": SCORES.replace("-1", "0")}
    (finding,) = evaluate("stance", reference, zipped(tmp_path, members)).findings
    assert finding.severity == "error"
    assert all(name in finding.message for name in members)


def test_dimension_that_the_reference_lacks_is_ignored_unless_it_is_all(reference, tmp_path):
    result = evaluate("stance", reference, zipped(tmp_path, {"S0.csv": SCORES, "S5.csv": SCORES}))
    assert (result.metrics["auroc"], [finding.severity for finding in result.findings]) == (1, ["warning"])
    assert not evaluate("stance", reference, zipped(tmp_path, {"S5.csv": SCORES})).valid


def test_example_is_valid_and_shows_neither_labels_nor_their_order(reference, tmp_path):
    task = Stance()
    with open_reference(task, reference, StanceOptions()) as (labels, _):
        example = task.example(task.inputs(labels))
    assert example.content.decode().splitlines()[1:] == ["S0,p1,a,b,ab,0,0", "S0,p2,a,b,a,0,"]
    (tmp_path / example.name).write_bytes(example.content)
    result = evaluate("stance", reference, tmp_path / example.name)
    assert (result.findings, result.metrics["auroc"], result.metrics["paper_coverage"]) == ([], 0.5, None)


def test_reference_needs_both_poles(reference):
    reference.write_text(REFERENCE.replace("coldness", "Other"))
    with pytest.raises(InvalidReference, match="Coldness"):
        evaluate("stance", reference, reference)


def test_ids_that_give_labels_away_draw_a_warning(reference):
    reference.write_text(REFERENCE.replace("p1", "P0070_v3.4.fam_ANCP_XXXX"))
    with open_reference(Stance(), reference, StanceOptions()) as (_, findings):
        assert "opaque ids" in findings[0].message


def test_missing_values_as_r_writes_them_are_missing(reference, tmp_path):
    rows = "p2,a,b,1,NA,NA\np1,a,b,NA,2,NA\n"
    (tmp_path / "scores.csv").write_text(f"{KEYS},avg_score_a,avg_score_b,evidence_a\n{rows}")
    assert evaluate("stance", reference, tmp_path / "scores.csv").metrics["failure_rate"] == pytest.approx(1 / 3)


def test_a_probability_of_zero_is_not_absent():
    clip = {"choice_v0": "P", "prob_v0": 0, "choice_v1": "P", "prob_v1": 0.5}
    assert read_evidence(json.dumps([clip])).signed_probability == 0.25
