import csv
import io

import pytest

from tests.site.cast import edit, file, make_phase, scored, zipped

QUESTIONS = "id,answer\n" + "".join(f"q{n},A\n" for n in range(1, 17))
ATTRIBUTES = "id,room,language,take\n" + "".join(
    f"q{n},{'cafe' if n <= 4 else 'home'},{'de' if n % 2 else '<b>zh'},same\n" for n in range(1, 17)
)


def reference(attributes=ATTRIBUTES):
    return zipped({"questions.csv": QUESTIONS, "attributes.csv": attributes})


@pytest.fixture
def phase(challenge):
    return make_phase(challenge, reference=reference(), setup={"options": {"average": "room"}})


@pytest.fixture
def submission(phase, owner, rival):
    scored(rival, phase, "B" * 4 + "A" * 12)
    return scored(owner, phase, "A" * 8 + "B" * 8)


def test_the_board_ranks_by_the_average_and_shows_its_values(client, phase, submission):
    page = client.get(phase.get_absolute_url())
    assert [(row.team, round(row.metrics["accuracy"], 3)) for row in page.context["rows"]] == [
        ("Team owner", 0.667),
        ("Team rival", 0.5),
    ]
    assert list(page.context["heat"].values.values()) == ["cafe", "home"]
    assert page.context["slice_columns"] == ["room", "language"]
    assert page.context["rows"][0].interval is not None
    assert "plain mean of that figure for each room" in page.text


def test_each_attribute_has_its_heat_map_and_each_value_its_board(client, phase, submission):
    url = phase.get_absolute_url()
    page = client.get(url, {"by": "language"})
    assert list(page.context["heat"].values.values()) == ["<b>zh", "de"]
    assert "<b>zh" not in page.text
    assert b"by language" in client.get(f"{url}charts/heat.svg", {"by": "language"}).getvalue()
    assert client.get(url, {"slice": "room: home"}).context["rows"][0].team == "Team rival"
    table = client.get(f"{url}leaderboard.csv", {"slice": "room: home"}).getvalue().decode("utf-8-sig")
    assert next(csv.DictReader(io.StringIO(table)))["team"] == "Team rival"


def test_the_report_is_broken_down_by_each_attribute(visit, owner, submission):
    breakdowns = visit(owner).get(f"/submissions/{submission.pk}/report/").context["breakdowns"]
    assert [each.column for each in breakdowns] == ["room", "language", "take"]
    assert breakdowns[0].rows == [("cafe", 4, {"accuracy": 1}), ("home", 12, {"accuracy": pytest.approx(1 / 3)})]


def test_attributes_of_a_hidden_test_set_stay_hidden(visit, owner, phase, submission):
    edit(phase, feedback="scores")
    board = phase.get_absolute_url()
    for url in (board, f"{board}?by=room", f"{board}leaderboard.json", f"/submissions/{submission.pk}/report/"):
        assert b"cafe" not in visit(owner).get(url).getvalue()
    assert visit(owner).get(f"{board}leaderboard.csv", {"slice": "room: cafe"}).status_code == 404


def test_a_split_that_leaves_a_value_on_one_side_is_refused(challenge):
    setup = {"options": {"average": "room"}, "private_share": 0.5}
    lonely = make_phase(challenge, reference=reference(ATTRIBUTES.replace("q1,cafe", "q1,street")), setup=setup)
    assert '"street" is not' in lonely.setups.get().findings[0]["message"]
    fine = make_phase(challenge, slug="test", reference=reference(), setup=setup)
    assert len({"q1", "q2", "q3", "q4"} & set(fine.active_setup.private_groups)) == 2


def test_the_report_shows_an_answer_that_could_not_be_read(visit, owner, phase):
    sent = scored(owner, phase, file("id,answer\nq1,<i>A or B\nq2,\n"))
    page = visit(owner).get(f"/submissions/{sent.pk}/report/").text
    assert all(text in page for text in ("<q>&lt;i&gt;A or B</q>", "Empty", "Missing from your file"))
    assert "None" not in page
