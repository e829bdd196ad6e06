"""A program on a site: its approval, its boards, its faults and its corrections."""

import re
import subprocess
import zipfile

import pytest

from speechboard.challenges.approvals import awaiting_approval
from speechboard.challenges.bundles.exporting import export_bundle
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.bundles.reading import BundleError
from speechboard.challenges.models import Approval, Challenge, Phase
from speechboard.challenges.setups import add_setup, replace_reference
from speechboard.core.storage import read_bytes, sha256_of
from speechboard.operations import doctor
from speechboard.results.boards.overall import overall_problem
from speechboard.submissions.contest.reveal import awaited_uploads
from speechboard.submissions.deleting import delete_challenge
from speechboard.submissions.evaluations import rescoring
from speechboard.submissions.evaluations.retrying import retry
from speechboard.teams.models import Mail
from speechboard_scoring.tasks.program import ProgramTask
from tests.scoring.programs import ACCURACY, ANSWERED, LABELS, TOTAL_ACCURACY, labels, needs_bubblewrap, program
from tests.site.admin_form import AdminForm
from tests.site.cast import (
    board_rows,
    change,
    drain,
    edit,
    file,
    make_phase,
    person,
    scored,
    stored_files,
    zipped,
)
from tests.site.program_cast import TALKATIVE, approved, fault, packed, program_phase, sent

pytestmark = needs_bubblewrap


def test_from_the_form_through_an_approval_to_a_board(challenge, organizer, owner, visit, monkeypatch, settings):
    settings.SENDS_MAIL = True
    administrator = person("root", is_superuser=True)
    task = challenge.tracks.create(slug="one", title="One").tasks.create(slug="own", title="Own", kind="program")
    phase = task.phases.create(slug="dev", title="Dev", feedback="full")
    started = []
    real = subprocess.Popen.__init__
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *all, **named: started.append(all) or real(*all, **named))

    lacking = AdminForm(organizer, phase).save(reference=file(labels(), "key.txt")).context["adminform"].form.errors
    assert set(lacking) == {"program", "example"}
    edit(phase, reference=file(labels(), "key.txt"), program=packed(program()), example=sent(12))
    drain()
    page, decide = f"/admin/challenges/phase/{phase.pk}/change/", f"/admin/challenges/phase/{phase.pk}/setups/1/decide"
    assert phase.setups.get().awaits_approval
    assert [each.recipient for each in Mail.objects.all()] == [administrator.email]
    assert f">{phase}</a> waits for your approval" in visit(administrator).get("/admin/").text
    assert ['name="approve"' in visit(each).get(page).text for each in (organizer, administrator)] == [False, True]
    visit(organizer).post(decide, {"approve": ""})
    drain()
    assert phase.setups.get().awaits_approval
    for _ in range(2):
        visit(administrator).post(decide, {"approve": ""})
    assert started == []  # Neither the pages nor the check ran anything.
    drain()
    assert (
        challenge.audit_entries.filter(action__startswith="Approved the program", actor=str(administrator)).count() == 1
    )
    assert "<strong>50.00%</strong>" in visit(organizer).get(page).text

    started.clear()
    visit(owner).post(f"/api/v1/phases/{phase.pk}/submissions", {"file": sent(6)})
    assert started == []
    drain()
    assert started
    (row,) = board_rows(visit(), phase)
    assert row["metrics"] == {"accuracy": 0.75, "answered": 24}


def test_another_program_needs_its_own_approval_and_another_reference_does_not(challenge, owner):
    phase = program_phase(challenge)
    replace_reference(phase, file(labels(1), "key.txt"))
    drain()
    phase.refresh_from_db()
    assert phase.active_setup.version == 2
    add_setup(phase, None, {}, program=packed(program("# Another.")))
    drain()
    assert phase.setups.first().awaits_approval
    assert scored(owner, phase, sent()).evaluation.setup.version == 2


def test_rows_give_intervals_ranges_slices_a_private_subset_and_a_report(challenge, organizer, owner, rival, visit):
    phase = program_phase(challenge, program(slices=["label"]), {"private_share": 0.5}, feedback="scores")
    assert phase.active_setup.group_counts == {"all": 12, "public": 6, "private": 6}
    own = scored(owner, phase, sent(6))
    by_subset = own.evaluation.metrics
    assert by_subset["public"]["accuracy"] + by_subset["private"]["accuracy"] == pytest.approx(1.5)
    # A total is of the private items too.
    assert visit(owner).get(f"/api/v1/submissions/{own.pk}").json()["metrics"] == by_subset["public"] | {
        "answered": None
    }

    phase = program_phase(challenge, program(slices=["label"]), slug="open", key=labels().replace("zebra", "yak"))
    own, _ = scored(owner, phase, sent(2)), scored(rival, phase, sent(23))
    first, second = board_rows(visit(), phase)
    assert first["interval"][0] < 7 / 24 < first["interval"][1]
    assert (first["rank_range"], second["rank_range"]) == ([1, 1], [2, 2])
    assert own.evaluation.slices["all"]["label: okapi"]["accuracy"] == 7 / 8
    report = visit(owner).get(f"/submissions/{own.pk}/report/")
    assert [item.cells["right"] for item in report.context["items"]] == [0] * 17 + [1] * 7
    assert "total:" not in report.text


def test_totals_alone_have_no_interval_no_report_and_no_private_subset(challenge, owner, rival, visit):
    files = program(metrics=[TOTAL_ACCURACY])
    phase = program_phase(challenge, files)
    own, other = scored(owner, phase, sent(6)), scored(rival, phase, sent(7))
    first, _ = board_rows(visit(), phase)
    assert (first["metrics"], first["interval"], first["rank_range"]) == ({"accuracy": 0.75}, None, None)
    for url in (
        phase.get_absolute_url(),
        own.get_absolute_url(),
        f"/phases/{phase.pk}/compare/?first={own.pk}&second={other.pk}",
    ):
        text = visit(owner).get(url).text
        assert "gives only its total" in text and "too few" not in text.lower()
    assert "gives totals only" in visit(owner).get(f"/submissions/{own.pk}/report/").text
    assert "cannot have a private subset" in fault(
        program_phase(challenge, files, {"private_share": 0.5}, slug="split")
    )


@pytest.mark.parametrize(
    ("files", "setup", "words"),
    [
        (program(metrics=[]), {}, "needs a metric to rank by"),
        (program(), {"example": None}, "needs an example submission"),
        (
            program(),
            {"example": file("junk", "answers.txt")},
            "does not score its example submission. The program ended",
        ),
        (program('scores["accuracy"] = 0.9'), {}, "but its rows in items.jsonl give 0.5"),
        (program('del scores["answered"]'), {}, 'wrote no "answered"'),
        (program(slices=["dialect"]), {}, 'no row with "dialect"'),
        (program(metrics=[ANSWERED, ACCURACY]), {"private_share": 0.5}, "or rank by one of: accuracy"),
        ({"a.py": "", "b.py": ""}, {}, "has no metadata.yaml"),
    ],
)
def test_a_setup_that_cannot_score_says_why(challenge, files, setup, words):
    phase = program_phase(challenge, files, setup)
    assert words in fault(phase) and phase.active_setup is None


def test_a_script_alone_takes_its_metrics_from_the_form(challenge, organizer, owner):
    script = file(program()["score.py"], "score.py")
    Approval.objects.create(sha256=sha256_of(script))
    phase = program_phase(challenge, setup={"program": script})
    edit(phase, option_metrics="- {key: answered, better: lower}\n- {key: accuracy, better: higher}")
    drain()
    phase.refresh_from_db()
    assert [metric.key for metric in phase.metrics] == ["answered", "accuracy"]
    assert AdminForm(organizer, phase).save().status_code == 302
    assert phase.setups.count() == 2


def test_bad_output_fails_holds_the_results_and_is_scored_once_the_program_is_mended(
    challenge, organizer, owner, visit
):
    phase = program_phase(challenge, program(TALKATIVE), feedback="none")
    upload = scored(owner, phase, sent(more="nan x\n"))
    assert (upload.evaluation.metrics, list(awaited_uploads(phase))) == ({}, [upload])
    assert (
        "which is not a finite number"
        in visit(organizer).get(f"/admin/challenges/challenge/{challenge.pk}/dashboard/").text
    )
    add_setup(phase, None, {}, program=approved(program()))
    drain()
    retry(organizer, upload.evaluation)
    drain()
    upload.refresh_from_db()
    evaluation = upload.evaluation
    assert (evaluation.metrics["all"]["answered"], evaluation.was_refused, evaluation.program_findings) == (
        25,
        False,
        [],
    )


def test_a_crash_is_not_the_files_fault_if_the_example_crashes_too(challenge, owner, settings):
    phase = program_phase(challenge)
    (settings.MEDIA_ROOT / phase.active_setup.reference_key).write_text("spoilt on the disk")
    evaluation = scored(owner, phase, sent()).evaluation
    assert (evaluation.status, evaluation.was_refused) == ("queued", False)
    assert "even on its own example" in evaluation.reason and "ValueError" in evaluation.log


@pytest.mark.forks
def test_without_a_sandbox_uploads_wait_setups_say_so_and_doctor_finds_a_fault(challenge, owner, monkeypatch, tmp_path):
    phase = program_phase(challenge)
    assert [verdict for verdict, _ in doctor._sandbox()] == ["ok"]
    monkeypatch.setenv("PATH", str(tmp_path))
    evaluation = scored(owner, phase, sent()).evaluation
    assert evaluation.status == "queued" and "no sandbox" in evaluation.reason
    assert "apt install bubblewrap" in fault(program_phase(challenge, slug="other"))
    ((verdict, words),) = doctor._sandbox()
    assert verdict == "FAULT" and "apt install bubblewrap" in words


def test_a_corrected_program_is_previewed_by_its_own_ranking_and_then_switched_to(
    challenge, organizer, owner, rival, visit
):
    phase = program_phase(challenge)
    scored(owner, phase, sent(2))
    scored(rival, phase, sent(6, "extra x\n"))
    before = phase.active_setup.signature
    corrected = add_setup(phase, None, {}, program=approved(program(metrics=[ANSWERED])))
    drain()
    assert [row["team"] for row in board_rows(visit(), phase)] == ["Team owner", "Team rival"]
    preview = visit(organizer).get(f"/admin/challenges/phase/{phase.pk}/setups/2/")
    assert [(move.team, move.places_gained) for move in preview.context["moves"]] == [
        ("Team rival", 1),
        ("Team owner", -1),
    ]
    corrected.refresh_from_db()
    rescoring.switch(organizer, corrected)
    board = visit().get(f"/api/v1/phases/{phase.pk}/leaderboard").json()
    assert (board["ranking_metric"], board["items"][0]["team"]) == ("answered", "Team rival")
    assert corrected.signature != before and corrected.is_current


def test_a_correction_keeps_the_private_subset_and_the_versions(challenge, owner):
    phase = program_phase(challenge, setup={"private_share": 0.5}, feedback="scores")
    first = phase.active_setup
    facts = first.program_facts
    scored(owner, phase, sent())
    renamed = program('for item in items: item["hit"] = item.pop("right")', [ACCURACY | {"mean": "hit"}])
    second = add_setup(phase, None, {}, 0.5, program=approved(renamed))
    drain()
    second.refresh_from_db()
    assert (second.private_groups, second.findings) == (first.private_groups, [])

    # No such environment can be made, so a setup that is rejected for it has taken it over.
    change(second, program_facts=facts | {"environment": {"python": "3.0", "packages": []}})
    replace_reference(phase, file(labels(1), "key.txt"))
    drain()
    assert "cannot be installed" in fault(phase)


def test_an_export_holds_the_program_and_gives_the_same_setup_elsewhere(challenge, organizer, tmp_path, visit):
    phase = program_phase(
        challenge, setup={"private_share": 0.5, "options": {"metrics": [ACCURACY]}}, feedback="scores"
    )
    before, path, changes = phase.active_setup, tmp_path / "cup.zip", []
    with path.open("wb") as target:
        export_bundle(Challenge.objects.get(), target)
    import_bundle(path, organizer, tell=changes.extend)
    assert (changes, phase.setups.count()) == ([], 1)
    assert "versions/one/program/dev.txt" in zipfile.ZipFile(path).namelist()

    download = visit(organizer).get(f"/admin/challenges/phase/{phase.pk}/setups/1/program")
    assert download.getvalue() == read_bytes(before.program_key)
    assert challenge.audit_entries.first().action.startswith("Downloaded the program of")
    assert (
        visit(person("other", is_staff=True)).get(f"/admin/challenges/phase/{phase.pk}/setups/1/program").status_code
        == 404
    )

    change(challenge, slug="old")
    import_bundle(path, organizer)
    drain()
    after = Phase.objects.get(task__track__challenge__slug="cup").active_setup
    assert (after.signature, after.private_groups) == (before.signature, before.private_groups)


def test_a_bundle_may_name_a_program_only_for_its_kind_and_must_there(challenge, tmp_path):
    (tmp_path / "key.txt").write_text("id,answer\nq1,A\n")
    for kind, more, words in [
        ("slu", ", program: key.txt", "of the kind program"),
        ("program", "", "name its scoring program"),
    ]:
        phases = f"[{{slug: a, title: A, reference: key.txt{more}}}]"
        tracks = f"[{{slug: a, title: A, tasks: [{{slug: a, title: A, kind: {kind}, phases: {phases}}}]}}]"
        (tmp_path / "challenge.yaml").write_text(f"slug: new\ntitle: New\ntracks: {tracks}")
        with pytest.raises(BundleError, match=words):
            import_bundle(tmp_path)
    assert Challenge.objects.count() == 1


def test_a_second_click_adds_no_setup_and_deleting_leaves_no_file(
    challenge, organizer, owner, django_capture_on_commit_callbacks
):
    before = stored_files()
    phase = program_phase(challenge, program(TALKATIVE))
    with django_capture_on_commit_callbacks(execute=True):
        assert len({add_setup(phase, None, {}, program=packed(program("# New."))).pk for _ in range(2)}) == 1
    scored(owner, phase, sent())
    delete_challenge(organizer, challenge, challenge.title)
    assert stored_files() == before


def test_a_label_stays_text_on_pages_and_in_exports(challenge, owner, rival, visit):
    label, key = r"=<b>{a}_$x\input", "-eval a/b (%)"
    phase = program_phase(
        challenge, program(f'scores[{key!r}] = scores["accuracy"]', [ACCURACY | {"key": key, "label": label}])
    )
    scored(owner, phase, sent(2))
    scored(rival, phase, sent(9))
    page = visit().get(phase.get_absolute_url(), {"sort": key})
    assert "=&lt;b&gt;{a}" in page.text and "<b>{a}" not in page.text
    assert board_rows(visit(), phase)[0]["metrics"] == {key: 22 / 24}
    files = {each: visit().get(each) for each in set(re.findall(r'href="(/phases/\d+/[^"]*\.\w+)[?"]', page.text))}
    assert len(files) > 4 and {each.status_code for each in files.values()} == {200}
    texts = {url.rpartition(".")[2]: each.getvalue().decode(errors="replace") for url, each in files.items()}
    assert (
        r"\input" not in texts["tex"] and f",{key}," not in texts["csv"] and "<b>" not in texts["md"].replace(r"\<", "")
    )


def test_a_program_that_was_passed_over_no_longer_waits_for_approval(challenge):
    phase = program_phase(challenge, setup={"program": packed(program("# Never approved."))})
    assert list(awaiting_approval()) == [phase.setups.get()]
    add_setup(phase, None, {}, program=approved(program()))
    drain()
    assert list(phase.setups.values_list("status", flat=True)) == ["checked", "cancelled"]


def test_an_overall_mean_needs_one_direction_as_well_as_one_key(challenge):
    change(challenge, overall="weighted_mean")
    phases = [
        program_phase(challenge, program(metrics=[ANSWERED | {"better": better}]), slug=better, overall_weight=1)
        for better in ("higher", "lower")
    ]
    assert "cannot average different metrics" in overall_problem(challenge, phases)


def test_an_attribute_may_have_the_name_of_a_field(challenge, owner, visit):
    table = "id,right\n" + "".join(f"{item},side {item[-1]}\n" for item in LABELS)
    reference = zipped({"key.txt": labels(), "attributes.csv": table})
    phase = make_phase(
        challenge, ProgramTask.name, reference, setup={"program": approved(program()), "example": sent()}
    )
    assert "side 1" in visit(owner).get(f"/submissions/{scored(owner, phase, sent(3)).pk}/report/").text


def test_a_program_for_the_gpu_queue_is_tried_and_run_by_a_model_worker(challenge, owner):
    phase = program_phase(challenge, program('scores["answered"] = os.path.exists("/sys/devices")', queue="gpu"))
    evaluation = scored(owner, phase, sent()).evaluation
    assert (phase.active_setup.queue, evaluation.queue) == ("gpu", "gpu")
    assert evaluation.metrics["all"] == {"accuracy": 1, "answered": 1}
