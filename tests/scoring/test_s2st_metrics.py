import numpy as np
import pandas as pd
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring import Hooks, UsageError, evaluate
from speechboard_scoring.evaluation import open_reference, totals
from speechboard_scoring.measures.bleu import bleu_columns, corpus_bleu
from speechboard_scoring.measures.normalizers.steb import normalize
from speechboard_scoring.tasks.s2st import S2st
from tests.scoring.s2st_files import DEMO, Files, noise, write_clip

TASK = S2st()
WORDS = st.sampled_from(["a", "b", "c", "雨", "it's"])
ITEMS = st.tuples(st.lists(WORDS, max_size=7), st.lists(WORDS, min_size=1, max_size=7), st.integers(0, 3))


@given(st.lists(ITEMS, min_size=1, max_size=6), st.sampled_from([("en", "13a"), ("zh", "zh")]))
def test_bleu_under_any_weights_is_sacrebleu_on_the_repeated_items(items, setting):
    language, tokenizer = setting
    texts, wanted = ([normalize(" ".join(item[side]), language, for_bleu=True) for item in items] for side in (0, 1))
    table = pd.DataFrame(bleu_columns("bleu", texts, wanted, language))
    weights = np.array([[1] * len(items), [item[2] for item in items]])
    for counts, score in zip(weights, corpus_bleu("bleu")(table, weights.astype(float)), strict=True):
        repeated = [np.repeat(side, counts).tolist() for side in (texts, wanted)]
        expected = sacrebleu.corpus_bleu(repeated[0], repeated[1:], tokenize=tokenizer).score if any(counts) else np.nan
        assert score == pytest.approx(expected, nan_ok=True)
    assert table["bleu"][0] == sacrebleu.sentence_bleu(texts[0], wanted[:1], tokenize=tokenizer).score


@pytest.mark.parametrize(
    ("source", "length", "passes"),
    [(1, 1.2, 0), (1, 0.8, 0), (0.17, 0.204, 0), (3, 2.4, 0), (1, 1.199, 1), (1, 0.801, 1)],
)
def test_slc_is_strict_at_both_ends(tmp_path, source, length, passes):
    files = Files(tmp_path)
    write_clip(files.ref / "audio/a.wav", noise(source))
    files.replace_clip("x.wav", noise(length, 7))
    row = files.score().statistics.iloc[0]
    assert (row["slc_0.2"], row["slc_0.4"]) == (passes, 1)


def test_thresholds_may_be_text_and_name_their_metrics(tmp_path):
    files = Files(tmp_path)
    files.rows.pop()
    result = files.score(slc_thresholds="1, 0.1")
    assert {key: value for key, value in result.metrics.items() if "slc" in key} == {"slc_0.1": 0.5, "slc_1.0": 0.5}
    assert "slc_thresholds:0.1,1.0" in result.signature


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ({"slc_thresholds": "20"}, "slc_thresholds"),
        ({"captioner": "c"}, "llm"),
        ({"llm": "l"}, "captioner"),
        ({"llm": "l", "split": "event", "asr": "a"}, "events"),
        ({"captioner": "c", "llm": "l", "split": "event"}, "Remove"),
        ({"asr_backend": "server"}, "asr"),
    ],
)
def test_options_that_compute_nothing_are_refused(options, mention):
    with pytest.raises(UsageError, match=mention):
        TASK.parse_options(options)


@pytest.mark.parametrize(("models", "queue", "asr_bleu"), [({}, "score", None), ({"asr": "absent"}, "gpu", 0)])
def test_no_answers_give_the_worst_of_what_can_be_computed_and_load_no_model(models, queue, asr_bleu):
    options = TASK.parse_options(models)
    with open_reference(TASK, DEMO / "references/zh-en", options) as (reference, findings):
        values = totals(TASK.metrics(options), TASK.score(reference, {}, options, Hooks()))
    assert (findings, TASK.queue(options), values.pop("asr_bleu")) == ([], queue, asr_bleu)
    known = {key: value for key, value in values.items() if value is not None}
    assert known == {"bleu": 0, "duration_ratio": 0, "slc_0.2": 0, "slc_0.4": 0}


def test_demo_teams_rank_as_they_are_described():
    heron, lark, wren = (
        evaluate("s2st", DEMO / "references/zh-en", DEMO / "submissions" / team / "zh-en.zip").metrics
        for team in ("heron", "lark", "wren")
    )
    assert heron["bleu"] > lark["bleu"] > wren["bleu"]
    assert lark["duration_ratio"] > heron["duration_ratio"]
