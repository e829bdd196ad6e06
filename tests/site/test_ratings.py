"""A listening test, from the pack to the board. All ratings here are synthetic."""

import io
import zipfile
from datetime import timedelta

import numpy as np
import pytest
import soundfile
from django.utils import timezone
from scipy.stats import pearsonr, spearmanr

from speechboard.challenges.models import Challenge
from speechboard.core.errors import Refused
from speechboard.results.visibility import access
from speechboard.submissions.contest.reveal import publish_without_waiting, reveal_now
from speechboard.submissions.contest.voiding import void_submission
from speechboard.submissions.deleting import delete_challenge
from speechboard.submissions.models import RatingImport, RatingPack
from speechboard.submissions.uploads.submitting import submit
from tests.site.admin_form import AdminForm
from tests.site.cast import board_rows, change, drain, edit, export, file, make_phase, member, scored
from tests.site.rating_cast import ITEMS, Tab, clips, import_table, ratings_url, rows_of

MOS = {"key": "mos", "title": "MOS", "lowest": 1, "highest": 5}
OPINION = {"Team owner": 2, "Team rival": 4, "Team third": 3}  # Listeners prefer the noisier clips here.


class Study:
    """A closed phase of three teams, of which SI-SDR ranks the owner first. The third lacks six clips."""

    def __init__(self, challenge, organizer, visit):
        self.organizer, self.admin, self.public = organizer, visit(organizer), visit()
        self.phase = make_phase(
            challenge, "enhancement", clips(), feedback="scores", setup={"private_groups": ITEMS[12:]}
        )
        self.users = {name: member(name, challenge) for name in ("owner", "rival", "third")}
        self.spare = scored(self.users["owner"], self.phase, clips(2))
        sent = {"owner": clips(0.1), "rival": clips(0.4, gain=0.1), "third": clips(0.2, without=ITEMS[18:])}
        self.sent = {name: scored(self.users[name], self.phase, each) for name, each in sent.items()}
        self.url = ratings_url(self.phase)

    def close(self, **fields):
        edit(self.phase, closes_at=timezone.now() - timedelta(seconds=1), **fields)

    def pack(self, items=12, seed="seed", **fields):
        page = self.admin.post(self.url, {"action": "pack", "items": items, "seed": seed, **fields}, follow=True)
        number = page.text.partition("Pack ")[2].partition(" is ready")[0]
        self.key = rows_of(self.admin.get(f"{self.url}packs/{number}-key.csv").getvalue())
        return zipfile.ZipFile(io.BytesIO(self.admin.get(f"{self.url}packs/{number}.zip").getvalue()))

    def ratings(self, listeners=range(6)):
        for row in self.key:
            for who in listeners:
                yield row, f"ear{who}", OPINION[row["team"]] + (who % 3 - 1) / 2 + (int(row["item"][-2:]) % 2) / 4

    def table(self, header="clip,listener,mos", **options):
        return "\n".join([header, *(f"{row['clip']},{who},{value}" for row, who, value in self.ratings(**options))])

    def board(self, key="mos"):
        return [(row["team"], (row["metrics"] or {}).get(key)) for row in board_rows(self.public, self.phase)]

    def reveal(self):
        reveal_now(self.organizer, self.phase)
        self.phase.refresh_from_db()

    def log(self):
        return "\n".join(self.phase.challenge.audit_entries.values_list("action", flat=True))


@pytest.fixture
def study(challenge, organizer, visit):
    return Study(challenge, organizer, visit)


@pytest.fixture
def packed(study):
    change(study.phase.task, scales=[MOS], ranking_metric="mos")
    study.close()
    study.pack()
    return study


def test_a_pack_waits_for_the_deadline_and_for_the_queue(study):
    def refusal():
        return study.admin.post(study.url, {"action": "pack", "items": 3, "seed": "a"}).text

    assert "deadline and every extension have passed" in refusal()
    submit(study.users["rival"], study.phase, clips(0.3))
    change(study.phase, closes_at=timezone.now())
    assert "are not scored yet" in refusal() and not RatingPack.objects.exists()


def test_a_pack_has_a_seeded_sample_of_the_counted_clips_and_tells_nothing_else(study):
    study.close()
    pack = study.pack(items=5)
    listed, small = rows_of(pack.read("clips.csv")), study.key
    assert pack.namelist() == [*sorted(row["file"] for row in listed), "clips.csv"]
    assert len({each.date_time for each in pack.infolist()}) == 1
    assert not any(word in pack.read("clips.csv").decode() for word in ("Team", *ITEMS))
    assert len({row["item"] for row in small}) == 5 and {row["item"] for row in small} <= set(ITEMS[12:])
    assert {int(row["submission"]) for row in small} == {each.pk for each in study.sent.values()}
    levels = [soundfile.read(io.BytesIO(pack.read(row["file"])))[0].std() for row in listed]
    assert levels == pytest.approx([10 ** (-26 / 20)] * len(listed), rel=0.01)

    assert study.pack(items=5).namelist() == pack.namelist() and RatingPack.objects.count() == 1
    larger = study.pack(items=500, has_references="on")
    assert all(row in study.key for row in small) and len(study.key) == 12 + 12 + 6
    assert {row["reference"] for row in rows_of(larger.read("clips.csv"))} == {
        name for name in larger.namelist() if name.startswith("references/")
    }
    study.pack(items=5, seed="other")
    assert {row["item"] for row in study.key} != {row["item"] for row in small}
    assert "Downloaded pack" in study.log()


def test_ratings_are_previewed_and_then_rank_with_the_reveal(packed):
    before = packed.board()
    tab = Tab.of_upload(packed.organizer, packed.phase, packed.table())
    assert [(move.team, move.before.rank, move.after.rank) for move in tab.page.context["plan"].moves] == [
        ("Team rival", 2, 1),
        ("Team owner", 1, 2),
        ("Team third", 3, 3),
    ]
    assert not packed.phase.rating_imports.filter(state="applied").exists()
    tab.press("import")
    assert packed.board() == before and packed.public.get(f"/phases/{packed.phase.pk}/agreement/").status_code == 404

    packed.reveal()
    # Half of the third team's clips are missing, and those get the scale's lowest value.
    assert packed.board() == [
        ("Team rival", pytest.approx(4.125)),
        ("Team owner", pytest.approx(2.125)),
        ("Team third", pytest.approx((3.125 + 1) / 2)),
    ]
    first = board_rows(packed.public, packed.phase)[0]
    assert first["interval"] == first["rating_intervals"]["mos"] and first["interval"][0] < 4.125 < first["interval"][1]
    assert "resampling both 6 listeners and 12 groups" in packed.public.get(packed.phase.get_absolute_url()).text
    (line, *_) = rows_of(packed.public.get(f"/phases/{packed.phase.pk}/leaderboard.csv").getvalue())
    assert (line["team"], float(line["mos"]), float(line["mos: interval_low"])) == (
        "Team rival",
        first["metrics"]["mos"],
        first["interval"][0],
    )
    ranked = [row for row in export(packed.admin, packed.phase.challenge, "scores.csv") if row["rank"] == "1"]
    assert [(row["team"], float(row["mos"])) for row in ranked] == [("Team rival", first["metrics"]["mos"])]
    assert "ear0" not in str(list(RatingImport.objects.values())) + tab.page.text + packed.log()


def test_a_later_table_replaces_and_an_undo_brings_back(packed):
    packed.reveal()
    unrated = packed.board()
    first = import_table(packed.organizer, packed.phase, packed.table(listeners=[0]))
    after_first = packed.board()
    tab = Tab.of_upload(packed.organizer, packed.phase, packed.table(listeners=[0, 2]).replace(",ear0,1.5", ",ear0,5"))
    (scale,) = tab.page.context["plan"].scales
    assert (scale.added, scale.changed, scale.listeners) == (30, 6, 2) and "can change who wins" in tab.page.text
    tab.press("import")
    assert unrated != after_first != packed.board()
    assert "made, undone or discarded already" in tab.press("import").text

    undo = Tab.of_undo(packed.organizer, packed.phase.rating_imports.last())
    undo.press("undo")
    assert packed.board() == after_first and "already" in undo.press("undo").text
    assert (
        "would change no rating" in Tab.of_upload(packed.organizer, packed.phase, packed.table(listeners=[0])).page.text
    )
    Tab.of_undo(packed.organizer, first).press("undo")
    assert packed.board() == unrated
    assert (packed.log().count("Imported"), packed.log().count("Undid the import")) == (2, 2)


def test_a_stale_preview_changes_nothing_until_it_is_seen_again(packed):
    tab = Tab.of_upload(packed.organizer, packed.phase, packed.table())
    import_table(packed.organizer, packed.phase, packed.table(listeners=[9]))
    assert "no longer what the page showed" in tab.press("import").text
    assert packed.phase.rating_imports.filter(state="applied").count() == 1
    assert "The ratings are imported." in tab.press("import").text


def test_unknown_and_unrated_clips_are_reported(packed):
    lacking = packed.key.pop()["clip"]
    page = Tab.of_upload(packed.organizer, packed.phase, packed.table() + "\ngold_1.wav,ear0,5").page
    assert "1 clip is in no pack" in page.text and "gold_1.wav" in page.text
    assert page.context["plan"].scales[0].unrated == [lacking] and lacking in page.text


def test_tables_as_tools_write_them_give_the_same_ratings(packed):
    def read(table, name="ratings.csv"):
        return Tab.of_upload(packed.organizer, packed.phase, table, name).page.context["plan"].ratings

    rows = [(row["clip"], who, value) for row, who, value in packed.ratings(listeners=[0, 1])]
    expected = read(packed.table(listeners=[0, 1]))
    forms = [
        "Ratings\n\nWorkerId;Audio URL;Seconds;Remark;MOS\n"
        + "".join(
            f"{who.upper()};https://example.org/clips/{clip}.wav?x=1;9;fine;{str(value).replace('.', ',')}\n"
            for clip, who, value in rows
        ),
        "clip\tlistener\tscale\tscore\r\n"
        + "".join(f"{clip}\t{who}\tMOS\t{value}\r\n" for clip, who, value in rows[::-1] * 2),
        "".join(f'{{"file": "clips/{clip}.wav", "rater": "{who}", "score": {value}}}\n' for clip, who, value in rows),
        "WorkerId,AssignmentStatus,WorkTimeInSeconds,Input.audio_url,Answer.mos\n"
        + "".join(f"{who},Approved,9,{clip}.wav,{value}\nspam,Rejected,1,{clip}.wav,1\n" for clip, who, value in rows),
    ]
    assert [read(form.encode("utf-16")) for form in forms] == [expected] * 4 and len(expected["mos"]) == 60


FAULTY_TABLES = [
    ("clip,listener,mos\n{0},ann,good", "is not a number"),
    ("clip,listener,mos\n{0},ann,inf", "is not a number"),
    ("clip,listener,mos\n{0},ann,7", "outside the range of MOS"),
    ("clip,listener,mos\n{0},,3", "names no listener"),
    ("clip,who,mos\n{0},ann,3\n{0},bob,4", "Name that column listener"),
    ("clip,listener,mos\nother,ann,3", "No clip of this table"),
    ("clip,listener\n{0},ann", "has no ratings"),
    ("{0},ann,3\n{0},bob,4", "header"),
    ('[["{0}", "ann", 3]]', "header"),
    ("", "has no ratings"),
]


def test_a_faulty_table_is_explained_and_names_no_listener(packed):
    for table, message in FAULTY_TABLES:
        page = Tab.of_upload(packed.organizer, packed.phase, table.format(packed.key[0]["clip"])).page
        assert message in page.text and 'value="import">Import<' not in page.text, table
        assert not {"ann", "bob"} & set(page.text.replace("&quot;", " ").replace(",", " ").split()), table


def test_new_columns_become_scales_and_go_with_their_import(study):
    study.close()
    study.pack()
    study.reveal()
    table = "clip,PESQ,lag\n" + "".join(
        f"{row['clip']},{OPINION[row['team']] + place / 100},{place}\n" for place, row in enumerate(study.key)
    )
    tab = Tab.of_upload(study.organizer, study.phase, table)
    assert tab.page.context["plan"].changes_nothing  # The columns might be listeners, whose ids no board may show.
    tab.press("show", **{"use-0": "+lower", "use-1": "+higher", "title-1": "PESQ elsewhere"})
    assert "draws only the items" in tab.page.text
    tab.press("import")
    study.phase.task.refresh_from_db()
    assert study.phase.task.scales == [
        {"key": "lag", "title": "LAG", "better": "lower"},
        {"key": "pesq_2", "title": "PESQ elsewhere"},
    ]
    rows = board_rows(study.public, study.phase)
    assert [row["team"] for row in rows] == ["Team owner", "Team rival", "Team third"]
    assert rows[0]["metrics"]["pesq"] is None and rows[0]["rating_intervals"].keys() == {"lag", "pesq_2"}
    Tab.of_undo(study.organizer, study.phase.rating_imports.get()).press("undo")
    study.phase.task.refresh_from_db()
    assert study.phase.task.scales == []


def test_only_who_may_see_them_gets_the_rated_rows_or_a_clip(packed):
    import_table(packed.organizer, packed.phase, packed.table())
    evaluation = packed.sent["owner"].evaluation
    team, organizer = access(packed.users["owner"], packed.phase), access(packed.organizer, packed.phase)
    assert (len(team.rated_rows(evaluation)), len(organizer.rated_rows(evaluation))) == (0, 12)
    assert team.detail(evaluation, 12, "reference") is None and organizer.detail(evaluation, 12, "reference")


def test_the_means_of_clips_do_not_count_as_one_more_listener(packed):
    import_table(packed.organizer, packed.phase, packed.table())
    page = Tab.of_upload(packed.organizer, packed.phase, f"clip,mos\n{packed.key[0]['clip']},3").page
    assert "both with and without listeners" in page.text and page.context["plan"] is None


def test_the_ratings_of_a_pilot_do_not_pass_for_those_of_the_whole_test(study):
    change(study.phase.task, scales=[MOS])
    study.close()
    study.pack(items=3)
    pilot = len(study.key)
    import_table(study.organizer, study.phase, study.table())
    study.pack(items=12)
    assert [row[2:] for row in study.admin.get(study.url).context["progress"]] == [(pilot, 0), (pilot, 30 - pilot)]
    study.reveal()
    assert "gets an interval only with" in study.public.get(study.phase.get_absolute_url()).text


def test_results_can_wait_for_all_ratings(packed):
    assert "does not wait for them" in packed.phase.rule_warning
    edit(packed.phase, waits_for_ratings=True)
    packed.reveal()

    def is_revealed():
        return packed.public.get(f"/api/v1/phases/{packed.phase.pk}/leaderboard").json()["subset"] == "private"

    assert "Its results still wait" in packed.log() and "Revealed" not in packed.log()
    assert "wait for the ratings" in packed.public.get(packed.phase.get_absolute_url()).text
    assert "No ratings are imported yet" in packed.admin.post(packed.url, {"action": "complete"}).text
    assert AdminForm(packed.organizer, packed.phase).save(waits_for_ratings=False).context["questions"]
    with pytest.raises(Refused, match="wait for ratings"):
        publish_without_waiting(packed.organizer, packed.phase)
    import_table(packed.organizer, packed.phase, packed.table())
    assert not is_revealed()
    for _ in range(2):
        packed.admin.post(packed.url, {"action": "complete"})
    packed.phase.refresh_from_db()
    assert is_revealed() and packed.phase.is_final and packed.board()[0][0] == "Team rival"
    assert packed.log().count("are in.") == 1


def test_a_submission_that_comes_to_count_after_the_pack_holds_the_results(packed):
    edit(packed.phase, waits_for_ratings=True)
    import_table(packed.organizer, packed.phase, packed.table())
    assert packed.admin.post(packed.url, {"action": "complete"}).status_code == 302
    void_submission(packed.organizer, packed.sent["owner"], "It broke a rule.")
    packed.reveal()
    assert packed.phase.results_wait
    assert packed.admin.get(packed.url).context["unpacked"] == [packed.spare]
    assert (
        "Team owner"
        in packed.admin.post(packed.url, {"action": "complete"}).text.partition("Nobody has rated")[2][:200]
    )
    old = {row["clip"] for row in packed.key}
    packed.pack()
    assert len({row["clip"] for row in packed.key} - old) == 12
    import_table(packed.organizer, packed.phase, packed.table())
    assert "are public" in packed.admin.post(packed.url, {"action": "complete"}, follow=True).text


def test_ratings_outlast_a_correction(packed):
    import_table(packed.organizer, packed.phase, packed.table())
    packed.reveal()
    before = packed.board()
    edit(packed.phase, option_error_rate="pooled")
    drain()
    packed.admin.post(f"/admin/challenges/phase/{packed.phase.pk}/setups/2/", {"switch": ""})
    packed.phase.refresh_from_db()
    assert (packed.phase.active_setup.version, packed.board()) == (2, before)


def test_the_agreement_is_that_of_scipy_on_the_rated_clips(packed):
    import_table(packed.organizer, packed.phase, packed.table())
    packed.reveal()
    allowed, points = access(packed.organizer, packed.phase), {}
    tables = {each.pk: allowed.statistics(each.evaluation).set_index("item") for each in packed.sent.values()}
    for row, _, value in packed.ratings(listeners=[1]):
        points.setdefault(row["team"], []).append((value, tables[int(row["submission"])]["si_sdr"][row["item"]]))
    by_clip, by_system = (
        np.concatenate(list(points.values())).T,
        np.array([np.mean(each, axis=0) for each in points.values()]).T,
    )
    lines = rows_of(packed.public.get(f"/phases/{packed.phase.pk}/agreement.csv").getvalue())
    expected = [30, spearmanr(*by_clip)[0], pearsonr(*by_clip)[0], 3, spearmanr(*by_system)[0], pearsonr(*by_system)[0]]
    assert [line["metric"] for line in lines] == ["si_sdr", "sdr", "estoi"]
    assert [float(value) for value in list(lines[0].values())[2:]] == pytest.approx(expected)
    assert "-1.000" in packed.public.get(f"/phases/{packed.phase.pk}/agreement/").text


def test_translations_are_rated_as_texts(challenge, organizer, owner, visit):
    phase = make_phase(challenge, "translation", file("id,source,text\n1,雨,rain\n2,雪,snow\n", "reference.csv"))
    scored(owner, phase, file("id,text\n1,=water\n", "ours.csv"))
    reveal_now(organizer, phase)
    admin = visit(organizer)
    admin.post(ratings_url(phase), {"action": "pack", "items": 2, "seed": "a"})
    pack = zipfile.ZipFile(
        io.BytesIO(admin.get(f"{ratings_url(phase)}packs/{RatingPack.objects.get().pk}.zip").getvalue())
    )
    (row,) = rows_of(pack.read("clips.csv"))
    assert (list(row), row["text"]) == (["clip", "item", "text"], "'=water")
    change(phase.task, scales=[{"key": "da", "title": "DA", "lowest": 0}])
    import_table(organizer, phase, f"clip,annotator,score\n{row['clip']},a,80")
    assert board_rows(admin, phase)[0]["metrics"]["da"] == 80
    delete_challenge(organizer, challenge, challenge.title)
    assert not (Challenge.objects.exists() or RatingPack.objects.exists())


def test_a_task_that_cannot_be_rated_has_no_such_page(phase, organizer, visit):
    assert visit(organizer).get(ratings_url(phase)).status_code == 404
