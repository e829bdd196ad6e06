"""`speechboard stance blind`."""

import json
import zipfile

import pytest
from sklearn.metrics import roc_auc_score

from speechboard_scoring import evaluate
from speechboard_scoring.evaluation import open_reference
from speechboard_scoring.tasks.stance import Stance
from tests.scoring.fake_model_server import FakeServer
from tests.scoring.stance_files import by_pitch, command, make_clips, read_manifest, read_table, write_manifest


def blind(clips, output, *flags):
    assert command("blind", "--clips", clips, "--output", output, *flags) == 0
    with zipfile.ZipFile(output / "pack.zip") as pack:
        return [json.loads(line) for line in pack.read("clips.jsonl").splitlines()]


def test_a_pack_is_judged_as_it_is_and_scores_against_its_reference(tmp_path, monkeypatch):
    blind(make_clips(tmp_path / "clips"), tmp_path / "blind")
    with FakeServer(by_pitch) as server:
        monkeypatch.setenv("SPEECHBOARD_JUDGE_URLS", server.url)
        assert (
            command("judge", "--clips", tmp_path / "blind/pack.zip", "--model=ears", "--output", tmp_path / "runs") == 0
        )
    result = evaluate("stance", tmp_path / "blind/reference.csv", tmp_path / "runs")
    assert (result.findings, result.metrics["auroc"], result.metrics["failure_rate"]) == ([], 1, 0)
    with open_reference(Stance(), tmp_path / "blind/reference.csv", Stance().parse_options({})) as (_, findings):
        assert findings == []
    metrics = json.loads(next(tmp_path.glob("runs/ears/S0/*/metrics.json")).read_text())
    assert metrics["categorical_pole_consistency"] is None


def test_a_pack_holds_no_label_old_id_time_or_word(tmp_path):
    blind(make_clips(tmp_path / "clips"), tmp_path / "blind")
    content = (tmp_path / "blind/pack.zip").read_bytes()
    secrets = ["Warm", "Aloof", "Meek", "Deference", "ANCP", "first", "second", "ipus", "so glad", "0-1.flac"]
    assert [each for each in secrets if each.encode() in content] == []
    with zipfile.ZipFile(tmp_path / "blind/pack.zip") as pack:
        assert len({member.date_time for member in pack.infolist()}) == 1
        assert pack.namelist() == sorted(pack.namelist())


def test_no_order_side_or_id_follows_the_labels(tmp_path):
    clips = make_clips(tmp_path / "clips", conversations=200)
    write_manifest(clips, sorted(read_manifest(clips), key=lambda item: item["transcript"]))  # by pole
    items = [item for item in blind(clips, tmp_path / "blind") if item["dimension"] == "S7"]
    rows = {row["prompt_id_unique"]: row for row in read_table(tmp_path / "blind/reference.csv")}
    poles = [rows[item["prompt_id_unique"]][f"role_{item['speaker']}"] == "Meek" for item in items]
    for key in ("prompt_id_unique", "a_id", "b_id", "audio", "context_audio", "speaker"):
        ranks = sorted({item[key] for item in items})
        # Six standard deviations of chance.
        assert roc_auc_score(poles, [ranks.index(item[key]) for item in items]) == pytest.approx(0.5, abs=0.25)
    assert [item["prompt_id_unique"] for item in items] == sorted(item["prompt_id_unique"] for item in items)
    assert ({item["speaker"] for item in items}, len(rows)) == ({"a", "b"}, 400)


def test_the_key_leads_back_and_ids_are_never_drawn_over_it(tmp_path, capsys):
    clips = make_clips(tmp_path / "clips")
    items = blind(clips, tmp_path / "blind", "--with-transcripts")
    key = {row["prompt_id_unique"]: row for row in read_table(tmp_path / "blind/key.csv")}
    for item in (item for item in items if item["dimension"] == "S7"):
        origin = key[item["prompt_id_unique"]]
        assert origin["old_b_id"] == f"second{item['transcript'][-1]}"
        assert (item["speaker"] == "a") == (origin["sides_swapped"] == "True")
    assert command("blind", "--clips", clips, "--output", tmp_path / "blind") == 2
    assert "is in use" in capsys.readouterr().err
    assert key.keys().isdisjoint(item["prompt_id_unique"] for item in blind(clips, tmp_path / "again"))


def test_a_speaker_without_a_clip_is_left_out_unless_a_pole_goes_with_it(tmp_path, capsys):
    clips = make_clips(tmp_path / "clips")
    write_manifest(clips, read_manifest(clips)[2:])
    blind(clips, tmp_path / "blind")
    assert "Left out 1 labelled speaker" in capsys.readouterr().out
    write_manifest(clips, [item for item in read_manifest(clips) if "glad" in item["transcript"]])
    assert command("blind", "--clips", clips, "--output", tmp_path / "lopsided") == 2
    assert "needs both poles" in capsys.readouterr().err and not any((tmp_path / "lopsided").iterdir())


def test_a_slip_in_the_reference_is_told_and_not_written_away(tmp_path, capsys):
    reference = make_clips(tmp_path / "clips") / "reference.csv"
    reference.write_text(reference.read_text().replace("Aloof", "Alof", 1))
    blind(tmp_path / "clips", tmp_path / "blind")
    out, err = capsys.readouterr()
    assert 'did you mean "Aloof"' in err and "Left out 2 clips" in out
    reference.write_text(reference.read_text().replace("S7", "S77", 1))
    assert command("blind", "--clips", tmp_path / "clips", "--output", tmp_path / "again") == 2
