import hashlib
import threading
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from speechboard.challenges.data_files import receive, store_incoming
from speechboard.challenges.models import DataFile
from speechboard.challenges.screening import why_held
from speechboard.challenges.searching import search_file
from speechboard.challenges.terms import set_terms
from speechboard.http import data_downloads
from speechboard.teams.registration import create_team, team_of
from speechboard.workers import data_files
from speechboard.workers.data_files import SIZE_CLASSES, follow_data_files
from tests.site.admin_form import AdminForm
from tests.site.cast import change, data_file, edit, export, file, make_phase, person, stored_files
from tests.site.test_resumable import create, patch

CONTENT = bytes(range(1, 101))
SHA256 = hashlib.sha256(CONTENT).hexdigest()
PAGE, API = "/challenges/cup/downloads/训练 1.bin", "/api/v1/challenges/cup/files/训练 1.bin"


@pytest.fixture
def data(challenge):
    return data_file(challenge, file(CONTENT, "训练 1.bin"), audience="teams")


def gets(client):
    answers = {client.get(url).getvalue() == CONTENT for url in (PAGE, API)}
    assert len(answers) == 1
    return answers.pop()


def upload(client, content):
    url = create(client, len(content), role="data", challenge="cup", filename="训练 1.bin")["Location"]
    patch(client, url, 0, content[:3])
    return patch(client, url, 3, content[3:])


def test_upload_is_released_to_nobody_until_the_organizer_says(challenge, organizer, owner, visit):
    assert create(visit(owner), role="data", challenge="cup", filename="a").status_code == 403
    page = upload(visit(organizer), CONTENT)["Speechboard-Page"]
    follow_data_files()
    assert (SHA256 in visit(organizer).get(page).text, gets(visit(owner))) == (True, False)
    edit(challenge.data_files.get(), audience="teams")
    assert gets(visit(owner))
    assert SHA256 in visit(owner).get("/challenges/cup/downloads/").text


def test_upload_of_the_same_name_replaces_it(data, organizer, owner, visit):
    upload(visit(organizer), b"corrected")
    assert gets(visit(owner))
    store_incoming(DataFile.objects.get())
    assert visit(owner).get(API).status_code != 200
    follow_data_files()
    assert (visit(owner).get(API).getvalue(), data.file_key in stored_files()) == (b"corrected", False)


def test_small_file_is_ready_while_a_large_one_is_looked_through(challenge, organizer, tmp_path, monkeypatch):
    def arrive(name, size):
        (tmp_path / name).write_bytes(b"a line of a file\n" * (size // 17))
        receive(organizer, challenge, name, tmp_path / name)

    def search(data, references):
        if data.name == "first":
            arrive("tiny", 17)
            arrive("overtaking", 1_100_000)
            follow_data_files(SIZE_CLASSES[0])  # The sweeper has another thread for this.
        search_file(data, references)
        ready.append(data.name)

    ready = []
    monkeypatch.setattr(data_files, "search_file", search)
    arrive("last", 1_300_000)
    arrive("first", 1_200_000)
    follow_data_files(SIZE_CLASSES[1])
    assert ready == ["tiny", "first", "overtaking", "last"]
    assert not any(map(why_held, challenge.data_files.all()))


@pytest.mark.parametrize(("audience", "count"), [("nobody", 0), ("track", 1), ("teams", 2), ("everyone", 4)])
def test_audience(challenge, phase, data, visit, audience, count):
    own, other = phase.task.track, make_phase(challenge, track="two").task.track
    people = [person(name) for name in ("inside", "beside", "waiting")]
    teams = [
        create_team(user, challenge, user.name, tracks=[t]) for user, t in zip(people, (own, other, own), strict=True)
    ]
    change(teams[2], status="pending")
    follow_data_files()
    edit(data, audience=audience, track=own.pk if audience == "track" else None)
    clients, expected = [visit(user) for user in (*people, None)], [True] * count + [False] * (4 - count)
    assert list(map(gets, clients)) == expected
    assert [bool(client.get("/api/v1/challenges/cup/files").json()["items"]) for client in clients] == expected


def test_file_is_announced_but_withheld_until_its_date(data, owner, visit):
    edit(data, released_at=timezone.now() + timedelta(hours=1))
    (listed,) = visit(owner).get("/api/v1/challenges/cup/files").json()["items"]
    assert (listed["available"], listed["sha256"], gets(visit(owner))) == (False, None, False)
    assert SHA256 not in visit(owner).get("/challenges/cup/downloads/").text
    edit(data, released_at=timezone.now())
    assert gets(visit(owner))


def test_new_terms_or_a_disqualification_end_the_downloads(challenge, data, owner, rival, visit):
    change(team_of(rival, challenge), status="disqualified")
    assert (gets(visit(owner)), gets(visit(rival))) == (True, False)
    set_terms(challenge, "Do not pass the data on.")
    assert not gets(visit(owner))


def test_only_a_browser_is_sent_to_sign_in(data, client):
    assert [client.get(PAGE, headers={"Accept": kind}).status_code for kind in ("text/html", "*/*")] == [302, 404]


def test_any_range_gives_those_bytes(data, owner, visit):
    client = visit(owner)

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(st.integers(0, 99), st.integers(0, 120))
    def check(first, more):
        answer, last = client.get(API, headers={"Range": f"bytes={first}-{first + more}"}), min(first + more, 99)
        assert (answer.status_code, answer["Content-Range"]) == (206, f"bytes {first}-{last}/100")
        assert answer.getvalue() == CONTENT[first : last + 1]

    check()


@pytest.mark.parametrize(
    ("headers", "status", "content"),
    [
        ({"Range": "bytes=90-", "If-Range": f'"{SHA256}"'}, 206, CONTENT[90:]),
        ({"Range": "bytes=-5"}, 206, CONTENT[-5:]),
        ({"Range": "bytes=90-", "If-Range": '"replaced"'}, 200, CONTENT),
        ({"Range": "bytes=0-1,5-6"}, 200, CONTENT),
        ({"Range": "bytes=100-"}, 416, b""),
    ],
    ids=["resumed", "end", "replaced", "several", "complete"],
)
def test_resuming(data, owner, visit, headers, status, content):
    answer = visit(owner).get(API, headers=headers)
    assert (answer.status_code, answer.getvalue()) == (status, content)


def test_download_is_logged_once_with_its_team(challenge, data, owner, organizer, visit):
    assert visit(owner).head(API)["Content-Length"] == "100"
    assert not challenge.downloads.exists()
    gets(visit(owner))
    (row,) = export(visit(organizer), challenge, "downloads.csv")
    assert (row["team"], row["file"], row["sha256"]) == ("Team owner", "训练 1.bin", SHA256)


def test_downloads_past_their_threads_are_asked_to_wait(data, owner, visit, monkeypatch):
    monkeypatch.setattr(data_downloads, "_threads", threading.BoundedSemaphore(1))
    client = visit(owner)
    running = client.get(API)
    assert (client.get(API).status_code, client.get("/challenges/cup/").status_code) == (503, 200)
    running.getvalue()
    assert gets(client)


def test_track_or_date_alone_is_no_release_but_a_file_is_taken_back_in_one_step(phase, data, organizer):
    change(data, audience="nobody")
    for fields in ({"track": phase.task.track_id}, {"released_at": timezone.now()}):
        assert "alone releases nothing" in AdminForm(organizer, data).save(**fields).text
    edit(data, audience="track", track=phase.task.track_id)
    edit(data, audience="nobody")
    assert "released to nobody yet" in AdminForm(organizer, data).page.text


def test_question_about_a_release_sets_the_fields_label_apart(data, organizer):
    change(data, audience="nobody")
    (question,) = AdminForm(organizer, data).save(audience="teams").context["questions"]
    assert str(question).endswith("“Released to” from nobody to teams.")
