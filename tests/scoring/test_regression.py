import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from speechboard_scoring import InvalidReference
from speechboard_scoring.measures import correlation
from speechboard_scoring.statistics.resampling import resample
from speechboard_scoring.tasks.regression.statistics import METRICS
from tests.examples import examples
from tests.scoring import sides

score = partial(sides.score, "regression")
NUMBERS = st.integers(-40, 40).map(lambda tenths: tenths / 10) | st.sampled_from([0.1, 3.0])


def by_scipy(true, given):
    true, given = np.asarray(true), np.asarray(given)
    has_spread = len(set(true)) > 1 and len(set(given)) > 1
    functions = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}
    with warnings.catch_warnings(action="ignore"):
        found = {key: function(true, given)[0] if has_spread else np.nan for key, function in functions.items()}
        ccc = 2 * np.cov(true, given, bias=True)[0, 1] / (true.var() + given.var() + (true.mean() - given.mean()) ** 2)
    return found | {"mse": np.mean((true - given) ** 2), "ccc": np.nan if len({*true, *given}) == 1 else ccc}


def values(table, weights):
    return {each.key: each.aggregate(table, np.array([weights], float))[0] for each in METRICS}


@given(st.lists(st.tuples(NUMBERS, NUMBERS, st.integers(0, 3)), max_size=40), NUMBERS)
def test_any_weighting_gives_the_figures_of_scipy(rows, first):
    true, given, weights = zip((first, 0.1, 1), *rows, strict=True)
    found = values(pd.DataFrame({"value": true, "prediction": given}), weights)
    expected = by_scipy(np.repeat(true, weights), np.repeat(given, weights))
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-9, nan_ok=True)


def test_kendall_holds_for_thousands_of_distinct_numbers_and_several_weightings_at_once():
    random = np.random.default_rng(0)
    true, weights = random.normal(size=3000), random.integers(0, 3, (3, 3000))
    given = true + random.normal(size=3000)
    expected = [stats.kendalltau(true.repeat(each), given.repeat(each))[0] for each in weights]
    assert correlation.kendall(true, given)(weights.astype(float)) == pytest.approx(expected)


@examples(50)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(8, 40), st.integers(8, 40), st.booleans()), max_size=30),
    st.lists(st.integers(1, 3), min_size=6, max_size=6),
    st.booleans(),
)
def test_a_system_counts_as_often_as_it_is_drawn_whatever_its_size(rows, draws, is_slice):
    table = pd.DataFrame([(0, 8, 9, True), *rows], columns=["system", "value", "prediction", "kept"])
    table[["value", "prediction"]] /= 8
    weights = np.take(draws, table["system"]) * (table["kept"] if is_slice else 1)
    means = table[weights > 0].groupby("system").mean()
    expected = by_scipy(*(means[side].repeat(np.take(draws, means.index)) for side in ("value", "prediction")))
    found = values(table, weights)
    for key in ("mse", "pearson", "spearman", "kendall"):
        assert found[f"system_{key}"] == pytest.approx(expected[key], abs=1e-9, nan_ok=True)


def test_each_target_is_a_slice_and_a_metric_is_their_mean():
    reference = "id,speaker,duration,note,Arousal,Valence\na,s,9,x,1,3\nb,s,8,y,2,1\nc,t,7,z,3,2\n"
    result = score(reference, "id,valence,arousal\na,3,3\nb,1,2\nc,2,1\n")
    assert {name: each["pearson"] for name, each in result.slices["target"].items()} == {"Arousal": -1, "Valence": 1}
    assert (result.metrics["pearson"], result.metrics["system_mse"], result.group_noun) == (0, None, "speaker")
    assert score(reference, "a,3\nb,1\nc,2\n", targets="valence").metrics["ccc"] == 1
    sides.assert_finding(score(reference, "id,arousal\na,3\nb,2\nc,1\n"), "error", 1, 'no column named "Valence"')


def test_the_system_is_the_group_even_beside_a_speaker():
    reference = "id,speaker,system,mos\na,s,x,1\nb,s,y,2\nc,t,y,3\n"
    assert score(reference, reference).statistics["group"].tolist() == ["x", "y", "y"]
    assert score(reference, reference, group_by="speaker").statistics["group"].tolist() == ["s", "s", "t"]


def test_equal_predictions_have_no_correlation_and_draw_a_warning():
    reference = "id,system,mos\n" + "".join(f"u{number},s{number**2 % 7},{number}\n" for number in range(30))
    result = score(reference, "".join(f"u{number},3.1\n" for number in range(30)))
    assert [key for key, value in result.metrics.items() if value is not None] == ["ccc", "mse", "system_mse"]
    sides.assert_finding(result, "warning", None, "no correlation")


@pytest.mark.parametrize(
    ("reference", "mention"),
    [
        ("id,mos\na,1\nb,1\n", "are equal"),
        ("id,system,mos\na,x,1\nb,,2\n", 'no system for "b"'),
        ("id,x,y\na,1,1\nb,2,n/a\nc,3,3\n", "not a finite number"),
    ],
)
def test_a_faulty_reference_is_refused(reference, mention):
    with pytest.raises(InvalidReference, match=mention):
        score(reference, reference)


@pytest.mark.parametrize(("systems", "lacking"), [(49, {"system_mse", "system_pearson"}), (50, set())])
def test_the_skewed_metrics_of_systems_get_no_interval_from_few_of_them(systems, lacking):
    reference = "id,system,mos\n" + "".join(f"u{number},s{number},{number}\n" for number in range(systems))
    table = score(reference, "".join(f"u{number},{number + number % 7}\n" for number in range(systems))).statistics
    assert {each.key for each in METRICS} - set(resample(METRICS, table)) == lacking
