import json

import pandas as pd
import pytest

from speechboard.cli.main import main
from speechboard_scoring import InvalidReference
from speechboard_scoring.statistics.subsets import keep_sides
from tests.scoring import sides

# As in LibriSpeech: speaker, chapter and utterance.
IDS = [f"{speaker}-7-{number}" for speaker in range(100, 112) for number in range(3)]
TEXT = "".join(f"{item} a b\n" for item in IDS)


def groups(task, reference, submission, **options):
    result = sides.score(task, reference, submission, **options)
    assert result.reference_findings == []
    return result.statistics["group"].nunique(), result.group_noun


def utt2spk(speakers):
    return "".join(f"{item} s{place % speakers}\n" for place, item in enumerate(IDS))


def attributes(name, values):
    return f"id,{name}\n" + "".join(f"{item},v{place % values}\n" for place, item in enumerate(IDS))


def rows(name, values):
    return "".join(json.dumps({"id": item, "text": "a b", name: n % values}) + "\n" for n, item in enumerate(IDS))


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        ({"text": TEXT}, {}, (12, "id prefix")),
        ({"text": TEXT, "utt2spk": utt2spk(4)}, {}, (4, "speaker")),
        ({"text": TEXT, "utt2spk": utt2spk(4).encode("utf-16")}, {"group_by": "speaker"}, (4, "speaker")),
        ({"text": TEXT, "utt2spk": utt2spk(4), "attributes.csv": attributes("speaker", 5)}, {}, (4, "speaker")),
        ({"text": TEXT, "attributes.csv": attributes("Speaker ID", 5)}, {}, (5, "speaker")),
        ({"text": TEXT, "attributes.csv": attributes("session", 6)}, {}, (6, "session")),
        ({"text": TEXT, "attributes.csv": attributes("room", 2)}, {}, (12, "id prefix")),
        (
            {"text": TEXT, "utt2spk": utt2spk(4), "attributes.csv": attributes("room", 2)},
            {"group_by": "Room"},
            (2, "room"),
        ),
        ({"ref.jsonl": rows("speaker", 7)}, {}, (7, "speaker")),
        ({"ref.jsonl": rows("session", 8), "attributes.csv": attributes("speaker", 5)}, {}, (5, "speaker")),
        ({"text": TEXT, "utt2spk": utt2spk(4)}, {"group_by": "item"}, (36, "utterance")),
        ({"text": TEXT, "utt2spk": "not read at all\n"}, {"group_by": "legacy"}, (36, "utterance")),
    ],
)
def test_the_strongest_source_makes_the_groups(files, options, expected):
    assert groups("asr", files, TEXT, **options) == expected


def test_nine_prefixes_are_too_few_to_be_speakers():
    nine, ten = ("".join(TEXT.splitlines(keepends=True)[: 3 * count]) for count in (9, 10))
    assert [groups("asr", text, text) for text in (nine, ten)] == [(27, "utterance"), (10, "id prefix")]


@pytest.mark.parametrize(
    ("task", "reference", "submission"),
    [
        ("translation", {"r.csv": "id,text,speaker\n1,a,x\n2,b,x\n3,c,y\n"}, "a\nb\nc\n"),
        ("slu", {"r.csv": "id,answer,speaker\n1,A,x\n2,B,x\n3,C,y\n"}, {"h.csv": "id,answer\n1,A\n"}),
        ("tsa-asr", {"r.stm": "a 1 A 0 1 w\nb 1 A 0 1 w\nc 1 A 0 1 w\n", "utt2spk": "a x\nb x\nc y\n"}, "a 1 A 0 1 w"),
        ("verification", {"trials": "1 a t\n0 b t\n0 c t\n", "utt2spk": "a x\nb x\nc y\n"}, "1 a t\n"),
        ("verification", {"key": "1 a t\n0 b t\n0 c t\n", "attributes.csv": "id,speaker\na,x\nb,x\nc,y"}, "1 a t\n"),
    ],
)
def test_the_rule_holds_for_other_tasks(task, reference, submission):
    assert groups(task, reference, submission) == (2, "speaker")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("id{speaker}/video/{take}.wav", (12, "enrolled speaker")),
        ("data/wav/id{speaker}/{take}.wav", (12, "enrolled speaker")),
        ("data\\id{speaker}\\{take}.wav", (12, "enrolled speaker")),
        ("wav/e{speaker}{take}.wav", (24, "enrolment")),
        ("id{speaker}-video-{take}", (12, "id prefix")),
    ],
)
def test_a_trials_group_is_the_first_part_of_its_enrolment_that_differs(pattern, expected):
    enrolments = [pattern.format(speaker=speaker, take=take) for speaker in range(12) for take in "ab"]
    key = "".join(f"{label} {each} t{label}\n" for each in enrolments for label in (0, 1))
    assert groups("verification", key, key) == expected


@pytest.mark.parametrize(
    ("files", "names"),
    [({"utt2spk": utt2spk(2)}, ["s0", "s1"]), ({}, range(100, 112)), ({"utt2spk": utt2spk(2)}, IDS)],
    ids=["speakers", "prefixes", "utterances"],
)
def test_attributes_may_list_the_groups_or_the_items(files, names):
    table = "id,room\n" + "".join(f"{name},r{place % 2}\n" for place, name in enumerate(names))
    result = sides.score("asr", {"text": TEXT, "attributes.csv": table} | files, TEXT)
    assert result.statistics["attribute:room"].value_counts().to_dict() == {"r0": 18, "r1": 18}


def test_attributes_may_list_talks_where_speakers_are_the_groups():
    files = {"r.csv": "id,text,talk,speaker\n1,a,t,x\n2,b,u,x\n", "attributes.csv": "id,room\nt,hall\nu,cafe\n"}
    table = sides.score("translation", files, "a\nb\n").statistics
    assert (table["group"].tolist(), table["attribute:room"].tolist()) == (["x", "x"], ["hall", "cafe"])


def test_a_mean_over_groups_follows_them_and_its_signature_says_so():
    files, hypothesis = {"text": "u a\nv a\nw a\n", "utt2spk": "u x\nv x\nw y\n"}, "u a\nv a\nw b\n"
    new, old = (sides.score("asr", files, hypothesis, average="groups", group_by=by) for by in ("auto", "legacy"))
    assert (new.metrics["wer"], old.metrics["wer"]) == pytest.approx((1 / 2, 1 / 3))
    assert (old.signature, new.signature) == ("asr|v2|normalize:none|average:groups", old.signature + "|group_by:auto")


@pytest.mark.parametrize(
    ("files", "options", "mention"),
    [
        ({"utt2spk": "u x y\n"}, {}, "does not have 2 fields"),
        ({"utt2spk": "u x\nu y\n"}, {}, "the two differ"),
        ({"utt2spk": "u x\nv x\n"}, {"group_by": "room"}, "choose from: auto, item, speaker"),
        ({"attributes.csv": "id,room\nu,hall\nv,\n"}, {"group_by": "room"}, 'no room for "v"'),
    ],
)
def test_faulty_groups_make_the_reference_invalid(files, options, mention):
    with pytest.raises(InvalidReference, match=mention):
        sides.score("asr", {"text": "u a\nv a\n"} | files, "u a\n", **options)


def test_an_utterance_without_a_speaker_stands_alone_with_a_warning():
    result = sides.score("asr", {"text": "u a\nv a\nw a\n", "utt2spk": "u x\nv x\n"}, "u a\n")
    assert result.statistics["group"].tolist() == ["x", "x", "w"]
    assert [(each.code, '"w"' in each.message) for each in result.reference_findings] == [("no-speaker", True)]


def test_the_command_draws_speakers_and_says_so(tmp_path, capsys):
    (tmp_path / "ref.txt").write_text(TEXT)
    (tmp_path / "hyp.txt").write_text("".join(f"{item} a {'bx'[place // 3 % 2]}\n" for place, item in enumerate(IDS)))

    def run(*flags):
        paths = [f"--reference={tmp_path}/ref.txt", f"--submission={tmp_path}/hyp.txt"]
        assert main(["score", "asr", *paths, "--intervals", *flags]) == 0
        return capsys.readouterr().out

    by_speaker, by_item = json.loads(run("--json")), json.loads(run("--json", "--option=group_by=item"))
    widths = [high - low for low, high in (each["intervals"]["wer"] for each in (by_speaker, by_item))]
    assert widths[0] > 1.7 * widths[1]
    assert by_speaker["groups"] == {"by": "id prefix", "count": 12}
    assert "resampling 12 groups, one for each id prefix." in run()


def test_groups_keep_their_sides_unless_one_would_be_on_both():
    earlier = pd.DataFrame({"item": list("abcd"), "group": list("xxyz"), "private": [True, True, False, False]})
    renamed = pd.DataFrame({"item": list("abcef"), "group": list("wwyzn")})
    assert keep_sides(renamed, ["y", "z", "n"], earlier) == ["n", "w"]
    assert keep_sides(renamed.assign(group=list("wwwzn")), ["n"], earlier) is None
