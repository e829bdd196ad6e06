"""The alignment that a report shows is the one that was scored."""

import random
from decimal import Decimal

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.measures.turns import Turn
from speechboard_scoring.tasks.tsa_asr.report import encode_turns, session_report, sessions_report
from speechboard_scoring.tasks.tsa_asr.statistics import session_row
from tests.examples import examples


def turns(seed, count):
    draw, made = random.Random(seed), []
    for begin in sorted(Decimal(draw.randrange(10 * count + 1)) / 10 for _ in range(count)):
        words = draw.choices(["你", "好", "ok"], k=draw.randrange(9))
        made.append(Turn(draw.choice("ABC"), begin, begin + draw.randrange(4), " ".join(words)))
    return made


def row_of(name, reference, hypothesis, collar=Decimal(5), engine="fast"):
    return session_row(name, reference, hypothesis, engine=engine, collar=collar, der_collar=Decimal(0))


references = st.builds(turns, st.integers(), st.sampled_from([1, 3, 10, 150]))


@examples(80)
@given(references, references | st.just([]), st.sampled_from([Decimal(0), Decimal("0.5"), Decimal(5)]))
def test_lines_hold_every_word_and_exactly_the_scored_errors(reference, hypothesis, collar):
    row = row_of("s", reference, hypothesis, collar)
    data = session_report(row, encode_turns(reference), encode_turns(hypothesis), collar)
    steps = [step for line in data["rows"] for step in line.steps]
    for kind in ("insertion", "deletion", "substitution"):
        assert sum(step.kind == kind for step in steps) == row[f"tcpwer_{kind}s"]
    assert data["errors"] == row_of("s", reference, hypothesis, collar, "meeteval")["tcpwer_errors"]
    for step in filter(all, steps):
        assert step.reference.turn.begin - collar <= step.hypothesis.turn.end
        assert step.hypothesis.turn.begin <= step.reference.turn.end + collar
    for side, given_turns in enumerate((reference, hypothesis)):
        shown = sorted(step[side].text for step in steps if step[side])
        assert shown == sorted(word for turn in given_turns for word in turn.text.split())


def test_sessions_are_ordered_by_rate_and_not_by_count():
    def say(text):
        return [Turn("A", Decimal(0), Decimal(1), text)]

    cases = {"right": ("a", "a"), "long": ("a b c d", "a b"), "short": ("a", "b"), "silent": ("", "a")}
    table = pd.DataFrame(
        row_of(name, say(reference), say(hypothesis)) for name, (reference, hypothesis) in cases.items()
    )
    assert list(sessions_report(table).rows["item"]) == ["silent", "short", "long", "right"]
