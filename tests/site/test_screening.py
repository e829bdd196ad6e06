"""A reference is not released as data by a slip."""

import bz2
import gzip
import io
import json
import lzma
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard.challenges import file_lines
from speechboard.challenges.screening import open_concerns, references_for, why_held
from speechboard.challenges.setups import add_setup
from speechboard.teams.accounts import delete_account
from speechboard.teams.models import Mail
from speechboard.workers.data_files import follow_data_files
from tests.site.cast import data_file, drain, edit, file, make_challenge, make_phase, person, zipped

LINES = [f"s{number} 1 A 0 1 秘密 {number}\n" for number in range(40)]
REFERENCE = "".join(LINES).encode()


def tarred(content, name="corpus/labels.txt"):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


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
    "tar.gz": lambda: gzip.compress(tarred(REFERENCE)),
    "tar.bz2": lambda: bz2.compress(tarred(REFERENCE)),
    "nested": lambda: lzma.compress(tarred(zipped({"ref.stm.gz": gzip.compress(REFERENCE)}).read(), "in.zip")),
}


@pytest.mark.parametrize("copy", COPIES)
def test_hidden_reference_is_never_released(hidden, release, confirm, is_served, copy):
    confirm(data := release(COPIES[copy]()))
    assert not is_served()
    assert "hidden reference of one/tsa-asr/dev" in why_held(data)


@pytest.mark.parametrize("content", [b"s1\ns2\n", gzip.compress(tarred("".join(LINES[:3]).encode())), b""], ids=len)
def test_other_data_needs_no_confirmation(hidden, release, is_served, content):
    release(content)
    assert is_served()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("".join(LINES[:12]).encode(), "12 of the 40 lines"),
        (b"7z\xbc\xaf\x27\x1c" + bytes(50), "could not be looked into"),
        (gzip.compress(REFERENCE, mtime=0)[:40], "could not be looked into"),
        (REFERENCE.decode().encode("utf-16"), "could not be looked into"),
        (lzma.compress(REFERENCE, lzma.FORMAT_ALONE), "could not be looked into"),
    ],
    ids=["part", "7z", "damaged", "utf-16", "lzma"],
)
def test_doubtful_file_waits_for_a_confirmation_of_that_content(hidden, release, confirm, is_served, content, message):
    data = release(content)
    assert (message in why_held(data), is_served()) == (True, False)
    confirm(data)
    assert is_served()
    release(content + b"\n")
    confirm(data)  # from the tab that told of the first
    assert not is_served()


def test_development_reference_is_released_when_confirmed_and_while_it_is_open(challenge, release, confirm, is_served):
    phase = hide(challenge, feedback="full")
    data = release(REFERENCE)
    assert not is_served()
    confirm(data)
    assert is_served()
    edit(phase, feedback="none")
    assert not is_served()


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
    assert "39 of the 40 lines" in why_held(release("".join(LINES[:39])))


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("lines") / "file"


@given(st.binary(max_size=300), st.sampled_from([b"", b"PK\x03\x04", b"\x1f\x8b", b"BZh9", bytes(257) + b"ustar"]))
def test_any_bytes_are_read_or_reported(scratch, content, magic):
    scratch.write_bytes(magic + content)
    assert all(name.startswith("a") for name, _ in file_lines.hashed_lines(scratch, "a"))


def test_lines_are_found_across_chunks(scratch, monkeypatch):
    scratch.write_bytes(REFERENCE)

    def found():
        return {line for _, some in file_lines.hashed_lines(scratch, "a") for line in some}

    whole = found()
    monkeypatch.setattr(file_lines, "CHUNK_BYTES", 7)
    assert (found(), len(whole)) == (whole, 40)
