from datetime import timedelta

import pytest
from django.utils import timezone

from speechboard.submissions.models import Attachment, Submission
from speechboard.submissions.uploads.declarations import declared_values, drop_attachments
from tests.site.cast import answers, ask, board_rows, change, drain, edit, export, file, member, scored, stored_files
from tests.site.test_resumable import CONTENT, create, patch


@pytest.fixture
def condition(challenge):
    return ask(challenge, "condition", "submission", "choice", ["constrained", "open"], required=True, is_public=True)


def post(client, phase, letters="ABCD", **fields):
    return client.post(f"/api/v1/phases/{phase.pk}/submissions", {"file": answers(letters)} | fields)


def test_api_lists_the_questions_and_takes_every_kind(challenge, phase, condition, owner, organizer, visit):
    for kind in ("text", "checkbox", "file"):
        ask(challenge, kind, "submission", kind)
    client = visit(owner)
    assert client.get("/api/v1/phases").json()["items"][0]["declarations"][0]["choices"] == ["constrained", "open"]
    given = {"condition": "Open", "text": " 7  B ", "checkbox": "true", "file": file("card", "card.md")}
    sent = post(client, phase, **{f"declare.{slug}": value for slug, value in given.items()}).json()
    assert sent["declarations"] == {"condition": "open", "text": "7 B", "checkbox": "yes", "file": "card.md"}
    assert client.get(f"/submissions/{sent['id']}/declared/file").getvalue() == b"card"
    assert export(visit(organizer), challenge, "scores.csv")[0]["declared: text"] == "7 B"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "(condition): choose one of: constrained, open"),
        ({"declare.condition": "free"}, "choose one of"),
        ({"declare.conditon": "open"}, "It asks for: condition"),
    ],
)
def test_wrong_declaration_is_refused_before_anything_is_kept(phase, condition, owner, visit, fields, message):
    for refusal in (post(visit(owner), phase, **fields), create(visit(owner), phase=phase.pk, **fields)):
        assert (refusal.status_code, message in refusal.json()["detail"]) == (400, True)
    assert not Submission.objects.exists()


def test_page_takes_declarations(phase, condition, owner, visit):
    visit(owner).post(f"/phases/{phase.pk}/submit/", {"file": answers("ABCD"), "declare.condition": "open"})
    assert declared_values(Submission.objects.get()) == {"condition": "open"}


def test_check_needs_none_until_it_is_submitted(phase, condition, owner, visit):
    url = f"/submissions/{scored(owner, phase, 'ABCD', check_only=True).pk}/score"
    visit(owner).post(url)
    assert Submission.objects.count() == 1
    visit(owner).post(url, {"declare.condition": "open"})
    assert declared_values(Submission.objects.get(check_only=False)) == {"condition": "open"}


def test_resumable_upload_keeps_its_file_and_outlasts_a_new_question(challenge, phase, owner, rival, visit):
    ask(challenge, "card", "submission", "file", required=True)
    client = visit(owner)
    attached = client.post(f"/api/v1/phases/{phase.pk}/attachments", {"file": file("card", "card.md")}).json()["id"]
    assert create(visit(rival), phase=phase.pk, **{"declare.card": attached}).status_code == 400
    url = create(client, phase=phase.pk, filename="a.csv", **{"declare.card": attached})["Location"]
    ask(challenge, "size", "submission", required=True)
    sent = patch(client, url, 0, CONTENT)["Speechboard-Submission"]
    Attachment.objects.update(sent_at=timezone.now() - timedelta(days=2))
    drop_attachments()
    stored_files()
    assert not Attachment.objects.exists()
    assert client.get(f"/submissions/{sent}/declared/card").getvalue() == b"card"


def test_public_one_is_a_column_and_a_filter(challenge, phase, condition, owner, rival, client):
    ask(challenge, "secret", "submission")
    for user, letters, value in ((owner, "ABCD", "open"), (rival, "ABAA", "constrained")):
        scored(user, phase, letters, declarations={"condition": value, "secret": f"hush-{value}"})
    assert [row["declarations"] for row in board_rows(client, phase)] == [
        {"condition": "open"},
        {"condition": "constrained"},
    ]
    page = client.get(phase.get_absolute_url(), {"where.condition": "constrained"})
    assert [(row.rank, row.team) for row in page.context["rows"]] == [(1, "Team rival")]
    assert "leaderboard.csv?where.condition=constrained" in page.text
    table = client.get(f"/phases/{phase.pk}/leaderboard.md", {"where.condition": "constrained"}).getvalue().decode()
    assert ("constrained" in table, "Team owner" in table) == (True, False)
    probed = client.get(phase.get_absolute_url(), {"where.secret": "hush-open"})
    assert len(probed.context["rows"]) == 2


def test_column_follows_the_organizer_and_anonymous_boards_show_no_text(challenge, phase, owner, client):
    size = ask(challenge, "size", "submission")
    scored(owner, phase, "ABCD", declarations={"size": "Owner's 7B"})
    assert board_rows(client, phase)[0]["declarations"] == {}
    edit(size, is_public="on")
    assert board_rows(client, phase)[0]["declarations"] == {"size": "Owner's 7B"}
    edit(challenge, anonymous="on")
    assert board_rows(client, phase)[0]["declarations"] == {}


def test_team_corrects_them_until_its_deadline_and_organizers_later(challenge, phase, condition, organizer, visit):
    user = member("lark", challenge)
    sent = scored(user, phase, "ABCD", declarations={"condition": "open"})

    def declare(who, value):
        visit(who).post(f"/submissions/{sent.pk}/declare", {"declare.condition": value})
        return board_rows(visit(), phase)[0]["declarations"]["condition"]

    assert declare(user, "constrained") == "constrained"
    change(phase, closes_at=timezone.now())
    assert (declare(user, "open"), declare(organizer, "open")) == ("constrained", "open")
    assert "condition from constrained to open" in challenge.audit_entries.first().action


def test_same_file_again_corrects_them_and_counts_once(phase, condition, owner, visit):
    post(visit(owner), phase, **{"declare.condition": "open"})
    drain()
    assert board_rows(visit(), phase)[0]["declarations"] == {"condition": "open"}
    post(visit(owner), phase, **{"declare.condition": "constrained"})
    assert (Submission.objects.count(), board_rows(visit(), phase)[0]["declarations"]) == (
        1,
        {"condition": "constrained"},
    )
    assert "condition from open to constrained" in phase.challenge.audit_entries.first().action


def test_check_of_the_last_file_corrects_them_when_it_is_submitted(phase, condition, owner, visit):
    sent = scored(owner, phase, "ABCD", declarations={"condition": "open"})
    check = scored(owner, phase, "ABCD", check_only=True, declarations={"condition": "constrained"})
    visit(owner).post(f"/submissions/{check.pk}/score")
    assert declared_values(sent) == {"condition": "constrained"}


def test_one_that_is_no_longer_asked_can_be_corrected(phase, condition, owner, organizer, visit):
    sent = scored(owner, phase, "ABCD", declarations={"condition": "open"})
    edit(condition, is_retired="on")
    visit(organizer).post(f"/submissions/{sent.pk}/declare", {"declare.condition": "constrained"})
    assert declared_values(sent) == {"condition": "constrained"}


def test_script_may_still_answer_what_is_no_longer_asked(phase, condition, owner, visit):
    scored(owner, phase, "AAAA", declarations={"condition": "open"})
    edit(condition, is_retired="on")
    assert post(visit(owner), phase, **{"declare.condition": "open"}).json()["declarations"] == {}
