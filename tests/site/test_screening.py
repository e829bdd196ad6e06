"""A reference is not released as data by a slip."""

import bz2
import gzip
import json
import lzma
import shutil
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from speechboard.challenges.models import DataFile, Setup
from speechboard.challenges.screening import open_concerns, why_held
from speechboard.challenges.searching import references_for
from speechboard.challenges.setups import add_setup
from speechboard.teams.accounts import delete_account
from speechboard.teams.models import Mail
from speechboard.workers.data_files import follow_data_files
from speechboard_scoring.tasks.tsa_asr import TsaAsr
from tests.live.unserved import UnservedSite
from tests.scoring.packed import tarred, workbook
from tests.site.cast import change, data_file, drain, edit, file, make_challenge, make_phase, person, zipped

TEXTS = [f"这是第{chr(0x4E00 + number)}句不能公开的话" for number in range(40)]
LINES = [f"s{number} 1 A {number}.25 {number + 2}.5 {' '.join(text)}\n" for number, text in enumerate(TEXTS)]
REFERENCE = "".join(LINES).encode()


def hide(challenge, **fields):
    return make_phase(challenge, "tsa-asr", file(REFERENCE, "ref.stm"), **{"feedback": "none"} | fields)


@pytest.fixture
def hidden(challenge):
    return hide(challenge)


@pytest.fixture
def release(challenge):
    return lambda content, **fields: data_file(challenge, file(content, "data.bin"), audience="everyone", **fields)


@pytest.fixture
def is_served(client):
    return lambda: client.get("/challenges/cup/downloads/data.bin").status_code == 200


@pytest.fixture
def confirm(organizer, visit):
    def press(data):
        for concern in open_concerns(data, references_for(data)):
            url = f"/admin/challenges/datafile/{data.pk}/confirm"
            visit(organizer).post(url, {"concern": f"{data.sha256} {concern.id}"})

    return press


COPIES = {
    "itself": lambda: REFERENCE,
    "windows": lambda: b"\xef\xbb\xbf" + REFERENCE.replace(b"\n", b"\r\n").replace(b" ", b"\t").rstrip(),
    "old mac": lambda: REFERENCE.replace(b"\n", b"\r").replace(b" ", "\xa0".encode()).upper(),
    "among others": lambda: b"first\n" + "".join(reversed(LINES)).encode() + b"last",
    "zip": lambda: zipped({"a.wav": b"RIFF", ".hidden/readme.txt": REFERENCE}).read(),
    "a file a session": lambda: zipped({f"{n}.stm": line for n, line in enumerate(LINES)}).read(),
    "tar.gz": lambda: gzip.compress(tarred({"corpus/labels.txt": REFERENCE})),
    "tar.bz2": lambda: bz2.compress(tarred({"corpus/labels.txt": REFERENCE})),
    "nested": lambda: lzma.compress(tarred({"in.zip": zipped({"ref.stm.gz": gzip.compress(REFERENCE)}).read()})),
    "utf-16": lambda: REFERENCE.decode().encode("utf-16"),
    "manifest": lambda: "\n".join(json.dumps({"audio_filepath": "a.wav", "text": text}) for text in TEXTS),
    "plain lines": lambda: "\n".join(TEXTS),
    "workbook": lambda: workbook(enumerate(TEXTS)),
}


def test_hidden_reference_is_never_released(hidden, release, confirm, is_served):
    for form, content in COPIES.items():
        confirm(data := release(content()))
        assert not is_served(), form
        assert "hidden reference of one/tsa-asr/dev" in why_held(data), form
        data.delete()


@pytest.mark.parametrize("content", [b"s1\ns2\n", gzip.compress(tarred({"train": "".join(LINES[:3])})), b""], ids=len)
def test_other_data_needs_no_confirmation(hidden, release, is_served, content):
    release(content)
    assert is_served()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("".join(LINES[:12]).encode(), "12 of the 40 answers"),
        (b"7z\xbc\xaf\x27\x1c" + bytes(50), "data.bin (not text in UTF-8 or UTF-16, or in an unknown format)"),
        (gzip.compress(REFERENCE, mtime=0)[:40], "data.bin (damaged or encrypted)"),
        (REFERENCE.decode().encode("utf-16-le"), "could not be compared"),
        (lzma.compress(REFERENCE, lzma.FORMAT_ALONE), "could not be compared"),
        ("".join(f"s{n},{n}.25,{n + 2}.5\n" for n in range(40)).encode(), "the times of 40 of the 40 turns"),
    ],
    ids=["part", "7z", "damaged", "utf-16 without a mark", "lzma", "segments"],
)
def test_doubtful_file_waits_for_a_confirmation_of_that_content(hidden, release, confirm, is_served, content, message):
    data = release(content)
    assert (message in why_held(data), is_served()) == (True, False)
    confirm(data)
    assert is_served()
    release(content + b"\n")
    confirm(data)  # from the tab that told of the first
    assert not is_served()


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_reference_and_copy_may_differ_in_their_encoding(challenge, release, is_served, encoding):
    release("\n".join(TEXTS).encode(encoding))
    make_phase(challenge, "tsa-asr", file(REFERENCE.decode().encode("utf-16"), "ref.stm"), feedback="none")
    follow_data_files()
    assert not is_served()


def test_development_reference_goes_to_teams_at_once_and_to_visitors_when_confirmed(
    challenge, release, confirm, is_served, owner, visit
):
    hide(challenge, feedback="full")
    data = release(gzip.compress(REFERENCE))
    edit(data, audience="teams")
    assert visit(owner).get("/challenges/cup/downloads/data.bin").status_code == 200
    edit(data, audience="everyone")
    assert not is_served()
    confirm(data)
    assert is_served()


def test_phase_that_turns_hidden_takes_its_file_back(challenge, organizer, owner, settings, visit):
    def is_served():
        return visit(owner).get("/challenges/cup/downloads/data.bin").status_code == 200

    settings.SENDS_MAIL = True
    phase = hide(challenge, feedback="full")
    data = data_file(challenge, file(gzip.compress(REFERENCE), "data.bin"), audience="teams")
    assert is_served()
    edit(phase, feedback="none")
    assert not is_served()
    follow_data_files()
    follow_data_files()
    assert Mail.objects.filter(recipient=organizer.email, subject__contains="held back").count() == 1
    assert "downloaded before it was held back" in page_of(visit(organizer), data)
    visit(organizer).post(f"/admin/challenges/phase/{phase.pk}/delete/", {"post": "yes"})
    assert not is_served()


def test_deleting_a_development_phase_leaves_its_data_released(challenge, release, is_served, organizer, visit):
    phase = hide(challenge, feedback="full")
    release(REFERENCE)
    visit(organizer).post(f"/admin/challenges/phase/{phase.pk}/delete/", {"post": "yes"})
    assert (Setup.objects.exists(), is_served()) == (False, True)


def test_open_reference_of_another_challenge_waits_for_a_confirmation(organizer, release, confirm, is_served):
    hide(make_challenge("mine", organizer), feedback="full")
    data = release(REFERENCE, uploaded_by=organizer)
    assert not is_served()
    confirm(data)
    assert is_served()


def page_of(client, data):
    return client.get(f"/admin/challenges/datafile/{data.pk}/change/").text


def test_page_says_what_was_compared_and_what_was_not(hidden, release, confirm, organizer, visit):
    members = {"a.flac": b"fLaC\0\0", "b.flac": b"fLaC\0\0", "train.txt": "".join(LINES[:3]), "plan.pdf": "%PDF-1.7"}
    confirm(data := release(zipped(members).read()))
    page = page_of(visit(organizer), data)
    for words in ("1 file of text", "Of 2 recordings", "data.bin/plan.pdf (not text", "3 of 40", "has confirmed"):
        assert words in page


def test_reference_whose_answers_cannot_be_read_holds_files_back(hidden, release, confirm, is_served, monkeypatch):
    monkeypatch.setattr(TsaAsr, "read_reference", lambda *_: 1 / 0)
    data = release(b"harmless")
    assert "whose answers cannot be read" in why_held(data)
    confirm(data)
    assert is_served()


def test_reference_that_its_check_refused_is_searched_for_by_its_lines(challenge, release, is_served):
    make_phase(challenge, "tsa-asr", file(REFERENCE + b"broken\n", "ref.stm"), feedback="none")
    release(b"harmless")
    assert is_served()
    assert "hidden reference" in why_held(release(REFERENCE))


def test_new_options_do_not_stop_downloads(hidden, release, is_served):
    release(b"harmless")
    add_setup(hidden, None, {"collar": 1})
    assert is_served()


@pytest.mark.parametrize(
    ("content", "old", "is_released"),
    [
        ("\n".join(TEXTS), {}, False),
        ("harmless", {}, True),
        (b"7z\xbc\xaf\x27\x1c\0", {"unread": ["data.bin"], "confirmed": ["unread"]}, True),
        (b"7z\xbc\xaf\x27\x1c\0", {"unread": ["other"], "confirmed": ["unread"]}, False),
        ("harmless", {"matches": {"deleted": {"found": 40, "lines": 40, "places": []}}}, False),
    ],
    ids=["a converted copy", "honest", "confirmed", "confirmed for another part", "of a deleted phase"],
)
def test_file_that_release_0_2_0_screened_is_searched_again(hidden, release, is_served, content, old, is_released):
    data = release(content)
    found_nothing = {hidden.active_setup.reference_sha256: {"found": 0, "lines": 40, "places": []}}
    row = SimpleNamespace(**{"matches": found_nothing, "unread": [], "confirmed": []} | old)
    row.save = lambda **_: change(
        data, matches=row.matches, confirmed=row.confirmed, coverage=None, was_downloaded=True
    )
    rows = SimpleNamespace(objects=SimpleNamespace(exclude=lambda **_: [row]))
    migration = import_module("speechboard.challenges.migrations.0010_screening_by_answers")
    migration.screen_again(SimpleNamespace(get_model=lambda *_: rows), None)
    assert not is_served()
    follow_data_files()
    assert (is_served(), DataFile.objects.get().coverage is None) == (is_released, False)


@pytest.mark.slow
def test_honest_file_in_a_data_folder_of_0_2_0_is_released_again_by_the_first_sweep(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "released/0.2.0/data.zip", tmp_path)
    script = """
        from speechboard.challenges.models import DataFile
        from speechboard.challenges.screening import why_held
        from speechboard.workers.data_files import follow_data_files
        before = why_held(DataFile.objects.get())
        follow_data_files()
        data = DataFile.objects.get()
        print(bool(before), bool(why_held(data)), all(each["is_parsed"] for each in data.matches.values()))
    """
    assert UnservedSite(tmp_path).script(script, migrate=True).split() == ["True", "False", "True"]


def test_reference_that_comes_later_takes_the_file_back(challenge, release, is_served, organizer, settings):
    settings.SENDS_MAIL = True
    release(gzip.compress(REFERENCE))
    assert is_served()
    hide(challenge)
    follow_data_files()
    assert not is_served()
    assert Mail.objects.filter(recipient=organizer.email, subject__contains="held back").count() == 1


def test_file_that_nobody_has_had_waits_for_the_search_of_a_new_reference(challenge, release, is_served):
    release(b"harmless")
    hide(challenge)
    assert not is_served()
    follow_data_files()
    assert is_served()


def test_own_other_challenges_count_and_those_of_strangers_cannot_be_probed(organizer, release, is_served):
    hide(make_challenge("theirs", person("other")))
    release(REFERENCE, uploaded_by=organizer)
    assert is_served()
    hide(make_challenge("mine", organizer))
    assert not is_served()


def test_what_was_found_outlasts_the_uploader_and_the_phase(challenge, organizer, release, confirm, is_served, visit):
    phase = hide(other := make_challenge("mine", organizer))
    other.organizers.add(uploader := person("uploader"))
    release(gzip.compress(REFERENCE), uploaded_by=uploader)
    delete_account(uploader)
    confirm(challenge.data_files.get())
    assert not is_served()
    visit(organizer).post(f"/admin/challenges/phase/{phase.pk}/delete/", {"post": "yes"})
    assert ("has been deleted" in why_held(challenge.data_files.get()), is_served()) == (True, False)


@pytest.mark.parametrize(("stored", "copied"), [(None, 2), (2, None)])
def test_json_is_found_with_any_line_breaks(challenge, release, is_served, stored, copied):
    turns = [{"session_id": f"s{n}", "speaker": "A", "start_time": 0, "end_time": 1, "words": "hi"} for n in range(12)]
    make_phase(challenge, "tsa-asr", file(json.dumps(turns, indent=stored), "ref.json"), feedback="none")
    release(json.dumps(turns, indent=copied))
    assert not is_served()


def test_small_find_in_one_version_does_not_hide_a_large_one_in_another(hidden, release):
    add_setup(hidden, file("".join(LINES[:12]) + "broken\n", "ref.stm"), {})
    drain()
    assert "39 of the 40 answers" in why_held(release("".join(LINES[:39])))
