"""The cases named preset-* hold each normalizer against its original. These hold the mechanism and the averages."""

import json
import re
from pathlib import Path
from typing import get_args

import pytest

from speechboard_scoring import InvalidReference, UsageError, task_names
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.task import get_task
from tests.scoring.sides import assert_finding, score

ROOT = Path(__file__).parents[2]
PRESETS = [(name, preset) for name in task_names() for preset in get_task(name).presets]
SESSIONS = "a 1 P 0 1 one two three four\nb 1 P 0 1 yes\nc 1 P 0 1 no\n"
QUESTIONS = {"q.jsonl": json.dumps({"id": "q1", "choices": ["(A) Tea", "(B) Coffee"], "answer": "(B) Coffee"})}


@pytest.mark.parametrize("name", sorted({name for name, _ in PRESETS}))
def test_the_option_offers_the_presets_that_the_task_has(name):
    task = get_task(name)
    assert get_args(get_args(task.options_type.model_fields["preset"].annotation)[0]) == tuple(task.presets)
    with pytest.raises(UsageError, match=f"Option preset.*{next(iter(task.presets))}"):
        task.parse_options({"preset": "other"})


@pytest.mark.parametrize(("name", "preset"), [each for each in PRESETS if each[0] != "s2st"])
def test_a_preset_is_its_options_and_has_a_template_and_an_entry_in_the_docs(name, preset):
    task = get_task(name)
    options, spelled = task.parse_options({"preset": preset}), task.parse_options(task.presets[preset])
    assert (task.signature(options), task.caveats(options)) == (task.signature(spelled), [])
    manifests = [path.read_text() for path in ROOT.glob("fixtures/templates/*/challenge.yaml")]
    assert any(f"kind: {name}\n" in text and re.search(f"{{preset: {preset}[,}}]", text) for text in manifests)
    assert f"| `{preset}` | [{name}]" in (ROOT / "docs/presets.md").read_text()


def test_a_given_option_wins_with_a_caveat_and_only_it_counts_as_given():
    task = get_task("tsa-asr")
    options = task.parse_options({"preset": "chime8", "collar": "2"})
    assert (options.collar, options.normalize, options.model_fields_set) == (2, "chime8", {"preset", "collar"})
    assert [each.partition(". ")[0] for each in task.caveats(options)] == [
        'The option collar is "2.0", where the preset chime8 has "5"'
    ]


def test_a_setup_keeps_its_values_when_a_preset_changes(monkeypatch):
    task = get_task("diarization")
    resolved = task.parse_options({"preset": "dihard"}).model_dump(mode="json")
    assert task.restore_options(resolved, ["preset"], task.version).model_fields_set == {"preset"}
    monkeypatch.setitem(task.presets, "dihard", {"collar": 1})
    assert task.restore_options(resolved, ["preset"], task.version).collar == 0


@pytest.mark.parametrize(
    ("preset", "attributes", "expected", "warnings"),
    [
        ("chime8", "session,scenario\na,x\nb,x\nc,y\n", (1 / 5 + 1) / 2, []),
        ("chime8", "session,room\na,x\nb,x\nc,y\n", 2 / 6, ["one-average-part"]),
        ("chime8", "", 2 / 6, ["one-average-part"]),
        ("notsofar", "", (1 / 4 + 0 + 1) / 3, []),
        ("mlc-slm", "", 5 / 6, []),
    ],
)
def test_a_preset_averages_as_its_challenge_does(preset, attributes, expected, warnings):
    reference = {"r.stm": SESSIONS} | ({"attributes.csv": attributes} if attributes else {})
    result = score("tsa-asr", reference, "a 1 X 0 1 1, 2, 3.\nb 1 X 0 1 Yes!\n", preset=preset)
    assert result.metrics["tcpwer"] == pytest.approx(expected)
    assert [each.code for each in result.reference_findings] == warnings


def test_open_asr_skips_what_normalizes_to_nothing_and_charges_what_is_missing():
    reference = {
        "text": "u1 Um.\nu2 A white paper\nu3 Good day\n",
        "attributes.csv": "id,dataset\nu1,a\nu2,a\nu3,b\n",
    }
    assert score("asr", reference, "u1 many words\nu2 a whitepaper\n", preset="open-asr").metrics["wer"] == 0.5


def test_mlc_slm_splits_a_session_by_its_id():
    reference = "Japanese_1 1 P 0 1 はい。\nFrench_1 1 P 0 1 Oui, はい\n"
    assert score("tsa-asr", reference, reference, preset="mlc-slm").statistics["words"].tolist() == [2, 2]


@pytest.mark.parametrize(("preset", "der"), [("dihard", 0.02), ("voxsrc", 0)])
def test_the_collar_parts_dihard_from_voxsrc(preset, der):
    line = "SPEAKER s 1 0 {} <NA> <NA> A <NA> <NA>\n"
    assert score("diarization", line.format(10), line.format(9.8), preset=preset).metrics["der"] == pytest.approx(der)


def test_mmar_counts_an_options_label_among_its_words_and_says_what_to_write():
    assert score("slu", QUESTIONS, "id,prediction\nq1,B: coffee\n", preset="mmar").metrics["accuracy"] == 1
    assert_finding(score("slu", QUESTIONS, "id,prediction\nq1,B\n", preset="mmar"), "warning", 2, "the option's text")
    with pytest.raises(InvalidReference, match="has no options"):
        score("slu", "id,answer\nq1,B\n", "id,prediction\nq1,B\n", preset="mmar")


def test_mmars_example_is_clean(tmp_path):
    task = get_task("slu")
    (tmp_path / "q.jsonl").write_text(QUESTIONS["q.jsonl"])
    with open_reference(task, tmp_path, task.parse_options({"preset": "mmar"})) as (reference, _):
        example = task.example(task.inputs(reference))
    assert score("slu", QUESTIONS, {example.name: example.content}, preset="mmar").findings == []
