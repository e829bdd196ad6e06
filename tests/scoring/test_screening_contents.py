"""Every part of a data file is either handed over as text, known to be a recording, or reported."""

import bz2
import gzip
import lzma
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.files import File, limits
from speechboard_scoring.screening import contents
from tests.scoring.packed import tarred, workbook, zipped, zipped_without_flag

SECRET = "这句话不能公开，谁也不能看。"
WAV = b"RIFF\0\0\0\0WAVEfmt "


def walk(content):
    texts = []
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "released").write_bytes(content)
        coverage = contents.read_contents(File("data", path), lambda _, blocks: texts.extend(blocks), Path(folder))
    return "".join(texts), coverage


def nested(depth):
    return zipped({"in": nested(depth - 1)}) if depth else SECRET.encode()


@pytest.mark.parametrize(
    "content",
    [
        zipped({".hidden/README.md": SECRET}),
        zipped({"../outside": SECRET}),
        zipped({"not audio.wav": SECRET}),
        zipped({f"{SECRET}.wav": WAV}),
        zipped({"table.xlsx": workbook([[SECRET]], "veryHidden")}),
        tarred({"link": None, "._a": b"\0\x05\x16\x07\0", "a.pcm": b"\0\xff", "text": SECRET.encode("utf-16")}),
        bz2.compress(SECRET.encode()),
        lzma.compress(tarred({"a.gz": gzip.compress(SECRET.encode())})),
        nested(contents.MAX_DEPTH),
    ],
    ids=["hidden", "outside", "suffix", "name", "sheet", "clutter", "bzip2", "xz", "nested"],
)
def test_text_is_reached(content):
    text, coverage = walk(content)
    assert (SECRET in text, coverage.unread) == (True, 0)


@pytest.mark.parametrize(
    ("content", "place", "reason"),
    [
        *[(SECRET.encode(each), "data", "format") for each in ("gbk", "utf-16-le")],
        ("這句話不能公開".encode("big5"), "data", "format"),
        ("café".encode("cp1252"), "data", "format"),
        (SECRET.encode("utf-32"), "data", "format"),
        (zipped({"a.raw": SECRET.encode("gbk")}), "data/a.raw", "format"),
        (zipped_without_flag(f"{SECRET}.wav".encode("gbk")), "data", "format"),
        (zipped({"a.wav": WAV, "b.parquet": b"PAR1\0"}), "data/b.parquet", "format"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "data", "format"),
        (tarred({"a": "text"})[:600], "data", "damaged"),
        (lzma.compress(b"text")[:30] + bytes(30), "data", "damaged"),
        (zipped({"a.zip": b"PK\x03\x04", "b": "text"}), "data/a.zip", "damaged"),
        (nested(contents.MAX_DEPTH + 1), "data" + "/in" * contents.MAX_DEPTH, "limit"),
    ],
    ids=[
        "gbk",
        "unmarked",
        "big5",
        "western",
        "utf-32",
        "raw",
        "name",
        "parquet",
        "docx",
        "cut",
        "xz",
        "inner",
        "deep",
    ],
)
def test_what_cannot_be_compared_is_named(content, place, reason):
    assert walk(content)[1].examples == [(place, reason)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_characters_and_line_ends_may_span_chunks(monkeypatch, encoding):
    monkeypatch.setattr(contents, "CHUNK_BYTES", 5)
    text, coverage = walk(f"{SECRET}\r\n{SECRET}\r{SECRET}".encode(encoding))
    assert (text.split("\n"), coverage.unread) == (["data", *[SECRET] * 3], 0)


@pytest.mark.parametrize("content", [b"%PDF-1.4 all ASCII", SECRET.encode()[:-1], b"\xef\xbb\xbf\xe4"])
def test_a_document_and_a_text_that_ends_inside_a_character_are_not_compared(content):
    assert walk(content)[1].examples == [("data", "format")]


def test_a_corpus_may_have_more_members_than_a_submission(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMBERS", 3)
    assert walk(tarred({f"{number}.wav": WAV for number in range(9)}))[1] == contents.Coverage(media=9)


def test_nested_archives_share_one_limit(monkeypatch):
    monkeypatch.setattr(limits, "FREE_UNPACKED_BYTES", 250_000)
    inner = gzip.compress(b"a\n" * 50_000)
    assert walk(zipped(dict.fromkeys("abcd", inner)))[1].examples[0] == ("data/c", "limit")


@pytest.mark.parametrize("line", [b"one long line, ", b"a line\n"])
def test_memory_does_not_grow_with_a_text(tmp_path, line):
    (tmp_path / "large").write_bytes(gzip.compress(line * (30 * limits.MIB // len(line)) + b"\xff\xfe\xff", 1))
    sizes = []
    tracemalloc.start()
    coverage = contents.read_contents(
        File("a", tmp_path / "large"), lambda _, all: sizes.extend(map(len, all)), tmp_path
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (peak < 20 * limits.MIB, sum(sizes) > 27 * limits.MIB, coverage.unread) == (True, True, 1)


@given(
    st.binary(max_size=300), st.sampled_from([b"", b"PK\x03\x04", b"\x1f\x8b", b"BZh91AY&SY", bytes(257) + b"ustar\0"])
)
def test_any_bytes_are_read_or_reported(content, magic):
    coverage = walk(magic + content)[1]
    assert coverage.texts + coverage.media + coverage.unread == 1
