import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.statistics.ratings import NOBODY, mean_opinions
from speechboard_scoring.statistics.resampling import compare, interval
from tests.examples import examples


def table(rows):
    ratings = pd.DataFrame(rows, columns=["system", "item", "listener", "value"])
    return ratings.assign(group=ratings["item"], listener=ratings["listener"].astype(str))


def crossed(value_of, items=30, listeners=30, systems=1):
    return table([(*cell, value_of(*cell)) for cell in np.ndindex(systems, items, listeners)])


@examples(30)
@given(
    st.dictionaries(st.tuples(*[st.integers(0, 2)] * 3), st.integers(1, 5), min_size=1),
    st.randoms(use_true_random=False),
)
def test_each_clip_counts_once_in_any_order(ratings, random):
    rows = [(*key, value) for key, value in ratings.items()]
    expected = table(rows).groupby(["system", "item"])["value"].mean().groupby("system").mean().to_dict()
    found = mean_opinions(table(rows)).values
    random.shuffle(rows)
    assert mean_opinions(table(rows)).values == found == pytest.approx(expected)


@pytest.mark.parametrize("side", [1, 2], ids=["items", "listeners"])
def test_the_draws_have_the_standard_error_of_whichever_side_varies(side):
    effects = np.random.default_rng(0).normal(3, 1, 30)
    (draws,) = mean_opinions(crossed(lambda *cell: effects[cell[side]])).draws.values()
    assert draws.samples.std() == pytest.approx(effects.std() / 30**0.5, rel=0.1)
    assert interval(draws)[0] < effects.mean() < interval(draws)[1]


def test_systems_share_their_draws_so_a_strict_listener_cancels():
    strictness = np.random.default_rng(0).normal(0, 1, 30)
    first, second = mean_opinions(
        crossed(lambda system, _, who: system / 10 + strictness[who], systems=2)
    ).draws.values()
    assert interval(first)[1] > interval(second)[0] and compare(first, second).p_value < 0.05


@pytest.mark.parametrize(("items", "listeners", "has_draws"), [(10, 5, True), (9, 30, False), (30, 4, False)])
def test_too_few_items_or_listeners_give_no_draws(items, listeners, has_draws):
    assert bool(mean_opinions(crossed(lambda *cell: sum(cell), items, listeners)).draws) == has_draws


def test_scores_without_listeners_draw_the_items_alone():
    (draws,) = mean_opinions(crossed(lambda *cell: cell[1], listeners=1).assign(listener=NOBODY)).draws.values()
    assert (draws.groups, draws.samples.std()) == (30, pytest.approx(np.arange(30).std() / 30**0.5, rel=0.1))
