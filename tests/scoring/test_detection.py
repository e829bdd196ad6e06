from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import log_loss, roc_curve

from speechboard_scoring import InvalidReference
from speechboard_scoring.families.detectors import detector_metrics
from speechboard_scoring.measures import detection
from speechboard_scoring.measures.detection import Costs, interpolated_eer, nearest_eer
from tests.examples import examples
from tests.scoring import sides

score = partial(sides.score, "detection")
TRIALS = st.lists(st.tuples(st.integers(0, 1), st.integers(-4, 4)), max_size=30).map(lambda own: [(1, 0), (0, 1), *own])


def files(trials):
    return ["".join(f"u{number},{trial[side]}\n" for number, trial in enumerate(trials)) for side in (0, 1)]


@examples(50)
@given(TRIALS, st.sampled_from([(0.05, 1, 1), (0.95, 1, 10), (0.5, 1, 1), (0.01, 10, 1)]))
def test_the_metrics_are_those_of_scikit_learns_curve_and_log_loss(trials, costs):
    (prior, c_miss, c_fa), (labels, scores) = costs, np.array(trials).T
    false_alarm, hit, thresholds = roc_curve(labels, scores, drop_intermediate=False)
    prices = c_miss * prior, c_fa * (1 - prior)
    dcf = (prices[0] * (1 - hit) + prices[1] * false_alarm) / min(prices)
    expected = {
        "min_dcf": dcf.min(),
        "eer": np.interp(0, false_alarm + hit - 1, false_alarm),
        "act_dcf": dcf[thresholds >= np.log(prices[1] / prices[0])][-1],
        "cllr": log_loss(labels, expit(scores), sample_weight=1 / np.bincount(labels)[labels]) / np.log(2),
    }
    assert score(*files(trials), p_target=prior, c_miss=c_miss, c_fa=c_fa).metrics == pytest.approx(expected)


@given(TRIALS)
def test_the_presets_eer_is_at_the_first_nearest_point_of_a_curve_that_rejects_equal_targets_first(trials):
    labels = [label for label, _ in sorted(trials, key=lambda trial: (trial[1], -trial[0]))]
    points = [
        (labels[:cut].count(1) / labels.count(1), labels[cut:].count(0) / labels.count(0))
        for cut in range(len(labels) + 1)
    ]
    expected = np.mean(min(points, key=lambda point: abs(point[0] - point[1])))
    assert score(*files(trials), preset="asvspoof5").metrics["eer"] == pytest.approx(expected)


@pytest.mark.parametrize("eer", [interpolated_eer, nearest_eer])
@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_weights_on_groups_give_what_the_same_weights_on_rows_give(monkeypatch, eer, decimals):
    monkeypatch.setattr(detection, "STEPS_PER_STRETCH", 3)
    random = np.random.default_rng(decimals)
    groups, targets = np.arange(200) % 40, np.arange(200) % 40 < 8
    table = pd.DataFrame({"target": targets, "score": random.normal(targets, 1).round(decimals)})
    table.loc[[3, 50], "score"] = np.nan
    counts = random.poisson(np.linspace(0.1, 1, 300)[:, None], (300, 40)).astype(float)
    for metric in detector_metrics(Costs(0.3), eer)[1:]:
        by_rows = metric.aggregate(table, counts[:, groups])
        assert 0 < np.isnan(by_rows).sum() < len(counts)
        np.testing.assert_allclose(metric.on_groups(table, groups)(counts), by_rows, atol=1e-12)


def test_a_missing_trial_is_wrong_and_leaves_cllr_only_where_it_is_not():
    reference = {"key.csv": "a,1\nb,0\nc,1\nd,0\n", "attributes.csv": "id,codec\na,x\nb,x\nc,y\nd,y\n"}
    result = score(reference, "a,0\nb,0\nd,-5\n", p_target=0.5)
    assert (result.metrics["act_dcf"], result.metrics["cllr"]) == (1, None)
    assert [each["cllr"] for each in result.slices["codec"].values()] == [1, None]


def test_scores_far_beyond_the_range_of_an_exponential_are_scored():
    assert score("a,1\nb,0\n", "a,-2000\nb,-1e308\n").metrics["cllr"] == pytest.approx(1000 / np.log(2))


def test_the_labels_may_be_words_in_any_case_and_an_attack_is_no_group():
    reference = "file,system_id,key\na,-,Bonafide\nb,A01,SPOOF\nc,-,genuine\nd,A01,fake\n"
    result = score(reference, "a 1\nb 0\nc 1\nd 0\n")
    assert (result.metrics["eer"], result.group_noun) == (0, "recording")
    for faulty, mention in (("a,spoof\nb,spoof\n", "same label"), ("a,1\nb,0\nc,maybe\n", '"maybe" is not known')):
        with pytest.raises(InvalidReference, match=mention):
            score(faulty, "a,1\n")


def test_a_column_whose_name_says_that_1_is_a_spoof_draws_a_warning():
    (finding,) = score("id,is_spoof\na,1\nb,0\n", "a,0\nb,1\n").reference_findings
    assert finding.code == "reversed-labels"
