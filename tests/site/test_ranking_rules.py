"""A task that ranks by several metrics."""

import io
import json
import zipfile
from datetime import timedelta

import pytest
import yaml
from django.utils import timezone

from speechboard.challenges.bundles.exporting import export_bundle
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.bundles.reading import BundleError
from speechboard.challenges.changes import NeedsConsent
from speechboard.challenges.models import TrackTask
from speechboard.cli.main import main
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.uploads.submitting import submit
from tests.site.admin_form import AdminForm
from tests.site.cast import ask, board_rows, change, drain, edit, export, file, make_phase, member, scored, zipped
from tests.site.rating_cast import rows_of

IDS = [f"u{number:02}" for number in range(24)]
CATEGORIES = [{"title": "Words", "metrics": ["wer"]}, {"title": "Letters", "metrics": ["cer"], "weight": 2.0}]
RULE = {"categories": CATEGORIES}
RIGHT, MANY_SLIPS, ONE_BLUNDER, POOR = "alpha beta gamma delta", "alphx betx gamma delta", "zzzzz beta gamma delta", "z"


def text(public, private=None, name="text.txt"):
    """The first half of the items is public."""
    return file(
        "".join(f"{item} {public if place < 12 else private or public}\n" for place, item in enumerate(IDS)), name
    )


def reference():
    attributes = "id,part\n" + "".join(f"{item},{'ab'[place // 12]}\n" for place, item in enumerate(IDS))
    return zipped({"text": text(RIGHT).read(), "attributes.csv": attributes})


@pytest.fixture
def phase(challenge):
    phase = make_phase(challenge, "asr", reference())
    change(phase.task, ranking=RULE)
    return phase


def ranks(client, phase):
    return [(row["team"], row["rank"], row["metrics"]["mean_rank"]) for row in board_rows(client, phase)]


def test_the_board_its_files_the_api_and_compare_agree(client, phase, owner, rival, organizer, visit, tmp_path, capsys):
    sent = {owner: text(ONE_BLUNDER), rival: text(MANY_SLIPS), member("third", phase.challenge): text(POOR, RIGHT)}
    for user, each in sent.items():
        (tmp_path / f"{user.name}.txt").write_bytes(each.read())
        scored(user, phase, each.open())
    api = client.get(f"/api/v1/phases/{phase.pk}/leaderboard").json()
    expected = [
        ("rival", 1, pytest.approx(4 / 3)),
        ("owner", 2, pytest.approx(5 / 3)),
        ("third", 3, pytest.approx(8 / 3)),
    ]

    def brief(rows, name):
        return [
            (row[name].removeprefix("Team "), int(row["rank"]), float(row.get("metrics", row)["mean_rank"]))
            for row in rows
        ]

    (tmp_path / "rule.json").write_text(json.dumps(RULE))
    (tmp_path / "reference.zip").write_bytes(reference().read())
    flags = f"--reference={tmp_path}/reference.zip", f"--ranking={tmp_path}/rule.json", "--json"
    assert main(["compare", "asr", *flags, *(str(tmp_path / f"{user.name}.txt") for user in sent)]) == 0
    compared, url = json.loads(capsys.readouterr().out), f"/phases/{phase.pk}/"
    as_json, as_csv = (
        json.loads(client.get(f"{url}leaderboard.json").getvalue()),
        rows_of(client.get(f"{url}leaderboard.csv").getvalue()),
    )
    of_organizer = sorted(export(visit(organizer), phase.challenge, "scores.csv"), key=lambda row: row["rank"])
    for rows, name in (
        (api["items"], "team"),
        (compared["systems"], "name"),
        (as_json["rows"], "team"),
        (as_csv, "team"),
        (of_organizer, "team"),
    ):
        assert brief(rows, name) == expected
    assert (
        [row["rank_range"] for row in api["items"]] == [row["rank_range"] for row in compared["systems"]] != [None] * 3
    )
    assert api["ranking"] == compared["ranking"] == as_json["ranking"]
    listed = client.get("/api/v1/phases").json()["items"][0]
    assert (api["ranking_metric"], listed["ranking_metric"], listed["main_metric"]) == ("mean_rank", "mean_rank", "wer")
    for address in (url, f"{url}leaderboard.md", f"{url}leaderboard.tex"):
        page = " ".join(client.get(address).getvalue().decode().split())
        assert "with weight 2" in page and ("Letters rank" in page or address.endswith("tex"))
    for address in (
        f"{url}charts/ranking.svg",
        f"{url}charts/heat.svg",
        f"{url}compare/",
        "/challenges/cup/results/",
        "/",
    ):
        assert client.get(address, follow=True).status_code == 200


def test_a_slice_and_a_filter_are_ranked_anew_and_leave_the_board_alone(client, phase, owner, rival):
    ask(phase.challenge, "data", "submission", "choice", ["open", "closed"], is_public=True)
    scored(owner, phase, text(POOR, RIGHT), declarations={"data": "open"})
    scored(rival, phase, text(MANY_SLIPS), declarations={"data": "closed"})
    whole = ranks(client, phase)

    def shown(query):
        rows = json.loads(client.get(f"/phases/{phase.pk}/leaderboard.json?{query}").getvalue())["rows"]
        return [(row["team"], row["metrics"]["mean_rank"]) for row in rows]

    assert shown("slice=part: b") == [("Team owner", 1), ("Team rival", 2)]
    assert shown("where.data=open") == [("Team owner", 1)]
    assert shown("") == [(team, value) for team, _, value in whole] and whole[0][0] == "Team rival"


def test_no_hidden_score_decides_before_the_reveal_and_the_latest_counts(client, challenge, owner, rival, organizer):
    phase = make_phase(challenge, "asr", text(RIGHT), feedback="scores", setup={"private_groups": IDS[12:]})
    change(phase.task, ranking=RULE | {"thresholds": [{"metric": "wer", "at_most": 0.9}]})
    scored(owner, phase, text(RIGHT))
    scored(owner, phase, text(MANY_SLIPS, POOR))
    scored(rival, phase, text(ONE_BLUNDER))
    assert ranks(client, phase) == [("Team owner", 1, pytest.approx(4 / 3)), ("Team rival", 2, pytest.approx(5 / 3))]
    assert "or else its latest" in client.get(phase.get_absolute_url()).text
    reveal_now(organizer, phase)
    assert ranks(client, phase) == [("Team rival", 1, 1), ("Team owner", None, None)]
    assert board_rows(client, phase)[1]["role"] == "unqualified"
    assert all(
        "isses a threshold" in client.get(url).text for url in (phase.get_absolute_url(), "/challenges/cup/results/")
    )


def test_after_the_reveal_no_baseline_or_late_upload_moves_a_rank(client, phase, owner, rival, organizer):
    change(phase.task, ranking=RULE | {"baselines": True})
    change(phase, takes_late=True)
    scored(owner, phase, text(ONE_BLUNDER))
    scored(rival, phase, text(MANY_SLIPS))
    submit(organizer, phase, text(RIGHT), "Ours")
    reveal_now(organizer, phase)
    phase.refresh_from_db()
    assert phase.results_wait
    drain()
    final = ranks(client, phase)
    assert final == [
        ("Organizers", None, 1),
        ("Team rival", 1, pytest.approx(7 / 3)),
        ("Team owner", 2, pytest.approx(8 / 3)),
    ]
    phase.refresh_from_db()
    scored(organizer, phase, text(POOR), system_name="Ours")
    scored(owner, phase, text(RIGHT))
    assert ranks(client, phase) == [*final, ("Organizers", None, None)]


def test_teams_read_the_whole_rule_while_scores_are_hidden(client, challenge, owner):
    phase = make_phase(challenge, "asr", text(RIGHT), feedback="none")
    change(phase.task, ranking=RULE | {"thresholds": [{"metric": "wer", "at_most": 0.05}]})
    scored(owner, phase, text(POOR))
    page = client.get(phase.get_absolute_url()).text
    assert "Letters (CER), with weight 2" in page and "WER ≤ 5%" in page and "isses a threshold" not in page
    assert [(row["role"], row["metrics"]) for row in board_rows(client, phase)] == [("counted", None)]


def test_a_categorys_title_stays_text(client, phase, owner):
    title = "=<i>{x}%s_&|\\input"
    change(phase.task, ranking={"categories": [CATEGORIES[0] | {"title": title}, CATEGORIES[1]]})
    scored(owner, phase, text(POOR))
    page, tex, table = (
        client.get(f"/phases/{phase.pk}/{end}").getvalue() for end in ("", "leaderboard.tex", "leaderboard.csv")
    )
    assert b"<i>" not in page and b"&lt;i&gt;{x}" in page and b"\\input" not in tex
    assert title in rows_of(table)[0]["rule"]


def category(number, title, *metrics, weight=""):
    row = f"ranking-category-{number}"
    return {f"{row}-title": title, f"{row}-weight": weight, f"{row}-metrics": list(metrics)}


def test_the_admin_edits_a_rule_and_keeps_what_was_typed(phase, organizer):
    task, tab = phase.task, AdminForm(organizer, phase.task)
    edit(task, title="Another title")
    assert task.ranking == RULE and "ranking" not in task.challenge.audit_entries.first().action
    assert "needs a title and at least one metric" in tab.save(**category(2, "Both")).text
    limit = {"ranking-threshold-0-metric": "wer", "ranking-threshold-0-at_most": "30"}
    assert "write 0.3 for 30%" in tab.save(**{"ranking-category-2-metrics": ["wer", "cer"]}, **limit).text
    assert tab.save(**{"ranking-threshold-0-at_most": "0.3", "ranking-ties": "mean"}).status_code == 302
    task.refresh_from_db()
    assert (task.title, task.ranking) == (
        "Another title",
        {
            "categories": [*CATEGORIES, {"title": "Both", "metrics": ["cer", "wer"]}],
            "ties": "mean",
            "thresholds": [{"metric": "wer", "at_most": 0.3}],
        },
    )


def test_a_stale_tab_undoes_no_rule_and_a_rule_can_be_cleared(phase, organizer):
    task, untouched, edited = phase.task, AdminForm(organizer, phase.task), AdminForm(organizer, phase.task)
    edit(task, **{"ranking-ties": "1223"})
    assert untouched.save(title="Other").status_code == 302
    assert "changed after you opened the page" in edited.save(**{"ranking-tie_break": "wer"}).text
    task.refresh_from_db()
    assert task.ranking == RULE | {"ties": "1223"}
    edit(task, **category(0, ""), **category(1, ""), **{"ranking-ties": "1224"})
    assert task.ranking == {}


def test_a_change_after_the_reveal_needs_a_yes_to_that_very_change(phase, organizer):
    reveal_now(organizer, phase)
    tab = AdminForm(organizer, phase.task)
    page = tab.save(**{"ranking-category-1-weight": "3"})
    assert "this can change who wins" in page.text
    assert tab.save(consent=page.context["consent"], **{"ranking-category-1-weight": "4"}).status_code == 200
    assert TrackTask.objects.get().ranking == RULE


def test_scales_are_edited_beside_the_rule(challenge, organizer):
    task = make_phase(challenge, "translation", file("id,text\n1,rain\n", "reference.csv")).task
    tab = AdminForm(organizer, task)
    assert "is taken" in tab.save(**{"scales-0-title": "Ours", "scales-0-key": "bleu", "scales-0-lowest": "0"}).text
    assert tab.save(**{"scales-0-key": "da"}).status_code == 302
    edit(task, ranking_metric="da")
    assert (task.scales, task.ranking_key, task.rule.ranking_keys) == (
        [{"key": "da", "title": "Ours", "lowest": 0}],
        "chrf",
        ["da"],
    )
    cleared = AdminForm(organizer, task).save(
        **dict.fromkeys(["scales-0-title", "scales-0-key", "scales-0-lowest"], "")
    )
    assert "cannot rank by" in cleared.text


def bundle_of(phase, tmp_path, change_task=dict, **top):
    phase.challenge.refresh_from_db()
    export_bundle(phase.challenge, content := io.BytesIO())
    zipfile.ZipFile(content).extractall(tmp_path)
    manifest = yaml.safe_load((tmp_path / "challenge.yaml").read_text()) | top
    manifest["tracks"][0]["tasks"][0] |= change_task()
    (tmp_path / "challenge.yaml").write_text(yaml.safe_dump(manifest))
    return tmp_path


def test_a_bundle_carries_the_rule_and_asks_after_the_reveal(phase, organizer, tmp_path):
    copy = import_bundle(bundle_of(phase, tmp_path, slug="copy", draft=True))
    assert copy.tracks.get().tasks.get().ranking == RULE
    with pytest.raises(BundleError, match=r"tasks\[0\]\.ranking.*No metric \"bleu\""):
        import_bundle(bundle_of(phase, tmp_path, lambda: {"ranking": {"tie_break": "bleu"}}))
    change(phase, reveal_at=timezone.now() - timedelta(days=1))
    import_bundle(bundle_of(phase, tmp_path))
    with pytest.raises(NeedsConsent, match="who wins"):
        import_bundle(bundle_of(phase, tmp_path, lambda: {"ranking": None}))


def test_a_bundle_may_rank_by_a_metric_that_its_options_bring(challenge, tmp_path):
    task = challenge.tracks.create(slug="t", title="T").tasks.create(slug="t", title="T", kind="s2st")
    phase = task.phases.create(slug="dev", title="Dev")
    (tmp_path / "rows.jsonl").write_text('{"id": "u", "translation": {"en": "rain"}}')
    entry = {"slug": "dev", "title": "Dev", "reference": "rows.jsonl", "options": {"slc_thresholds": [0.1]}}
    changes = {"ranking_metric": "slc_0.1", "ranking": {"tie_break": "slc_0.1"}, "phases": [entry]}
    copy = import_bundle(bundle_of(phase, tmp_path, lambda: changes, slug="copy", draft=True))
    assert copy.tracks.get().tasks.get().rule.tie_break == "slc_0.1"
