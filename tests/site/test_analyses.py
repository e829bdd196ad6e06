"""Several systems of a stance board side by side, and published results by dimension."""

import pytest
from bs4 import BeautifulSoup
from django.core.exceptions import ValidationError

from speechboard.challenges.models import PublishedResult
from speechboard.submissions.contest.reveal import reveal_now
from tests.site.cast import edit, file, make_phase, member, scored

KEYS = "dimension,prompt_id_unique,a_id,b_id"
OPTIONS = {"dimensions": {"H1": {"title": "Humour <b>", "positive": "Playful", "negative": "Grave"}}}
DETAILED = ["common-speakers-auroc.csv", "mann-whitney.tex", "roc.svg", "roles-H1.png", "roc/picture"]
TABLE = "dimensions-auroc.csv"


def table(columns, cells):
    return f"{KEYS},{columns}\n" + "".join(f"H1,c{number},a,b,{cells(number)}\n" for number in range(8))


def stance_phase(challenge, **fields):
    reference = file(table("category_a,category_b", lambda _: "Playful,Grave"), "reference.csv")
    return make_phase(
        challenge, "stance", reference, **fields | {"setup": {"options": OPTIONS} | fields.get("setup", {})}
    )


def send(user, phase, wrong=()):
    scores = table("avg_score_a,avg_score_b", lambda number: "-1,1" if number in wrong else "1,-1")
    return scored(user, phase, file(scores, "scores.csv"))


def statuses(client, phase, names, query=""):
    return {client.get(f"/phases/{phase.pk}/analysis/{name}{query}").status_code for name in names}


def page(client, url):
    return BeautifulSoup(client.get(url, follow=True).content, "html.parser")


def test_a_board_leads_to_the_analysis_and_every_link_there_to_a_file(challenge, owner, rival, client):
    phase = stance_phase(challenge)
    send(owner, phase), send(rival, phase, wrong=[0, 1])
    board = page(client, f"/phases/{phase.pk}/")
    assert "H1 Humour <b>" in board.text
    analysis = page(client, board.find("a", string="Tables and figures for a paper")["href"])
    assert [cell.text for cell in analysis.select("tbody tr")[0].select("th, td")] == [
        "H1 Humour <b>",
        "1.000",
        "0.750",
    ]
    links = [each["href"] for each in analysis.select("a[download]")] + [
        each["src"] for each in analysis.select(".picture img")
    ]
    assert [client.get(link).status_code for link in links] == [200] * 14
    assert phase.active_setup.signature in client.get(links[0]).getvalue().decode()


@pytest.mark.parametrize("feedback", ["scores", "none"])
def test_a_hidden_phase_shows_nothing_then_the_table_and_the_rest_once_reports_are_released(
    challenge, organizer, owner, visit, feedback
):
    phase = stance_phase(challenge, feedback=feedback, setup={"private_groups": ["c0 | a | b", "c1 | a | b"]})
    send(owner, phase, wrong=[0])
    viewers, as_organizer = [visit(), visit(owner), visit(organizer)], "?view=organizer"
    for client in viewers:
        assert statuses(client, phase, [TABLE, *DETAILED]) == {404}
        assert "hidden until" in page(client, f"/phases/{phase.pk}/analysis/").text
    assert statuses(viewers[1], phase, [TABLE, *DETAILED], as_organizer) == {404}
    private = viewers[2].get(f"/phases/{phase.pk}/analysis/roc.svg{as_organizer}")
    assert "organizers-only" in private["Content-Disposition"]

    reveal_now(organizer, phase)
    for client in viewers:
        assert statuses(client, phase, DETAILED) == {404}
        assert b"H1 Humour <b>,0.5," in client.get(f"/phases/{phase.pk}/analysis/{TABLE}").getvalue()
    phase.refresh_from_db()
    edit(phase, items_released=True)
    assert statuses(viewers[0], phase, DETAILED) == {200}


def test_only_its_own_team_can_choose_a_submission_that_is_not_on_the_board(challenge, owner, rival, visit):
    phase = stance_phase(challenge)
    send(owner, phase)
    query = f"?system={send(owner, phase, wrong=[0]).pk}"
    assert [statuses(visit(each), phase, [TABLE], query) for each in (owner, rival, None)] == [{200}, {404}, {404}]
    assert "no longer on the board" in page(visit(rival), f"/phases/{phase.pk}/analysis/{query}").text


def test_a_saved_address_keeps_its_systems_when_the_board_changes(challenge, owner, rival, client):
    phase = stance_phase(challenge)
    sent = [send(rival, phase, wrong=[0]), send(owner, phase, wrong=[0, 1])]
    saved = [client.get(f"/phases/{phase.pk}/{end}/")["Location"] for end in ("analysis", "compare")]
    send(member("winner", challenge), phase)
    analysis, comparison = (client.get(url).context for url in saved)
    assert analysis["choice"].systems == list(comparison["sides"].values()) == [each.pk for each in sent]


def test_an_anonymous_board_stays_so(challenge, owner, client):
    phase = stance_phase(challenge)
    send(owner, phase)
    edit(challenge, anonymous=True)
    for name in ("", TABLE, "roc.svg"):
        response = client.get(f"/phases/{phase.pk}/analysis/{name}", follow=True)
        assert response.status_code == 200 and b"Team owner" not in response.getvalue()


def test_a_task_without_an_analysis_has_no_such_page(phase, client):
    assert statuses(client, phase, ["", TABLE]) == {404}


def test_published_results_are_shown_by_dimension(challenge, owner, client):
    phase = stance_phase(challenge)
    send(owner, phase)
    phase.task.published_results.create(system="Theirs", slices={"H1": {"paper_auroc": 0.812}}, source="A paper")
    for query, label in (("", "Published results by dimension"), ("?slice=H1", "Published results")):
        (shown,) = page(client, f"/phases/{phase.pk}/{query}").select('[aria-label^="Published"]')
        assert shown["aria-label"] == label and "Paper AUROC" in shown.text and "0.812" in shown.text


@pytest.mark.parametrize(
    ("slices", "says"),
    [
        ({"S0": {"wer": 0.1}}, "no metric"),
        ({"S0": 0.8}, "from metric to number"),
        ([1], "object of objects"),
        ({}, "at least one"),
    ],
)
def test_faulty_published_results_are_explained(challenge, slices, says):
    with pytest.raises(ValidationError, match=says):
        PublishedResult(
            task=stance_phase(challenge).task, system="Theirs", slices=slices, source="A paper"
        ).full_clean()
