import kaldialign
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.measures.edit_distance import compounds
from speechboard_scoring.measures.edit_distance.plain import Step
from tests.examples import examples

words = st.lists(st.sampled_from(["a", "b", "c", "ab", "bc", "abc", "aa", "x"]), max_size=12)


@pytest.mark.parametrize("limit", [0, 1000], ids=["by rows", "short"])
@examples(400)
@given(pairs=st.lists(st.tuples(words, words), max_size=3))
def test_errors_equal_kaldialigns(limit, pairs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compounds, "MAX_KALDIALIGN_PAIRS", limit)
        found = [compounds.compound_edits(*pair) for pair in pairs]
    assert list(map(sum, found)) == [kaldialign.edit_distance(*pair, merge_compounds=True)["total"] for pair in pairs]
    assert all(min(edits) >= 0 for edits in found)


@pytest.mark.parametrize("padding", [0, 400])
def test_a_report_shows_a_compound_as_right(padding):
    around = [f"w{number}" for number in range(padding)]
    steps = compounds.align_compounds([*around, "white", "paper", "is", "due"], [*around, "whitepaper", "is"])
    assert list(steps)[padding:] == [
        Step("correct", "white paper", "whitepaper"),
        Step("correct", "is", "is"),
        Step("deletion", "due", ""),
    ]
