"""Work that grows with a test set is done once, by one request at a time, and only for those who may see it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from bs4 import BeautifulSoup

from speechboard.core import capacity, computed
from speechboard.core.errors import Busy
from speechboard.core.latest import Latest
from speechboard.display import charts
from speechboard.submissions.contest.reveal import reveal_now
from speechboard.submissions.evaluations import statistics
from speechboard_scoring.printing import analysis_files
from speechboard_scoring.tasks.tsa_asr import TsaAsr
from tests.live.server import wait_for
from tests.site.cast import edit, file, make_phase, scored, zipped
from tests.site.test_analyses import send, stance_phase

QUESTIONS = 100


@pytest.fixture
def calls(monkeypatch):
    """Gives a list that grows with each call of a function."""

    def count(owner, name):
        real, made = getattr(owner, name), []
        monkeypatch.setattr(owner, name, lambda *arguments: made.append(arguments) or real(*arguments))
        return made

    return count


@pytest.fixture
def reads(calls):
    return calls(statistics, "decode")


def quiz(challenge, **fields):
    rows = "".join(f"q{n},A,kind{n % 20:02}\n" for n in range(QUESTIONS))
    return make_phase(challenge, reference=file(f"id,answer,type\n{rows}", "reference.csv"), **fields)


def right_for(wanted):
    return file("id,answer\n" + "".join(f"q{n},{'A' if n in wanted else 'B'}\n" for n in range(QUESTIONS)))


def trials(challenge):
    """Twelve speakers, whose trials are in two rooms."""
    names = [(f"s{n % 12}/a{n} t{n}", n // 12 % 2, "hall" if n // 24 % 2 else "car") for n in range(192)]
    key = "".join(f"{label} {trial}\n" for trial, label, _ in names)
    rooms = "id,room\n" + "".join(f"{trial},{room}\n" for trial, _, room in names)
    phase = make_phase(challenge, "verification", zipped({"trials.txt": key, "attributes.csv": rooms}))

    def scores(step):
        lines = (f"{label + n * step % 17 / 10} {trial}\n" for n, (trial, label, _) in enumerate(names))
        return file("".join(lines), "scores.txt")

    return phase, scores


def text_of(response):
    assert response.status_code == 200
    return BeautifulSoup(response.content, "html.parser").main.text


def test_all_pages_of_a_report_read_its_statistics_once(challenge, owner, visit, reads):
    url, client = f"/submissions/{scored(owner, quiz(challenge), right_for([])).pk}/report/", visit(owner)
    pages = [text_of(client.get(url, {"page": n, "by-type": n})) for n in (1, 2, 3, 1)]
    assert [page.count("Your answer") for page in pages] == [40, 40, 20, 40]
    assert ("kind19" in pages[1], pages[0] == pages[3], len(reads)) == (True, True, 1)


def test_a_page_that_does_not_exist_reads_no_statistics(challenge, owner, rival, visit, reads):
    phase, scores = trials(challenge)
    url = f"/submissions/{scored(owner, phase, scores(3)).pk}/report/"
    asked = [(owner, "0/"), (owner, "0/answer.flac"), (owner, "0/reference.flac"), (rival, "")]
    assert {visit(user).get(url + rest).status_code for user, rest in asked} == {404}
    assert not reads


def test_an_item_is_aligned_once_and_one_beyond_the_last_costs_nothing(challenge, owner, visit, reads, calls):
    turns, aligned = "a 1 A 0 2 one two\nb 1 A 0 2 three\n", calls(TsaAsr, "item_report")
    submission = scored(owner, make_phase(challenge, "tsa-asr", file(turns, "ref.stm")), file(turns, "hyp.stm"))
    url, client = f"/submissions/{submission.pk}/report/", visit(owner)
    assert (client.get(f"{url}2/").status_code, reads) == (404, [])
    assert ["three" in text_of(client.get(f"{url}{n}/")) for n in (0, 1, 0, 1)] == [False, True, False, True]
    assert (len(reads), len(aligned)) == (1, 2)


def test_a_slice_is_drawn_once_for_each_system(challenge, owner, rival, client, reads):
    phase, scores = trials(challenge)
    first, second = scored(owner, phase, scores(3)).pk, scored(rival, phase, scores(5)).pk

    def test_of(room, one=first, other=second):
        query = {"slice": f"room: {room}", "first": one, "second": other}
        return client.get(f"/phases/{phase.pk}/compare/", query).context["contrasts"][0]

    hall = test_of("hall")
    assert (test_of("hall", second, first).difference, test_of("hall").test) == (-hall.difference, hall.test)
    assert len(reads) == 2
    assert (test_of("car").difference != hall.difference, len(reads)) == (True, 4)


def test_what_an_organizer_has_had_computed_does_not_reach_a_team(challenge, organizer, owner, visit):
    phase = quiz(challenge, setup={"private_groups": [f"q{n}" for n in range(50, QUESTIONS)]})
    submission = scored(owner, phase, right_for(set(range(QUESTIONS)) - {7, 77}))
    url = f"/submissions/{submission.pk}/report/"
    pages = [text_of(visit(each).get(url)).split() for each in (organizer, owner, organizer)]
    assert [("q7" in page, "q77" in page) for page in pages] == [(False, True), (True, False), (False, True)]

    chart = f"/phases/{phase.pk}/charts/ranking.svg"
    private = visit(organizer).get(chart, {"view": "organizer"}).getvalue()
    assert b"private subset" in private
    assert b"private subset" not in visit().get(chart).getvalue()


def test_an_analysis_and_each_of_its_figures_are_made_once(challenge, owner, rival, client, reads, calls):
    phase, figures = stance_phase(challenge), calls(analysis_files, "figure_file")
    send(owner, phase), send(rival, phase, wrong=[0])
    url = f"/phases/{phase.pk}/analysis/"
    assert (client.get(f"{url}roc.gif").status_code, reads) == (404, [])
    names = ["", "dimensions-auroc.csv", "roc.svg", "roc/picture", "nothing.svg"]
    assert [client.get(url + name, follow=True).status_code for name in names] == [200] * 4 + [404]
    assert (len(reads), len(figures)) == (2, 1)


def test_a_figure_that_an_organizer_has_had_drawn_stays_hidden(challenge, organizer, owner, visit, reads):
    phase = stance_phase(challenge, feedback="none")
    send(owner, phase)
    reveal_now(organizer, phase)
    url = f"/phases/{phase.pk}/analysis/"
    assert (visit().get(f"{url}roc.svg").status_code, reads) == (404, [])
    for name in ("roc.svg", "mann-whitney.csv"):
        assert visit(organizer).get(url + name, {"view": "organizer"}).status_code == 200
        assert visit().get(url + name).status_code == 404


def test_a_chart_is_drawn_again_only_when_it_would_differ(challenge, phase, owner, rival, client, calls):
    url, drawn = f"/phases/{phase.pk}/charts/ranking.svg", calls(charts, "figure_file")
    scored(owner, phase, "ABCA")
    assert (client.get(url).getvalue() == client.get(url).getvalue(), len(drawn)) == (True, 1)
    scored(rival, phase, "ABCD")
    assert b"Team rival" in client.get(url).getvalue()
    edit(challenge, anonymous=True)
    assert b"Team rival" not in client.get(url).getvalue()


def test_a_page_whose_turn_does_not_come_says_so_and_loads_again(phase, owner, visit, monkeypatch):
    url, client, done = f"/submissions/{scored(owner, phase, 'ABCA').pk}/report/", visit(owner), threading.Event()
    monkeypatch.setattr(computed, "WAIT_SECONDS", 0.01)
    begun = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(computed.for_reports.get, object(), lambda: begun.set() or done.wait(30), int)
        begun.wait()
        busy, board = client.get(url, headers={"Accept": "text/html"}), client.get(phase.get_absolute_url())
        done.set()
    assert (busy.status_code, busy["Refresh"], "wait its turn" in busy.text) == (503, "5", True)
    assert (board.status_code, client.get(url).status_code) == (200, 200)


def test_a_crowd_shares_one_computation_and_only_so_many_wait_for_it(monkeypatch):
    monkeypatch.setattr(computed, "MAX_WAITING", 3)
    lane, done, runs = computed.Lane(), threading.Event(), []
    lane.get("earlier", lambda: "kept", len)

    def ask():
        return lane.get("key", lambda: runs.append(1) or (done.wait(30) and "value"), len)

    with ThreadPoolExecutor(9) as pool:
        crowd = [pool.submit(ask) for _ in range(9)]
        wait_for(lambda: sum(each.done() for each in crowd) == 5, 10)
        assert lane.get("earlier", ask, len) == "kept"
        done.set()
    assert sorted(type(each.exception() or each.result()).__name__ for each in crowd) == ["Busy"] * 5 + ["str"] * 4
    assert runs == [1]


def test_a_computation_that_fails_frees_its_lane_and_a_huge_result_is_kept_beside_small_ones():
    lane = computed.Lane()
    with pytest.raises(ZeroDivisionError):
        lane.get("bad", lambda: 1 / 0, int)
    for size in (1, 1 << 40):
        lane.get(size, lambda: "first", lambda _, size=size: size)
    assert [lane.get(size, lambda: "second", len) for size in (1, 1 << 40)] == ["first", "first"]


@pytest.mark.parametrize("kind", ["lane", "board"])
def test_pages_that_wait_for_a_result_leave_their_slots_to_others(kind, monkeypatch):
    lane, boards, done, asking = computed.Lane(), Latest(10, int), threading.Event(), []
    crowd = 2 * capacity.RUNNING_PAGES

    def page():
        with capacity.page_slot():
            asking.append(1)
            return lane.get("key", done.wait, int) if kind == "lane" else boards.get("key", 1, done.wait)

    with ThreadPoolExecutor(crowd) as pool:
        pages = [pool.submit(page) for _ in range(crowd)]
        try:
            wait_for(lambda: len(asking) == crowd, 10)
        finally:
            done.set()
    assert [each.result() for each in pages] == [True] * crowd

    monkeypatch.setattr(capacity, "WAIT_SECONDS", 0)
    with ExitStack() as held:
        for _ in range(capacity.RUNNING_PAGES):
            held.enter_context(capacity.page_slot())
        with pytest.raises(Busy):
            held.enter_context(capacity.page_slot())
