import pytest

from speechboard_scoring import InvalidReference
from tests.scoring.sides import assert_finding, score

TURNS = [("A", 0, 4), ("B", 3, 8), ("A", 7, 12), ("B", 12, 15)]


def files(task, *parts):
    layout = "s1 1 {0} {1} {2} yes\n" if task == "tsa-asr" else "SPEAKER s1 1 {1} {3} <NA> <NA> {0} <NA> <NA>\n"
    suffix = "stm" if task == "tsa-asr" else "rttm"
    texts = ("".join(layout.format(*turn, turn[2] - turn[1]) for turn in part) for part in parts)
    return {f"{name}.{suffix}": text for name, text in zip("abcd", texts, strict=False)}


@pytest.fixture(params=["tsa-asr", "diarization"])
def task(request):
    return request.param


@pytest.mark.parametrize(
    "parts",
    [(TURNS[2:], TURNS[:2]), (TURNS[::2], TURNS[1::2]), [[turn] for turn in TURNS]],
    ids=["by time", "by speaker", "by turn"],
)
def test_a_session_may_be_spread_over_files(task, parts):
    result = score(task, files(task, TURNS), files(task, *parts))
    assert (result.metrics["der"], result.findings) == (0, [])


@pytest.mark.parametrize(
    "parts",
    [(TURNS, TURNS), (TURNS, TURNS[1:2]), (TURNS[::2], TURNS[::2]), ([("A", 0, 15)], [("X", 1, 9)])],
    ids=["copy", "part", "one speaker twice", "monologue"],
)
def test_two_versions_of_a_session_are_refused_on_either_side(task, parts):
    doubled = files(task, *parts)
    assert_finding(score(task, files(task, TURNS), doubled), "error", 1, '"{}" and "{}"'.format(*doubled))
    with pytest.raises(InvalidReference, match="both cover"):
        score(task, doubled, files(task, TURNS))
