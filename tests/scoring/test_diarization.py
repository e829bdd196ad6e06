import json
from functools import partial
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from benchmarks import make_files, usual_tools
from speechboard_scoring import InvalidReference, evaluate
from tests.examples import examples
from tests.scoring import sides

score = partial(sides.score, "diarization")


def rttm(*turns):
    return "".join(f"SPEAKER s 1 {begin} {length} <NA> <NA> {speaker} <NA> <NA>\n" for speaker, begin, length in turns)


REFERENCE = rttm(("A", 0, 10), ("B", 8, 12))


@pytest.mark.slow
@examples(20)
@given(st.integers(0, 2**32), st.sampled_from([0, 0.25]), st.booleans())
def test_der_equals_that_of_pyannote_metrics(tmp_path_factory, seed, collar, ignore_overlap):
    paths = make_files.diarization(tmp_path_factory.mktemp("rttm"), 2, seed, seconds=200)
    ours = evaluate("diarization", *paths, {"collar": collar, "ignore_overlap": ignore_overlap}).metrics
    theirs = usual_tools.pyannote(*paths, collar, ignore_overlap)["der"]
    # It pairs speakers after leaving out the collars and the overlap, and so can find fewer errors than md-eval.
    assert theirs - 1e-9 <= ours["der"] <= theirs + (0.02 if collar or ignore_overlap else 1e-9)
    assert ours["der"] == pytest.approx(ours["missed"] + ours["false_alarm"] + ours["confusion"])


@examples(40)
@given(st.integers(0, 2**32))
def test_jer_equals_a_count_of_frames(seed):
    rng = Random(seed)
    turns = [
        [(rng.choice(names), rng.randrange(2000) / 100, rng.randrange(5, 500) / 100) for _ in range(8)]
        for names in ("ABC", "wxyz")
    ]
    times = 0.01 * np.arange(3000)
    scored = (times < 7.5) | (times >= 9)
    frames = [
        [
            np.any([(begin <= times) & (times < begin + length) for who, begin, length in side if who == name], axis=0)
            & scored
            for name in {turn[0] for turn in side}
        ]
        for side in turns
    ]
    wanted, given = ([each for each in side if each.any()] for side in frames)
    errors = np.array([[1 - (one & other).sum() / (one | other).sum() for other in given] for one in wanted])
    paired = errors[linear_sum_assignment(errors)]
    result = score({"r.rttm": rttm(*turns[0]), "r.uem": "s 1 0 7.5\ns 1 9 30\n"}, rttm(*turns[1]))
    assert result.metrics["jer"] == pytest.approx((paired.sum() + len(wanted) - len(paired)) / len(wanted))


def test_each_kind_of_error_has_its_share():
    metrics = score(REFERENCE, rttm(("x", 0, 13), ("y", 13, 8))).metrics
    assert [metrics[key] * 22 for key in ("missed", "false_alarm", "confusion")] == pytest.approx([2, 1, 3])


def test_a_speakers_overlapping_turns_are_merged_before_the_collar_is_laid():
    split = rttm(("A", 0, 6), ("A", 5, 5), ("B", 8, 12))
    hypothesis = rttm(("x", 0, 4), ("y", 8, 12))
    assert score(split, hypothesis, collar=1).metrics == score(REFERENCE, hypothesis, collar=1).metrics


def test_a_turn_that_a_region_cuts_gets_a_collar_there():
    reference = {"r.rttm": rttm(("A", 0, 10)), "r.uem": "s 1 4 10\n"}
    assert score(reference, rttm(("x", 5, 5)), collar=1).metrics["der"] == 0


@pytest.mark.parametrize(
    "files",
    [
        ";; a comment\nSPKR-INFO s 1 <NA> <NA> <NA> unknown x <NA> <NA>\nspeaker s 1 0 1e1 <NA> <NA> x <NA>\n"
        + rttm(("y", 8, 12), ("z", 3, 0)),
        {"a.RTTM": rttm(("x", 0, 10)).replace(" ", "\t").encode("utf-16"), "b.rttm": rttm(("y", 8, 12))},
        {"h.stm": "s 1 x 0 10 any words\ns 1 y 8 20\n"},
        {
            "h.json": json.dumps(
                [
                    {"session_id": "s", "speaker": who, "start_time": begin, "end_time": end, "words": ""}
                    for who, begin, end in (("x", 0, 10), ("y", 8, 20))
                ]
            )
        },
    ],
    ids=range(4),
)
def test_each_format_gives_the_same_score(files):
    result = score(REFERENCE, files)
    assert (set(result.metrics.values()), result.findings) == ({0}, [])


@pytest.mark.parametrize(
    ("line", "severity", "mention"),
    [
        ("SPEAKER s 1 3 2 <NA> <NA> Speaker 0 <NA> <NA>", "error", "has a space"),
        ("SPEAKER s 1 3 2 <NA> <NA> Speaker 0 <NA>", "error", "has a space"),
        ("SPEAKER s 1 3 2 <NA> <NA> Li Ming <NA>", "error", "has a space"),
        ("SPEAKER s 1 3 2 x", "error", "no speaker"),
        ("SPEAKER s 1 3 -2 <NA> <NA> x <NA> <NA>", "error", 'duration "-2" is negative'),
        ("SPEAKER s 1 3,5 2 <NA> <NA> x <NA> <NA>", "error", "with a point"),
        ("SPEAKER s.wav 1 3 2 <NA> <NA> x <NA> <NA>", "error", 'did you mean "s"'),
        ("s 1 3 2 x", "error", "does not start with SPEAKER"),
        ("SPEAKR s 1 3 2 <NA> <NA> x <NA> <NA>", "warning", "is ignored"),
    ],
)
def test_a_faulty_line_is_named(line, severity, mention):
    sides.assert_finding(score(REFERENCE, f"{REFERENCE}{line}\n"), severity, 3, mention)


@pytest.mark.parametrize(
    ("turns", "mention"),
    [
        ([("x", at, at + 2) for at in range(12)], "end times"),
        ([("x", 2000 * at, 1500) for at in range(12)], "milliseconds"),
    ],
)
def test_times_of_another_kind_draw_a_warning(turns, mention):
    sides.assert_finding(score(REFERENCE, rttm(*turns)), "warning", 1, mention)


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("h.json", '{{"session_id": "s", "speaker": "{}", "start_time": {}, "end_time": {}}}\n'),
        ("s.json", '{{"speaker": "{}", "start": {}, "end": {}}}\n'),
        ("s.json", '{{"id": "seg_1", "file": "a/s.wav", "speaker": "{}", "start": {}, "end": {}}}\n'),
        ("s.json", '{{"segments": [{{"speaker": "{}", "start": {}, "end": {}}}]}}\n'),
    ],
)
def test_json_needs_no_words(name, layout):
    result = score(REFERENCE, {name: layout.format("X", 0, 10) + layout.format("Y", 8, 20)})
    assert (result.metrics["der"], result.findings) == (0, [])


@pytest.mark.parametrize(
    "row",
    [
        {"id": "u1", "text": "good day"},
        {"recording_name": "s", "speaker": "A", "start": 0, "end": 1},
        {"audio_filepath": "s.wav", "offset": 0, "text": "-", "rttm_filepath": "s.rttm"},
        {"id": "s", "speaker": "A", "start": 0, "end": 1, "text": ""},
    ],
)
def test_other_json_is_told_what_seglst_has(row):
    with pytest.raises(InvalidReference, match=r"no value for session_id.*A SegLST object"):
        score({"r.jsonl": json.dumps(row)}, REFERENCE)


@pytest.mark.parametrize("line", ["SPEAKER s 01 1 0 1 <NA> <NA> A <NA>", "meeting 2 1 A 0.5 1.5"])
def test_a_space_in_a_session_is_named(line):
    sides.assert_finding(score(REFERENCE, line), "error", 1, "session's id")


def test_regions_that_touch_put_no_collar_between_them():
    reference = {"r.rttm": rttm(("A", 0, 10)), "r.uem": "s 1 0 5\ns 1 5 10\n"}
    assert score(reference, rttm(("X", 0, 10)), collar=0.25).statistics["der_scored"].tolist() == [9.5]
