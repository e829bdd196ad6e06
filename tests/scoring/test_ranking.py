from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.statistics.ranking import ranks

ACCURACY = Metric("accuracy", "Accuracy", "", mean("right"))
ERROR = replace(ACCURACY, better="lower")


def test_equal_scores_share_a_rank_and_a_missing_one_is_last():
    values = [0.3, None, 0.1 + 0.2, 0.9, 0.0]
    assert ranks(ACCURACY, values) == [2, 5, 2, 1, 4]
    assert ranks(ERROR, values) == [2, 5, 2, 4, 1]


def test_a_metric_with_an_ideal_ranks_by_the_distance_from_it():
    assert ranks(replace(ACCURACY, better=None, ideal=1), [1.2, 0.8, 1.0, 0.5]) == [2, 2, 1, 4]


@given(st.lists(st.integers(-5, 5)))
def test_a_rank_is_one_more_than_the_number_of_better_scores(values):
    assert ranks(ACCURACY, values) == [1 + sum(other > value for other in values) for value in values]
    assert ranks(ERROR, values) == [1 + sum(other < value for other in values) for value in values]
