import gc
import hashlib
import io
import multiprocessing
import tracemalloc

import av
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from speechboard_scoring.audio import pieces, recordings
from speechboard_scoring.audio.clips import RATE, load_audio, stream_audio
from speechboard_scoring.audio.decoding import decode
from speechboard_scoring.audio.pieces import BadAudio
from speechboard_scoring.audio.recordings import read_recording
from speechboard_scoring.files import File
from speechboard_scoring.messages.findings import Findings

CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame", "opus": "libopus"}
FORMATS = [*CODECS, "ogg"]
ID3V1 = b"TAG" + b"title".ljust(125, b"\0")

every_format = pytest.mark.parametrize("kind", FORMATS)


def noise(frames, channels=1):
    return np.random.default_rng(0).uniform(-0.3, 0.3, (frames, channels))


def tone(pitch, rate=16_000, channels=1):
    """One second."""
    return np.tile(np.sin(2 * np.pi * pitch * np.arange(rate) / rate)[:, None] / 2, channels)


_SAVED = {}


def saved(kind, samples, rate=16_000, **settings):
    """Each file is encoded once, as many tests damage the same one."""
    key = kind, samples.shape, hashlib.sha256(samples.tobytes()).digest(), rate, str(settings)
    if key not in _SAVED:
        buffer = io.BytesIO()
        if kind == "opus":
            kind, settings = "ogg", {"subtype": "OPUS"}
        soundfile.write(buffer, samples, rate, format=kind, **settings)
        _SAVED[key] = buffer.getvalue()
    return _SAVED[key]


def piped(kind, samples, rate=16_000, **options):
    """As FFmpeg writes where it cannot go back to the header."""

    class Pipe(bytearray):
        write = bytearray.extend

    pipe = Pipe()
    frame = av.AudioFrame.from_ndarray(samples.T.astype(np.float32), "flt", "mono")
    frame.sample_rate = rate
    with av.open(pipe, "w", kind, container_options=options) as container:
        stream = container.add_stream(CODECS.get(kind, "pcm_s16le"), rate, layout="mono")
        container.mux(stream.encode(frame) + stream.encode(None))
    return bytes(pipe)


def id3v2(content):
    return b"ID3\x03\0\0" + bytes(len(content) >> shift & 127 for shift in (21, 14, 7, 0)) + content


def with_stated_bytes(wav, count):
    return (
        wav[:4] + min(count + 36, 2**32 - 1).to_bytes(4, "little") + wav[8:40] + count.to_bytes(4, "little") + wav[44:]
    )


def with_stated_frames(flac, count):
    return flac[:22] + count.to_bytes(4) + flac[26:]


def pitches(samples):
    """The strongest in each second."""
    return [int(np.abs(np.fft.rfft(second)).argmax()) for second in samples.reshape(-1, RATE)]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("audio") / "clip"


@pytest.fixture(scope="module")
def read(path):
    def read(content):
        """The recording, or else the message that refuses it."""
        path.write_bytes(content)
        findings = Findings()
        return read_recording(File("clip.wav", path), findings) or findings.to_list()[0].message

    return read


@every_format
@pytest.mark.parametrize("tag", [b"", ID3V1, id3v2(b"\xff\xfb\x90\x00" * 500)], ids=["bare", "id3v1", "id3v2"])
def test_joined_pieces_are_all_heard_in_order(read, path, kind, tag):
    content = b"".join(saved(kind, tone(pitch)) + tag for pitch in (300, 500, 700))
    assert read(content).clip.seconds == 3
    assert pitches(load_audio(path)) == [300, 500, 700]


@every_format
def test_pieces_may_differ_in_rate_and_channels(read, path, kind):
    parts = [(300, 24_000, 1), (500, 48_000, 2), (700, 8000, 1)]
    recording = read(b"".join(saved(kind, tone(*part), part[1]) for part in parts))
    assert recording.clip.seconds == 3
    assert pitches(load_audio(path)) == [300, 500, 700]


@pytest.mark.parametrize("kind", ["wav", "flac", "opus"])
@pytest.mark.parametrize("count", [1, 2])
def test_files_written_to_a_pipe_are_whole(read, path, kind, count):
    assert read(piped(kind, tone(300)) * count).clip.seconds == count
    assert pitches(load_audio(path)) == [300] * count


def test_rf64_written_to_a_pipe_is_whole(read):
    assert read(piped("wav", tone(300), rf64="always")).clip.seconds == 1


def test_wave64_written_to_a_pipe_is_whole(read):
    assert read(piped("w64", tone(300))).clip.seconds == 1


def test_mp3_with_no_length_header_is_whole_though_its_bitrate_falls(read, path):
    content = saved("mp3", np.concatenate([noise(16_000), np.zeros((128_000, 1))]), bitrate_mode="VARIABLE")
    recording = read(content[content.index(content[:2], 4) :])
    assert recording.clip.seconds == pytest.approx(9.1, abs=0.05)  # with the encoder's delay and padding
    assert len(load_audio(path)) == len(recording.samples)


def test_mp3_pieces_with_no_headers_may_differ_in_rate(read):
    parts = [piped("mp3", tone(300, rate), rate, id3v2_version="0") for rate in (16_000, 44_100)]
    seconds = sum(read(part).clip.seconds for part in parts)
    assert read(b"".join(parts)).clip.seconds == pytest.approx(seconds, abs=0.001)


@pytest.mark.parametrize("count", [0, 3200, 10**8, 2 * 10**9, 2**31 - 1, 2**32 - 1])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24"])
def test_wav_with_a_wrong_length_gives_the_same_samples(read, count, subtype):
    content = saved("wav", noise(16_000, 2), subtype=subtype)
    assert np.array_equal(read(with_stated_bytes(content, count)).samples, read(content).samples)


@pytest.mark.parametrize("count", [0, 4096, 2**30])
def test_flac_with_a_wrong_length_gives_the_same_samples(read, count):
    content = saved("flac", noise(16_000))
    assert np.array_equal(read(with_stated_frames(content, count)).samples, read(content).samples)


@pytest.mark.parametrize("kind", ["wav", "flac"])
@pytest.mark.parametrize(
    "tail", [b"\n", bytes(4000), b"note\xe8\x03\0\0" + b"x" * 1000, id3v2(b"x" * 300_000)], ids=len
)
def test_what_follows_the_samples_is_not_heard(read, kind, tail):
    assert read(saved(kind, noise(16_000)) + tail).clip.seconds == 1


@every_format
def test_tag_before_the_audio_is_skipped(read, kind):
    assert read(id3v2(b"x" * 50_000) + saved(kind, tone(300))).clip.seconds == 1


def test_title_in_another_encoding_does_no_harm(read):
    assert read(piped("flac", tone(300)).replace(b"Lavf", "标题".encode("gbk"))).clip.seconds == 1


@pytest.mark.parametrize("kind", ["wav", "flac"])
@pytest.mark.parametrize(("subtype", "channels"), [("PCM_16", 1), ("PCM_24", 2), ("PCM_16", 3), ("PCM_24", 8)])
def test_lossless_file_keeps_its_samples_and_its_key(read, path, kind, subtype, channels):
    content = saved(kind, noise(50_001, channels), 44_100, subtype=subtype)
    expected, _ = soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True)
    recording = read(content)
    assert recording.clip.sha256 == hashlib.sha256(content).hexdigest()
    assert np.array_equal(recording.samples, expected @ np.full(channels, 1 / channels, np.float32))
    assert np.array_equal(load_audio(path), soxr.resample(expected.mean(axis=1), 44_100, RATE))


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(saved("mp3", tone(300)), id="mp3"),
        pytest.param(saved("opus", tone(300)), id="opus"),
        pytest.param(saved("ogg", tone(300)) * 2, id="chained-ogg"),
        pytest.param(saved("wav", tone(300)) * 2, id="joined-wav"),
        pytest.param(saved("flac", tone(300)) * 2, id="joined-flac"),
        pytest.param(with_stated_bytes(saved("wav", tone(300)), 3200), id="understated-wav"),
        pytest.param(with_stated_frames(saved("flac", tone(300)), 4096), id="understated-flac"),
    ],
)
def test_the_key_of_any_clip_is_the_hash_of_its_whole_file(read, content):
    assert read(content).clip.sha256 == hashlib.sha256(content).hexdigest()


@every_format
@pytest.mark.parametrize("whole_pieces", [0, 1])
@pytest.mark.parametrize("lost", [3, 1500])
def test_file_that_is_cut_short_is_refused(read, path, kind, whole_pieces, lost):
    content = saved(kind, noise(48_000))
    assert "cut short" in read(content * whole_pieces + content[:-lost])
    with pytest.raises(BadAudio, match=r"^It is damaged or cut short"):
        list(stream_audio(path))


def test_flac_of_unknown_length_that_ends_inside_a_frame_is_refused(read):
    assert "cut short" in read(piped("flac", noise(16_000))[:-500])


@pytest.mark.parametrize("kind", ["flac", "ogg", "opus"])
def test_damage_that_a_checksum_shows_is_refused(read, kind):
    content = bytearray(saved(kind, noise(80_000)))
    content[len(content) // 2] ^= 0x10
    assert "damaged" in read(content)


@pytest.mark.parametrize("kind", ["ogg", "opus"])
def test_ogg_that_lacks_a_page_is_refused(read, kind):
    pages = saved(kind, noise(80_000)).split(b"OggS")
    del pages[-2]
    assert "damaged" in read(b"OggS".join(pages))


@pytest.mark.parametrize("playlist", ["ffconcat version 1.0\nfile other.wav\n", "#EXTM3U\n#EXTINF:1,\nother.wav\n"])
def test_playlist_is_not_followed(read, path, monkeypatch, playlist):
    monkeypatch.chdir(path.parent)
    path.with_name("other.wav").write_bytes(saved("wav", tone(300)))
    assert "not audio" in read(playlist.encode())


@every_format
def test_length_limit_counts_all_pieces_and_stops_at_once(read, monkeypatch, kind):
    monkeypatch.setattr(recordings, "MAX_SECONDS", 2)
    content = saved(kind, tone(300))
    assert read(content * 2).clip.seconds == 2
    assert "over 2 seconds" in read(content * 3 + content[:-100])


def test_sample_limit_counts_every_channel(read, monkeypatch):
    monkeypatch.setattr(recordings, "MAX_SAMPLES", 20_000)
    assert "over 20,000 samples" in read(with_stated_frames(saved("flac", tone(300, channels=2)), 0))


def test_file_in_too_many_pieces_is_refused(read, monkeypatch):
    monkeypatch.setattr(pieces, "MAX_PIECES", 3)
    assert "over 3 pieces" in read(saved("wav", noise(10)) * 4)


@pytest.mark.parametrize("kind", ["wav", "flac"])
def test_long_recording_streams_in_bounded_memory(path, kind):
    path.write_bytes(saved(kind, np.zeros(1200 * 8000, np.int16), 8000))
    tracemalloc.start()
    blocks = [(block.dtype, block.ndim, len(block)) for block in stream_audio(path)]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert {block[:2] for block in blocks} == {(np.dtype("float32"), 1)}
    assert sum(block[2] for block in blocks) == 1200 * RATE
    assert peak < 30e6  # of 77 MB in all


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "ogg"])
def test_each_piece_keeps_its_own_rate(path, kind):
    path.write_bytes(saved(kind, noise(80_000), 22_050) + saved(kind, tone(300)))
    assert list(dict.fromkeys(block.rate for block in decode(path))) == [22_050, RATE]


WHOLE = {kind: saved(kind, noise(3000)) * 2 for kind in FORMATS}


@given(st.sampled_from(FORMATS), st.dictionaries(st.integers(0, 99) | st.integers(0, 9999), st.integers(0, 255)))
def test_damaged_file_is_read_or_refused(read, kind, changes):
    content = bytearray(WHOLE[kind])
    for place, byte in changes.items():
        content[place % len(content)] = byte
    assert read(content)


def test_a_child_that_is_forked_after_a_flac_was_read_can_collect_its_garbage(tmp_path):
    soundfile.write(tmp_path / "a.flac", np.zeros(800), 16_000)
    gc.disable()
    try:
        load_audio(tmp_path / "a.flac")
        (child := multiprocessing.get_context("fork").Process(target=gc.collect)).start()
    finally:
        gc.enable()
    child.join(20)
    child.kill()
    assert child.exitcode == 0
