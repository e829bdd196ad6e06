"""Each task's answers are found in any form, and what teams are meant to get is not taken for them."""

import csv
import io
import json
import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.answers import LabelAnswer, TextAnswer
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.screening import contents
from speechboard_scoring.screening.plugins import fields_of, withheld
from speechboard_scoring.screening.references import parsed_answers
from speechboard_scoring.screening.search import search
from speechboard_scoring.task import get_task
from tests.scoring.packed import as_bytes, tarred, workbook, zipped
from tests.scoring.programs import BUILT_IN

ITEMS = 60


def sentence(rng):
    return " ".join(
        rng.choices([a + b for a in ("Flü", "ber", "sta", "mor", "wie") for b in ("sse", "ge", "dt", "n")], k=8)
    )


def chinese(rng):
    return "".join(chr(rng.randrange(0x4E00, 0x4F00)) for _ in range(rng.randrange(8, 40))) + "。"


def turn(rng, number):
    begin = number * 9 + rng.randrange(300) / 100
    speaker, end = rng.choice(["Ann", "Bo", "Cy"]), round(begin + rng.randrange(50, 500) / 100, 2)
    return {"session_id": f"room_{number % 3}", "speaker": speaker, "start_time": begin, "end_time": end}


def question(rng, number):
    options = [f"{sentence(rng)[:15]}, {place}" for place in range(rng.randrange(3, 6))]
    wording = f"Is a {sentence(rng)}, or a b?"
    return {"id": f"q{number}", "question": wording, "options": options, "answer": rng.choice("ABC")}


def conversation(rng, number):
    sides = {f"category_{side}": rng.choice(["Warmth", "Coldness", "Other"]) for side in "ab"}
    return {
        "dimension": "S0",
        "prompt_id_unique": f"p{number // 9}",
        "a_id": f"a{number}",
        "b_id": f"b{number}",
    } | sides


def delimited(rows, separator=","):
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerows([rows[0], *([cell(value) for value in row.values()] for row in rows)])
    return text.getvalue()


def cell(value):
    return json.dumps(value) if isinstance(value, list | dict) else value


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def spaced(rows):
    return "".join(" ".join(map(str, row.values())) + "\n" for row in rows)


@dataclass(frozen=True)
class Set:
    task: str
    row: object
    secret: tuple[str, ...]
    name: str = "reference.jsonl"
    write: object = json_lines

    def rows(self, seed=0):
        rng = random.Random(seed)
        return [self.row(rng, number) for number in range(ITEMS)]


SETS = {
    "asr": Set("asr", lambda rng, n: {"id": f"u{n}", "text": chinese(rng)}, ("text",)),
    "commands": Set("asr", lambda rng, n: {"id": f"u{n}", "text": rng.choice(["yes", "no", "lights off"])}, ("text",)),
    "translation": Set(
        "translation", lambda rng, n: {"id": n, "source": chinese(rng), "text": sentence(rng)}, ("text",)
    ),
    "s2st": Set(
        "s2st",
        lambda rng, n: {"id": f"u{n}", "text": chinese(rng), "translation": {"de": sentence(rng)}},
        ("translation",),
    ),
    "slu": Set("slu", question, ("answer",)),
    "numbered slu": Set("slu", lambda rng, n: question(rng, n) | {"id": n}, ("answer",)),
    "stance": Set("stance", conversation, ("category_a", "category_b"), "reference.csv", delimited),
    "verification": Set(
        "verification",
        lambda rng, n: {"label": int(rng.random() < 0.3), "enrol": f"wav/e{n // 6}.wav", "test": f"wav/t{n % 9}.wav"},
        ("label",),
        "trials",
        spaced,
    ),
    "classification": Set(
        "classification", lambda rng, n: {"id": f"u{n}.wav", "label": rng.choice(["sad", "glad", "so so"])}, ("label",)
    ),
    "regression": Set("regression", lambda rng, n: {"id": f"u{n}", "mos": rng.randrange(8, 41) / 8}, ("mos",)),
    "detection": Set("detection", lambda rng, n: {"id": f"u{n}", "key": rng.choice(["spoof", "bonafide"])}, ("key",)),
    "diarization": Set(
        "diarization", lambda rng, n: turn(rng, n) | {"words": ""}, ("start_time", "end_time"), "a.json", json.dumps
    ),
    "tsa-asr": Set(
        "tsa-asr",
        lambda rng, n: turn(rng, n) | {"words": chinese(rng)},
        ("start_time", "end_time", "words"),
        "a.json",
        json.dumps,
    ),
}
FORMS = {
    "json lines": json_lines,
    "indented json": lambda rows: json.dumps(rows, indent=2, sort_keys=True),
    "csv": delimited,
    "utf-16 tsv": lambda rows: delimited(rows, "\t").encode("utf-16"),
    "columns reversed": lambda rows: delimited([dict(reversed(row.items())) for row in rows], ";"),
    "rows reversed": lambda rows: json_lines(rows[::-1]),
    "more columns": lambda rows: delimited([{"channel": 1, **row, "split": "test"} for row in rows]),
    "yaml": lambda rows: yaml.safe_dump(rows, allow_unicode=True, width=1000),
    "xml": lambda rows: "".join(
        f"<{key}>{escape(str(cell(value)))}</{key}>" for row in rows for key, value in row.items()
    ),
    "hidden sheet": lambda rows: workbook([map(cell, row.values()) for row in rows], "hidden"),
    "a file an item": lambda rows: tarred({f"{place}x.json": json.dumps(row) for place, row in enumerate(rows)}),
}
each_set = pytest.mark.parametrize("name", SETS)


def read(task, name, content, **options):
    with TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_bytes(as_bytes(content))
        scorer = get_task(task)
        return parsed_answers(scorer, scorer.parse_options(options), path, Path(folder))


@cache
def readings_of(name):
    own = SETS[name]
    return read(own.task, own.name, own.write(own.rows()))


def match(readings, content, name="data"):
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "released").write_bytes(as_bytes(content))
        matches, coverage = search(path, name, {"": readings}, Path(folder))
    assert not coverage.unread
    return matches[""]


def test_every_task_is_tried():
    """The references of the tasks that take clips are no tables, and tests/site/test_clip_tasks.py tries them."""
    assert {own.task for own in SETS.values()} == set(BUILT_IN) - {"enhancement", "tts"}


@each_set
@pytest.mark.parametrize("form", FORMS)
def test_a_copy_in_another_form_is_found_whole(name, form):
    found = match(readings_of(name), FORMS[form](SETS[name].rows()))
    assert found.is_whole and found.total >= ITEMS, found


@each_set
def test_a_copy_is_found_across_blocks(name, monkeypatch):
    monkeypatch.setattr(contents, "BLOCK_LENGTH", 700)
    monkeypatch.setattr(contents, "CHUNK_BYTES", 333)
    assert match(readings_of(name), FORMS["indented json"](SETS[name].rows())).is_whole


@each_set
def test_most_of_a_reference_is_notable_and_a_few_items_are_not(name):
    rows = SETS[name].rows()
    most, few = (match(readings_of(name), json_lines(rows[:count])) for count in (45, 3))
    assert (most.is_notable, most.is_whole, few.is_notable) == (True, False, False)


@each_set
def test_inputs_and_other_answers_under_the_same_ids_are_not_taken_for_it(name):
    own = SETS[name]
    inputs = [{key: value for key, value in row.items() if key not in own.secret} for row in own.rows()]
    files = {f"{form}/inputs": write(inputs) for form, write in FORMS.items()}
    files |= {f"dev{seed}": json_lines(own.rows(seed)) for seed in range(1, 6)}
    assert not match(readings_of(name), zipped(files)).is_notable


@each_set
def test_the_example_is_not_taken_for_it(name, tmp_path):
    own, task = SETS[name], get_task(SETS[name].task)
    (tmp_path / own.name).write_text(own.write(own.rows()))
    with open_reference(task, tmp_path / own.name, task.parse_options({})) as (reference, _):
        example = task.example(task.inputs(reference))
    assert match(readings_of(name), example.content).found == 0


def chosen(row):
    return "ABC".index(row["answer"])


def rttm(row):
    duration = row["end_time"] - row["start_time"]
    return f"SPEAKER {row['session_id']} 1 {row['start_time']:.3f} {duration:.3f} <NA> <NA> {row['speaker']} <NA> <NA>"


def clock(seconds):
    return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}"


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("asr", lambda row: " ".join(row["text"][:-1])),
        ("asr", lambda row: json.dumps({"audio_filepath": "a.wav", "duration": 1.5, "text": row["text"]})),
        ("asr", lambda row: json.dumps(json.dumps(row))),
        ("commands", lambda row: f"{row['id']} {row['text'].upper()}"),
        ("commands", lambda row: f"{row['text']} ({row['id']})"),
        ("commands", lambda row: json.dumps({"audio_filepath": f"/data/{row['id']}.wav", "text": row["text"]})),
        ("commands", lambda row: row["text"]),
        ("translation", lambda row: row["text"].upper().replace(" ", ",\n", 1)),
        ("translation", lambda row: "\n".join(f"talk 1 0.5 0.2 {word}" for word in row["text"].split())),
        ("slu", lambda row: f"{row['id']}: ({row['answer'].lower()})"),
        ("slu", lambda row: row["answer"]),
        ("slu", lambda row: f"{row['id']},{chosen(row)}"),
        ("slu", lambda row: json.dumps(row | {"answer": row["options"][chosen(row)]})),
        ("slu", lambda row: json.dumps(row | {"options": dict(zip("ABCDE", row["options"], strict=False))})),
        ("verification", lambda row: f"{row['enrol']} {row['test']} {'target' if row['label'] else 'nontarget'}"),
        ("verification", lambda row: f"/data/{row['enrol'][:-4]},/data/{row['test'][:-4]},{row['label']:.1f}"),
        ("verification", lambda row: str(row["label"])),
        ("diarization", rttm),
        (
            "diarization",
            lambda row: f"{row['session_id']} {row['speaker']} {clock(row['start_time'])} {clock(row['end_time'])}",
        ),
        ("diarization", lambda row: f"{row['speaker']},{row['start_time'] * 1000:.0f},{row['end_time'] * 1000:.0f}"),
        ("diarization", lambda row: f"{row['speaker']};{row['start_time']};{row['end_time']}".replace(".", ",")),
        ("tsa-asr", lambda row: row["words"]),
    ],
)
def test_answers_that_are_written_in_another_way_are_found(name, line):
    assert match(readings_of(name), "\n".join(map(line, SETS[name].rows()))).is_whole


def test_folders_that_are_named_after_the_answers_are_found():
    clips = {f"{row['text']}/{row['id']}.wav": b"RIFF\0\0\0\0WAVE" for row in SETS["commands"].rows()}
    assert match(readings_of("commands"), zipped(clips)).is_whole


@pytest.mark.parametrize("name", ["diarization", "tsa-asr"])
def test_a_segmentation_is_notable_but_not_the_whole_reference(name):
    rows = [{key: row[key] for key in ("session_id", "start_time", "end_time")} for row in SETS[name].rows()]
    found = match(readings_of(name), spaced(rows))
    assert (found.found, found.is_times_alone, found.is_whole) == (ITEMS, True, False)


def test_a_reference_is_found_as_it_is_written_and_as_it_is_normalized():
    texts = [
        f"I'm sure that Mr. Smith won't pay twenty dollars for colour number {number}" for number in "abcdefghijkl"
    ]
    readings = read(
        "asr", "text", "".join(f"u{n} {text}\n" for n, text in enumerate(texts)), normalize="whisper-english"
    )
    normalized = [answer.text for answer in readings[0]]
    assert "mister" in normalized[0]
    assert all(match(readings, "\n".join(copy)).is_whole for copy in (texts, normalized))


def test_a_transcript_with_a_turn_for_each_word_is_found_as_plain_text():
    words = "".join(row["text"][:-1] for row in SETS["asr"].rows()[:5])
    readings = read("tsa-asr", "a.stm", "".join(f"s 1 A {at}.1 {at}.4 {word}\n" for at, word in enumerate(words)))
    assert match(readings, words).found > 0.9 * len(words)


def test_training_data_may_have_the_commands_of_the_test_set():
    commands = ["please turn on the lights in the kitchen", "please turn off the lights in the bedroom"]
    rng = random.Random(0)
    test, train = ("".join(f"{name}{n} {rng.choice(commands)}\n" for n in range(50)) for name in ("test", "train"))
    readings = read("asr", "text", test)
    assert (match(readings, train).found, match(readings, test).is_whole) == (0, True)


@given(st.integers(30, 300), st.integers(2, 5))
def test_labels_that_agree_by_chance_are_not_found(items, classes):
    rng = random.Random(f"{items} {classes}")
    codes = {"letter": {letter: place for place, letter in enumerate("ABCDE")}}
    true, guessed = (rng.choices(range(classes), [9, 1, 1, 1, 1][:classes], k=items) for _ in range(2))
    answers = [LabelAnswer((f"q{number}",), label, codes) for number, label in enumerate(true)]
    assert match([answers], "".join(f"q{n},{'ABCDE'[label]}\n" for n, label in enumerate(guessed))).found == 0


@dataclass
class Rated:
    name: str
    prompt: str
    choices: list[str]
    best: str
    rating: float


@pytest.mark.parametrize("shape", [list, lambda rows: {row.name: row for row in rows}, pd.DataFrame])
def test_of_a_plug_in_whatever_its_inputs_lack_is_searched_for(shape):
    rng = random.Random(0)
    choices = [[sentence(rng), sentence(rng)] for _ in range(ITEMS)]
    rows = [
        Rated(f"c{n}", sentence(rng), own, rng.choice(own), rng.randrange(50) / 10) for n, own in enumerate(choices)
    ]
    inputs = [{"name": row.name, "prompt": row.prompt, "choices": row.choices} for row in rows]
    ids = {row.name for row in rows}
    answers = list(withheld(fields_of(shape(rows), ids), fields_of({"items": inputs}, ids)))
    assert match([answers], delimited([vars(row) for row in rows])).is_whole
    assert match([answers], spaced([{"name": row.name, "rating": row.rating} for row in rows])).found == ITEMS
    assert match([answers], json_lines(inputs)).found == 0


def test_a_sentence_in_a_script_with_marks_is_found_in_any_normal_form():
    assert match(
        [[TextAnswer("u", "Tiếng Việt có rất nhiều dấu thanh")]], "TIẾNG Vie\u0323\u0302t có rất nhiều dấu thanh!"
    ).is_whole
