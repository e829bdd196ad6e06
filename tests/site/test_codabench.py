"""The bundles here are synthetic, in the shape that Codabench and CodaLab document."""

from copy import deepcopy
from datetime import UTC, datetime

import pytest
import yaml

from speechboard.challenges.approvals import approve, unapproved
from speechboard.challenges.bundles.importing import import_bundle
from speechboard.challenges.bundles.reading import BundleError
from speechboard.challenges.changes import LeftOut
from speechboard.challenges.models import Challenge, Phase
from speechboard.cli.main import main
from speechboard.cli.server import import_bundle as command
from tests.scoring.programs import folder_of, labels, needs_bubblewrap, program
from tests.site.cast import board_rows, change, drain, file, member, scored, zipped

COMPETITION = {
    "version": 2,
    "title": "Animal calls",
    "description": "Name the animal.",
    "image": "logo.png",
    "terms": "pages/terms.md",
    "docker_image": "codalab/codalab-legacy:py39",
    "forum_enabled": False,
    "pages": [{"title": "Overview", "file": "pages/overview.html"}, {"title": "数据", "file": "pages/data.md"}],
    "tasks": [
        {"index": 0, "name": "Dev", "scoring_program": "scoring/", "reference_data": "dev.zip"},
        {"index": 1, "name": "Test", "scoring_program": "scoring/", "reference_data": "test"},
    ],
    "solutions": [{"index": 0, "tasks": [0], "path": "solution"}],
    "phases": [
        {"index": 1, "name": "Final", "start": "2-1-2030", "tasks": [1], "hide_output": True, "max_submissions": 3}
        | {"max_submissions_per_day": 0, "auto_migrate_to_this_phase": True, "public_data": "audio"},
        {"index": 0, "name": "Practice", "start": "2020-01-01 13:30:00", "end": "1-31-2030", "tasks": [0]},
    ],
    "leaderboards": [
        {
            "title": "Results",
            "key": "main",
            "primary_index": 1,
            "submission_rule": "Force_Best",
            "columns": [
                {"title": "Answered", "key": "answered", "index": 0, "sorting": "asc", "precision": 0},
                {"title": "Accuracy", "key": "accuracy", "index": 1},
                {"title": "Secret", "key": "secret", "index": 2, "hidden": True},
                {"title": "Sum", "key": "sum", "index": 3, "computation": "sum", "computation_indexes": "0,1"},
            ],
        }
    ],
}
FILES = {
    "pages/terms.md": "Be fair.",
    "pages/overview.html": "<head><title>No</title></head>\n\n    <h2>Calls</h2>\n\n    <p>Of <b>animals</b>.</p>",
    "pages/data.md": "![A wave](wave.png) ![Far](https://example.org/far.png)",
    "pages/wave.png": b"\x89PNG",
    "dev.zip": zipped({"key.txt": labels()}).read(),
    "test/key.txt": labels(5),
    "solution/answers.txt": labels(),
    "audio/list.txt": "s00-0",
} | {f"scoring/{name}": text for name, text in program(metrics=[]).items()}


def bundle(folder, edit=lambda competition: None, competition=COMPETITION):
    edit(competition := deepcopy(competition))
    return folder_of(folder, FILES | {"competition.yaml": yaml.safe_dump(competition)})


def imported(path, user=None):
    changes = []
    challenge = import_bundle(path, user, tell=changes.extend)
    return challenge, [str(each) for each in changes if isinstance(each, LeftOut)]


def test_its_pages_terms_phases_dates_quotas_and_columns_become_a_draft(tmp_path, organizer):
    challenge, left_out = imported(bundle(tmp_path), organizer)
    assert (challenge.slug, challenge.is_draft, challenge.registration) == ("animal-calls", True, "approval")
    assert (challenge.summary, challenge.current_terms.text.strip()) == ("Name the animal.", "Be fair.")
    overview, data = challenge.pages.all()
    assert (overview.body.strip(), data.title) == ("## Calls\n\nOf **animals**.", "数据")
    assert [image.name for image in challenge.images.all()] == ["wave.png"]
    rules = ("title", "opens_at", "closes_at", "daily_quota", "total_quota", "feedback", "counting")
    final_start = datetime(2030, 2, 1, tzinfo=UTC)
    assert list(Phase.objects.values_list(*rules)) == [
        (
            "Practice",
            datetime(2020, 1, 1, 13, 30, tzinfo=UTC),
            datetime(2030, 1, 31, tzinfo=UTC),
            5,
            100,
            "scores",
            "best",
        ),
        ("Final", final_start, None, None, 3, "none", "best"),
    ]
    assert list(challenge.data_files.values_list("name", "audience", "released_at")) == [
        ("audio.zip", "teams", final_start)
    ]
    columns = Phase.objects.first().base_setup.options["metrics"]
    assert [(each["key"], each["better"], each["decimals"]) for each in columns] == [
        ("accuracy", "higher", 2),
        ("answered", "lower", 0),
        ("sum", "higher", 2),
    ]
    wanted = [
        "docker_image",
        "stands for image.",
        "far.png",
        '"secret"',
        "2030-01-31 begins",
        "upload their files",
        '"Test": it has no',
    ]
    assert [words for words in wanted if not any(words in note for note in left_out)] == []
    assert not any("forum" in note for note in left_out)
    assert all(note in challenge.audit_entries.last().action for note in left_out)


@needs_bubblewrap
def test_once_approved_it_scores_and_its_solution_is_given_to_nobody(tmp_path, organizer, visit):
    challenge, _ = imported(bundle(tmp_path), organizer)
    drain()
    practice, final = Phase.objects.all()
    assert practice.base_setup.awaits_approval
    assert "needs an example" in final.base_setup.findings[0]["message"]
    approve(None, practice.base_setup)
    drain()
    change(challenge, is_draft=False, registration="open")
    challenge.terms.all().delete()
    practice.refresh_from_db()
    team = member("heron", challenge)
    scored(team, practice, zipped({"answers.txt": labels(6)}))
    assert board_rows(visit(), practice)[0]["metrics"] == {"accuracy": 0.75, "answered": 24, "sum": 24.75}
    assert visit(team).get(f"/phases/{practice.pk}/example").status_code == 404


def test_the_admin_shows_the_whole_list_and_a_second_import_overwrites_nothing(tmp_path, organizer, visit):
    content = zipped(FILES | {"competition.yaml": yaml.safe_dump(COMPETITION)}).read()
    url = "/admin/challenges/challenge/import/"
    page = visit(organizer).post(url, {"bundle": file(content, "bundle.zip")}, follow=True)
    assert "Not carried over" in page.text and "far.png" in page.text
    change(Challenge.objects.get(), summary="Ours.")
    assert "never updates one" in visit(organizer).post(url, {"bundle": file(content, "bundle.zip")}).text
    assert Challenge.objects.get().summary == "Ours."


@pytest.mark.parametrize("flags", [[], ["--approve-programs"]])
def test_the_command_prints_the_list_and_approves_only_if_told_to(tmp_path, capsys, monkeypatch, flags):
    monkeypatch.setattr(command, "start_django", lambda *given, **named: None)
    assert main(["import", str(bundle(tmp_path)), *flags]) == 0
    assert "Not carried over" in (printed := capsys.readouterr().out)
    assert ("an administrator approves" in printed) == bool(unapproved(Challenge.objects.get())) == (not flags)


def test_a_phase_with_two_tasks_gets_two_boards(tmp_path):
    def edit(competition):
        competition["phases"][0]["hide_output"] = False
        competition["phases"][1]["tasks"] = [0, 1]

    challenge, left_out = imported(bundle(tmp_path, edit))
    assert [phase.path for phase in Phase.objects.of([challenge])] == [
        "main/task-1/practice",
        "main/task-1/final",
        "main/task-2/practice",
    ]
    assert "Each task of a phase has its own board here, and teams upload to each." in left_out


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda c: c["tasks"][1].update(ingestion_program="scoring"), 'The phase "Final" takes code submissions'),
        (lambda c: c["tasks"].__setitem__(1, {"index": 1, "key": "a-uuid"}), r"tasks\[1\]: it has no scoring_program"),
        (
            lambda c: c["tasks"][0].update(reference_data="gone"),
            r'tasks\[0\].reference_data: the bundle holds no "gone"',
        ),
        (lambda c: c["phases"][0].update(tasks=[7]), "no task with the index 7"),
        (lambda c: c["phases"][0].update(start="March"), r"phases\[0\].start: write a date and a time"),
        (lambda c: c["phases"][0].update(end="2029-01-01"), 'Phase "Final": A phase must close after'),
        (lambda c: c["leaderboards"][0].update(primary_index=9), "no column with the index 9"),
        (lambda c: c.pop("leaderboards"), "leaderboards: this key is required"),
    ],
)
def test_what_cannot_be_carried_over_at_all_is_refused_by_name(tmp_path, edit, words):
    with pytest.raises(BundleError, match=words):
        import_bundle(bundle(tmp_path, edit))
    assert not Challenge.objects.exists()


def test_an_ingestion_program_does_no_harm_where_only_results_are_taken(tmp_path):
    def edit(competition):
        competition["tasks"][1]["ingestion_program"] = "scoring"
        competition["phases"][0]["accepts_only_result_submissions"] = True

    assert imported(bundle(tmp_path, edit))[0].is_draft


FILES_OF_A_PHASE = {"scoring_program": "scoring", "reference_data": "dev.zip"}
CODALAB = {
    "title": "Old calls",
    "has_registration": False,
    "end_date": None,
    "html": {"overview": "pages/overview.html", "terms": "pages/terms.md"},
    "phases": {
        2: {"phasenumber": 2, "label": "Test", "start_date": "2030-02-01", **FILES_OF_A_PHASE}
        | {"leaderboard_management_mode": "hide_results", "reference_data": "test"},
        1: {"phasenumber": 1, "label": "Dev", "start_date": "2030-01-01", "max_submissions": 7, **FILES_OF_A_PHASE},
    },
    "leaderboard": {
        "leaderboards": {"RESULTS": {"label": "Results", "rank": 1}},
        "columns": {
            "answered": {"label": "Answered", "rank": 2, "leaderboard": {"label": "Results"}},
            "accuracy": {"label": "Errors", "rank": 1, "sort": "asc", "numeric_format": 4},
        },
    },
}


def test_a_bundle_of_codalab_is_taken_too_unless_it_runs_code(tmp_path):
    with pytest.raises(BundleError, match='"Test" takes code submissions'):
        import_bundle(bundle(tmp_path, lambda old: old["phases"][2].update(is_scoring_only=False), CODALAB))
    challenge, _ = imported(bundle(tmp_path, competition=CODALAB))
    first, second = Phase.objects.all()
    assert (challenge.registration, challenge.pages.get().title, first.total_quota) == ("open", "Overview", 7)
    assert (first.closes_at, second.closes_at) == (second.opens_at, None)
    assert (first.feedback, second.feedback) == ("scores", "none")
    assert first.base_setup.options["metrics"][0] == {
        "key": "accuracy",
        "label": "Errors",
        "better": "lower",
        "decimals": 4,
    }
