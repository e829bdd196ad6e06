import random
from collections import Counter

import numpy as np
import pytest

from speechboard.cli.main import main
from speechboard_scoring import evaluate
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.task import get_task
from speechboard_scoring.tasks.verification.giveaways import how_ids_tell
from speechboard_scoring.tasks.verification.reading import Key


def trials(seed=0, speakers=20, each=20):
    """The label, the enrolled and the tested speaker, and the test recording's number among that speaker's."""
    chance = random.Random(seed)
    found = {
        (label, one, one if label else (one + chance.randrange(1, speakers)) % speakers, chance.randrange(1, 50)): None
        for one in range(speakers)
        for label in chance.choices([0, 1], k=each)
    }
    return list(found)


def key_of(lines):
    return Key([line[2:] for line in lines], np.array([line[0] == "1" for line in lines]))


def opaque(*parts):
    return f"{random.Random(str(parts)).getrandbits(40):010x}"


@pytest.mark.parametrize(
    "ids",
    [
        lambda label, one, other, take: f"id{one:02}/a.wav id{other:02}/{take}.wav",
        lambda label, one, other, take: f"enrol/id{one:02}-x.wav test/{opaque(take)}/id{other:02}-{take}.wav",
        lambda label, one, other, take: f"{opaque(one)}_s{one}.wav {opaque(other, take)}_s{other}.wav",
        lambda label, one, other, take: f"e/{one:03}000.wav t/{other:03}{take:03}.wav",
        lambda label, one, other, take: f"{opaque(one)} {opaque(other, take)}.{'wav' if label else 'flac'}",
        lambda label, one, other, take: f"{opaque(one)} {['imp', 'true'][label]}/{opaque(other, take)}",
        lambda label, one, other, take: f"model{one} seg{1000 + 50 * other + take}",
        lambda label, one, other, take: f"{opaque(one)} t{5000 * label + 50 * other + take}",
    ],
    ids=["folder", "inner word", "suffix", "digits", "format", "word", "numbered by speaker", "numbered by label"],
)
def test_ids_that_tell_the_labels_are_found(ids):
    assert how_ids_tell(key_of([f"{trial[0]} {ids(*trial)}" for trial in trials()]))


@pytest.mark.parametrize("label", [lambda n: n % 2, lambda n: n % 4 == 0, lambda n: n % 40 < 10])
def test_a_pattern_of_labels_along_the_example_is_found(label):
    lines = [f"{int(label(n))} {opaque(n // 40)} t{n:04}" for n in range(800)]
    assert "follow a pattern" in how_ids_tell(key_of(lines))


def test_the_shortest_key_with_a_folder_for_each_speaker_is_found():
    lines = ["1 id01/a id01/b", "1 id02/a id02/b", "0 id01/a id02/b", "0 id02/a id01/b"]
    assert '"id01/a id01/b"' in how_ids_tell(key_of(lines)).replace("id02", "id01")


@pytest.mark.parametrize(("speakers", "each"), [(4, 10), (10, 300), (200, 3)])
def test_opaque_ids_pass(speakers, each):
    for seed in range(10):
        named = trials(seed, speakers, each)
        lines = [f"{label} wav/{opaque(seed, a)}.wav wav/{opaque(seed, b, take)}.wav" for label, a, b, take in named]
        assert how_ids_tell(key_of(lines)) is None


def giveaway(tmp_path, kind, text, name):
    task = get_task(kind)
    (tmp_path / name).write_text(text)
    with open_reference(task, tmp_path / name, task.parse_options({})) as (reference, _):
        return task.giveaway(reference)


def test_questions_tell_by_their_ids_or_their_order(tmp_path):
    letters = random.Random(0).choices("ABCD", k=80)

    def told(rows):
        return giveaway(tmp_path, "slu", "id,answer\n" + "".join(f"{item},{x}\n" for item, x in rows), "key.csv")

    assert told((f"q{n}", x) for n, x in enumerate(letters)) is None
    assert "an id holds" in told((f"q{n}_{x}", x) for n, x in enumerate(letters))
    assert "The example file" in told((opaque(n), x) for n, x in enumerate(sorted(letters)))


def test_utterances_tell_if_their_ids_spell_them(tmp_path):
    words = ["yes", "no", "stop"] * 4
    assert "yes/0.wav" in giveaway(tmp_path, "asr", "".join(f"{x}/{n}.wav {x}\n" for n, x in enumerate(words)), "text")
    assert giveaway(tmp_path, "asr", "".join(f"wav/{n}.wav {x}\n" for n, x in enumerate(words)), "text") is None


def test_conversations_tell_by_public_ids_or_by_the_side(tmp_path):
    def told(prompt, poles):
        rows = [f"S0,{prompt}{opaque(n)},x,y,{','.join(poles(['Warmth', 'Coldness']))}\n" for n in range(30)]
        header = "dimension,prompt_id_unique,a_id,b_id,category_a,category_b\n"
        return giveaway(tmp_path, "stance", header + "".join(rows), "key.csv")

    chance = random.Random(0)

    def shuffled(poles):
        return chance.sample(poles, 2)

    assert told("c", shuffled) is None
    assert "stance blind" in told("c", list)
    assert "stance code" in told("P0123_v1_ANCP_", shuffled)


@pytest.mark.parametrize("by_trial", [False, True])
def test_a_blind_key_tells_nothing_and_gives_the_same_scores_and_groups(tmp_path, capsys, by_trial):
    lines = [f"{label} id{one}/a.wav id{other}/{take}.wav" for label, one, other, take in trials()]
    scores = {line[2:]: int(line[0]) + random.Random(line).gauss(0, 1) for line in lines}
    (tmp_path / "old").mkdir()
    (tmp_path / "old/key.txt").write_text("\n".join(lines))
    listed = scores if by_trial else [f"id{n}" for n in range(20)]
    (tmp_path / "old/attributes.csv").write_text("id,room\n" + "".join(f"{x},{n % 2}\n" for n, x in enumerate(listed)))
    command = ["verification", "blind", f"--reference={tmp_path}/old", f"--output={tmp_path}/new"]
    assert main(command) == 0
    assert "20 groups" in capsys.readouterr().out

    old_ids = dict(line.split("\t") for line in (tmp_path / "new/renaming.tsv").read_text().splitlines())
    given = (tmp_path / "new/trials.txt").read_text().splitlines()
    renamed = {trial: scores[" ".join(map(old_ids.get, trial.split()))] for trial in given}
    results = []
    for reference, own in (("old", scores), ("new/reference", renamed)):
        (tmp_path / "scores.txt").write_text("".join(f"{value} {trial}\n" for trial, value in own.items()))
        result = evaluate("verification", tmp_path / reference, tmp_path / "scores.txt")
        figures = [{key: round(value, 12) for key, value in each.items()} for each in result.slices["room"].values()]
        totals = {key: round(value, 12) for key, value in result.metrics.items()}
        results.append((totals, figures, Counter(result.statistics["group"]), result.reference_findings))
    assert results[0] == results[1]
    assert given == sorted(given) and "id" not in "".join(given)
    assert how_ids_tell(key_of((tmp_path / "new/reference/trials.txt").read_text().splitlines())) is None

    assert main(command) == 2
    assert "is in use" in capsys.readouterr().err
    assert (tmp_path / "new/trials.txt").read_text().splitlines() == given


@pytest.mark.parametrize(
    ("key", "mention"), [("1 a b\n2 a c\n", "line 2"), ("1 a a\n1 b b\n0 a b\n0 b a\n", "with itself")]
)
def test_a_key_that_cannot_be_made_blind_leaves_no_files(tmp_path, capsys, key, mention):
    (tmp_path / "key.txt").write_text(key)
    assert main(["verification", "blind", f"--reference={tmp_path}/key.txt", f"--output={tmp_path}/new"]) == 2
    assert mention in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
