import itertools
import random
import re
import shutil
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from meeteval.io import SegLST
from meeteval.io.uem import UEM, UEMLine

from speechboard_scoring import Hooks, evaluate
from speechboard_scoring.evaluation import totals
from speechboard_scoring.measures.der import SpeakerTime
from speechboard_scoring.measures.turns import Turn, by_speaker, turns_in_regions
from speechboard_scoring.tasks.tsa_asr import TsaAsr
from speechboard_scoring.tasks.tsa_asr.reading import Reference
from speechboard_scoring.tasks.tsa_asr.statistics import metrics_by, session_row
from tests.examples import examples
from tests.parts import require

MAKE_WORKLOAD = Path(__file__).parents[2] / "benchmarks" / "make_workload.py"


def turn(speaker, begin, end, text=""):
    return Turn(speaker, Decimal(str(begin)), Decimal(str(end)), text)


def in_order(turns):
    return sorted(turns, key=lambda turn: turn.begin)


def statistics(reference, hypothesis, **options):
    task = TsaAsr()
    answers = {"s": in_order(hypothesis)} if hypothesis else {}
    return task.score(Reference({"s": in_order(reference)}, {}), answers, task.parse_options(options), Hooks())


# Half seconds and few words make ties common: at the collar's edge, between turns and between mappings.
turns = st.builds(
    lambda speaker, begin, length, words: turn(speaker, begin / 2, (begin + length) / 2, " ".join(words)),
    st.sampled_from("ABC"),
    st.integers(0, 16),
    st.integers(0, 8),
    st.lists(st.sampled_from(["你", "好", "ok"]), max_size=3),
)
references, hypotheses = st.lists(turns, min_size=1, max_size=6), st.lists(turns, max_size=6)


def timed_words(own):
    words = []
    for turn in in_order(own):
        edges = list(itertools.accumulate(map(len, turn.text.split()), initial=0))
        times = [Fraction(turn.begin) + Fraction(turn.end - turn.begin) * edge / (edges[-1] or 1) for edge in edges]
        words += zip(turn.text.split(), times, times[1:], strict=False)
    return words


def distance(reference, hypothesis, collar):
    row = list(range(len(hypothesis) + 1))
    for word, begin, end in reference:
        above, row = row, [row[0] + 1]
        for place, (recognized, *span) in enumerate(hypothesis):
            in_time = begin - collar < sum(span) / 2 < end + collar
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (word != recognized if in_time else 2)))
    return row[-1]


def least_errors(reference, hypothesis, collar):
    reference_speakers, recognized = (
        [timed_words(by_speaker(side).get(name, [])) for name in "ABC"] for side in (reference, hypothesis)
    )
    return min(
        sum(map(distance, reference_speakers, order, [collar] * 3)) for order in itertools.permutations(recognized)
    )


@given(references, hypotheses)
def test_word_errors_equal_a_search_of_all_pairings(reference, hypothesis):
    row = statistics(reference, hypothesis, collar=1).iloc[0]
    assert row.tcpwer_errors == least_errors(reference, hypothesis, 1)
    assert row.cpwer_errors == least_errors(reference, hypothesis, 1000)
    assert row.words - row.tcpwer_deletions + row.tcpwer_insertions == sum(turn.word_count for turn in hypothesis)


@given(references, st.lists(turns, max_size=6, unique_by=lambda turn: turn[:2]), st.permutations("xyz"), st.randoms())
def test_speaker_names_and_line_order_never_move_a_score(reference, hypothesis, names, rng):
    renamed = [turn._replace(speaker=names["ABC".index(turn.speaker)]) for turn in hypothesis]
    rng.shuffle(renamed)
    assert totals(metrics_by("word"), statistics(reference, renamed)) == totals(
        metrics_by("word"), statistics(reference, hypothesis)
    )


def test_tied_speaker_mappings_give_one_der_in_any_order():
    # Each shares 2 s with the reference, but the collars take more from one than from the other.
    reference, rivals = [turn("A", 0, 10)], [turn("x", 0, 2), turn("y", 4, 6)]
    assert speaker_time(reference, rivals, Decimal("0.25")) == speaker_time(reference, rivals[::-1], Decimal("0.25"))


@given(references)
def test_reference_has_no_errors_against_itself(reference):
    assert set(totals(metrics_by("word"), statistics(reference, reference)).values()) <= {0, None}


@given(references)
def test_missing_session_is_all_deletions_and_all_missed_speech(reference):
    row = statistics(reference, []).iloc[0]
    assert row.tcpwer_deletions == row.cpwer_deletions == row.tcpwer_errors == row.words
    assert (row.der_missed, row.der_false_alarm, row.der_confusion) == (row.der_scored, 0, 0)


def test_metrics_with_nothing_to_divide_by_are_null():
    table = statistics([turn("A", 1, 1)], [turn("a", 3, 4, "好")])
    assert totals(metrics_by("word"), table) == {"tcpwer": None, "cpwer": None, "der": None, "tcorcwer": None}


@pytest.mark.parametrize(
    ("overlap", "band"), [(0.9, "under 10%"), (1, "10 to 30%"), (3, "10 to 30%"), (3.1, "over 30%")]
)
def test_slices_describe_the_reference(overlap, band):
    reference = [turn("A", 20, 30), turn("A", 22, 29), turn("B", 20, 20 + overlap)]
    row = statistics(reference, [turn("a", 0, 1)]).iloc[0]
    assert (row.session, row.group, row.speakers, row.overlap) == ("s", "s", 2, band)


def speaker_time(reference, hypothesis, collar, regions=None):
    row = session_row("s", reference, hypothesis, engine="fast", collar=5, der_collar=collar, regions=regions)
    return [row[f"der_{kind}"] for kind in SpeakerTime._fields]


def md_eval(folder, reference, hypothesis, collar, regions=None):
    script = shutil.which("md-eval.pl") or shutil.which("md-eval.pl", path="/usr/lib/sctk/bin")
    require(script, "NIST's md-eval.pl is missing: install the sctk package")
    for name, side in (("ref", reference), ("hyp", hypothesis)):
        lines = [f"SPEAKER s 1 {begin} {end - begin} <NA> <NA> {who} <NA> <NA>\n" for who, begin, end, _ in side]
        (folder / name).write_text("".join(lines))
    both = reference + hypothesis
    regions = regions or [(min(turn.begin for turn in both), max(turn.end for turn in both))]
    (folder / "uem").write_text("".join(f"s 1 {begin} {end}\n" for begin, end in regions))
    command = [script, "-c", collar, "-r", "ref", "-s", "hyp", "-u", "uem"]
    report = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    labels = "SCORED SPEAKER", "MISSED SPEAKER", "FALARM SPEAKER", "SPEAKER ERROR"
    return [float(re.search(rf"{label} TIME =\s*([\d.]+)", report)[1]) for label in labels]


@examples(40)
@given(st.integers(), st.integers(1, 5), st.integers(1, 5), st.sampled_from(["0", "0.25", "0.5"]))
def test_speaker_times_equal_those_of_md_eval(tmp_path_factory, seed, speakers, speakers_heard, collar):
    # Times are drawn evenly, since md-eval picks at random between mappings that tie.
    rng = random.Random(seed)

    def talk(count):
        spans = [(rng.randrange(9000), rng.choice([0, 30, *range(50, 900, 77)])) for _ in range(25)]
        return [turn(f"p{rng.randrange(count)}", begin / 100, (begin + length) / 100) for begin, length in spans]

    reference, hypothesis = talk(speakers), talk(speakers_heard)
    expected = md_eval(tmp_path_factory.mktemp("md-eval"), reference, hypothesis, collar)
    assert speaker_time(reference, hypothesis, Decimal(collar)) == pytest.approx(expected, abs=0.006)

    edges = [Decimal(edge) / 100 for edge in sorted(rng.sample(range(9000), 3))]
    regions = [(Decimal(0), edges[0]), (edges[1], edges[2] + 20)]
    expected = md_eval(tmp_path_factory.mktemp("md-eval"), reference, hypothesis, collar, regions)
    assert speaker_time(reference, hypothesis, Decimal(collar), regions) == pytest.approx(expected, abs=0.006)


@given(st.lists(turns, max_size=6), st.integers(0, 8))
def test_a_region_keeps_the_turns_that_meeteval_keeps(side, begin):
    def kept(side):
        segments = SegLST([{"session_id": "s", "start_time": t.begin, "end_time": t.end, "turn": t} for t in side])
        return [each["turn"] for each in segments.filter_by_uem(UEM([UEMLine("s", 1, begin, begin + 2)]))]

    assert turns_in_regions(side, [(Decimal(begin), Decimal(begin + 2))]) == kept(side)


@pytest.mark.parametrize(
    ("workload", "expected"),
    [
        ("dyads --scale 0.04 --skill 0.2", (0.4762566, 0.4573730, 0.1829761)),
        ("meetings --scale 0.05 --skill 0.5", (0.3179721, 0.3005464, 0.1255796)),
    ],
)
def test_generated_workload_scores_as_with_the_official_commands(tmp_path, workload, expected):
    subprocess.run([sys.executable, MAKE_WORKLOAD, *workload.split(), "--seed", "11", tmp_path], check=True)
    result = evaluate("tsa-asr", tmp_path / "ref.stm", tmp_path / "hyp.stm")
    assert [result.metrics[key] for key in ("tcpwer", "cpwer", "der")] == pytest.approx(expected, abs=1e-6)
    assert result.findings == []
