import gzip
import io
import random
import stat
import tarfile
import tracemalloc
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import inflate64
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.files import File, limits, open_files, pick_files
from speechboard_scoring.messages.findings import Unreadable
from tests.scoring.packed import zipped_without_flag

MEMBERS = {"run/b.csv": b"two" * 300, "run/A.CSV": b"one"}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def zipped64(members, size=None, checksum=None):
    """With Deflate64, which zipfile cannot write: the members are stored compressed, then described as such."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            deflater = inflate64.Deflater()
            archive.writestr(name, deflater.deflate(content) + deflater.flush())
            member = archive.filelist[-1]
            member.compress_type, member.file_size = 9, size or len(content)
            member.CRC = checksum or zlib.crc32(content)
    return buffer.getvalue()


def tarred(members, **attributes):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            for key, value in attributes.items():
                setattr(member, key, value)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def tar_gzipped(members):
    return gzip.compress(tarred(members))


PACKERS = [zipped, zipped64, tarred, tar_gzipped]
every_packer = pytest.mark.parametrize("pack", PACKERS)


@pytest.fixture(scope="module")
def unpack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archives")

    def unpack(data, name="upload"):
        (folder / name).write_bytes(data)
        with open_files(folder / name) as files:
            return {file.name: file.path.read_bytes() for file in files}

    return unpack


@every_packer
def test_an_archive_gives_its_files_in_order_without_clutter(unpack, pack):
    clutter = ["__MACOSX/run/._b.csv", "run/.DS_Store", "run/README.md", "readme_zh.txt", ".git/config", "~$a.xlsx"]
    assert list(unpack(pack(MEMBERS | dict.fromkeys(clutter, b"x"))).items()) == sorted(MEMBERS.items())


@every_packer
def test_backslashes_and_dots_in_paths_are_tidied(unpack, pack):
    assert list(unpack(pack({"run\\a.csv": b"", "./run//b.csv": b""}))) == ["run/a.csv", "run/b.csv"]


def test_the_root_entry_that_dropbox_adds_is_ignored(unpack):
    assert unpack(zipped({"/": b""} | MEMBERS)) == MEMBERS


def test_deflate64_member_is_read_across_many_steps(unpack):
    members = {"a.csv": random.Random(0).randbytes(50_000) + bytes(200_000)}
    assert unpack(zipped64(members)) == members


@pytest.mark.parametrize("claim", [{"size": 10}, {"size": 10_000}, {"checksum": 1}], ids=str)
def test_a_deflate64_member_that_is_not_as_declared_is_refused(unpack, claim):
    with pytest.raises(Unreadable, match="damaged"):
        unpack(zipped64({"a.csv": b"two" * 300}, **claim))


def test_deflate64_keeps_none_of_its_input_in_memory(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped64({"a.wav": random.Random(0).randbytes(2 * limits.MIB)}))
    tracemalloc.start()
    with open_files(tmp_path / "a.zip"):
        kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < limits.MIB


def test_a_gzipped_file_loses_its_suffix(unpack):
    assert unpack(gzip.compress(b"text"), "hyp.stm.GZ") == {"hyp.stm": b"text"}


def test_a_workbook_is_not_unpacked(unpack):
    workbook = zipped({"xl/workbook.xml": b"<workbook/>"})
    assert unpack(workbook, "a.xlsx") == {"a.xlsx": workbook}


def test_unpacked_files_are_removed_afterwards(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped(MEMBERS))
    with open_files(tmp_path / "a.zip") as files:
        assert files[0].path.exists()
    assert not files[0].path.parent.exists()


def test_a_name_in_utf8_is_read_without_the_flag(unpack):
    assert list(unpack(zipped_without_flag("结果/答案.csv".encode()))) == ["结果/答案.csv"]


def test_a_files_name_in_another_encoding_is_refused_as_it_may_be_an_id(unpack):
    with pytest.raises(Unreadable, match="name of this file is not UTF-8") as refusal:
        unpack(zipped_without_flag("run/答案.csv".encode("gbk")))
    assert refusal.value.finding.file == "run/%B4%F0%B0%B8.csv"


def test_a_wrapping_folder_and_clutter_may_have_names_in_any_encoding(unpack):
    assert list(unpack(zipped_without_flag("答案/a.csv".encode("gbk")))) == ["%B4%F0%B0%B8/a.csv"]
    assert unpack(zipped_without_flag("~$答案.xlsx".encode("gbk"))) == {}


@every_packer
@pytest.mark.parametrize("name", ["../a.csv", "run/../../a.csv", "/a.csv", "C:\\a.csv", "..\\a.csv"])
def test_a_path_that_leaves_the_archive_is_refused(unpack, pack, name):
    with pytest.raises(Unreadable, match="leaves the archive"):
        unpack(pack({name: b"x"}))


@every_packer
def test_a_repeated_member_is_refused(unpack, pack):
    with pytest.raises(Unreadable, match="twice"):
        unpack(pack({"a.csv": b"1", "./a.csv": b"2"}))


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_a_link_in_a_tar_is_refused(unpack, kind):
    with pytest.raises(Unreadable, match="link"):
        unpack(tarred({"a.csv": b""}, type=kind, linkname="b.csv"))


def test_a_link_in_a_zip_is_refused(unpack):
    link = zipfile.ZipInfo("a.csv")
    link.external_attr = stat.S_IFLNK << 16
    with pytest.raises(Unreadable, match="link"):
        unpack(zipped({link: b"b.csv"}))


def test_a_folder_is_read_in_place_but_its_links_are_refused(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/a.csv").touch()
    (tmp_path / ".hidden").touch()
    with open_files(tmp_path) as files:
        assert files == [File("run/a.csv", tmp_path / "run/a.csv")]
    (tmp_path / "b.csv").symlink_to(tmp_path / "run/a.csv")
    with pytest.raises(Unreadable, match="link"), open_files(tmp_path):
        pass


def test_an_encrypted_member_is_refused(unpack):
    data = bytearray(zipped({"a.csv": b"x"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(Unreadable, match="password"):
        unpack(data)


@pytest.mark.parametrize(
    ("data", "fix"),
    [
        (b"Rar!\x1a\x07\x01\x00", "RAR .* zip or tar.gz"),
        (b"7z\xbc\xaf\x27\x1c\x00", "7z .* zip or tar.gz"),
        (zipped(MEMBERS, zipfile.ZIP_BZIP2), "Deflate"),
    ],
    ids=["rar", "7z", "bzip2"],
)
def test_another_kind_of_archive_gets_its_fix(unpack, data, fix):
    with pytest.raises(Unreadable, match=fix):
        unpack(data)


@pytest.mark.parametrize(
    "data",
    [zipped(MEMBERS)[:-30], tar_gzipped(MEMBERS)[:-4], tarred(MEMBERS)[:700], tarred(MEMBERS)[:2560]],
    ids=["zip", "checksum", "inside-a-member", "between-members"],
)
def test_a_cut_archive_is_refused(unpack, data):
    with pytest.raises(Unreadable, match="cut short"):
        unpack(data)


@pytest.mark.parametrize("pack", [zipped, zipped64, tar_gzipped, lambda members: gzip.compress(*members.values())])
@pytest.mark.parametrize("name", ["a.csv", ".ignored"])
def test_a_bomb_is_refused(unpack, monkeypatch, pack, name):
    monkeypatch.setattr(limits, "FREE_UNPACKED_BYTES", limits.MIB)
    with pytest.raises(Unreadable, match="100 times its size"):
        unpack(pack({name: bytes(3 * limits.MIB)}))


@every_packer
@pytest.mark.parametrize("limit", ["MAX_MEMBERS", "MAX_UPLOAD_BYTES", "MAX_UNPACKED_BYTES", "MAX_NAME_LENGTH"])
def test_an_archive_past_a_limit_is_refused(unpack, monkeypatch, pack, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(Unreadable, match=r"over|larger"):
        unpack(pack(MEMBERS))


@given(st.sampled_from(PACKERS), st.dictionaries(st.integers(0, 2600), st.integers(0, 255)))
def test_a_damaged_archive_is_read_or_refused(unpack, pack, changes):
    data = bytearray(pack(MEMBERS))
    for place, byte in changes.items():
        data[place % len(data)] = byte
    with suppress(Unreadable):
        assert all(not name.startswith("/") and ".." not in name.split("/") for name in unpack(data))


def test_a_task_gets_the_files_that_it_can_read():
    table, notes, log, picture = (File(name, Path()) for name in ["a.CSV", "notes.txt", "run.log", "plot.png"])
    assert pick_files([table, notes, log], [".csv"]) == [table]
    assert pick_files([notes, log], [".csv"]) == [notes]
    assert pick_files([log], [".csv"]) == [log]
    with pytest.raises(Unreadable, match=r"no file that ends in \.csv.*run\.log"):
        pick_files([log, picture], [".csv"])
