"""From a file of audio that nobody has vouched for to its samples.

FFmpeg, through PyAV, decodes MP3, FLAC, Opus and any WAV that is longer than its header says. The rest goes to
libsndfile: FFmpeg takes longer to open a WAV than `unzip` takes to unpack it, and misplaces the end of a short Vorbis.
"""

import gc
import io
import math
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.audio.pieces import Piece, damaged, is_placeholder, not_audio, split
from speechboard_scoring.files.budget import Unit

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer
    from soundfile import SoundFile

_BLOCK_SAMPLES = 2**20
_FFMPEG_BLOCK_FRAMES = 2**15
_SHORT_DATA = re.compile(r"^data : (\d+) \(should be (\d+)\)", re.MULTILINE)

# A container may name any codec, and may hold pictures, which FFmpeg would decode as it opens the file.
_CODECS = (
    *("flac", "mp2", "mp2float", "mp3", "mp3float", "opus", "libopus", "vorbis", "libvorbis"),
    *("pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le", "pcm_f64le", "pcm_alaw", "pcm_mulaw"),
    *("pcm_s16be", "pcm_s24be", "pcm_s32be", "pcm_f32be", "adpcm_ima_wav", "adpcm_ms", "gsm_ms"),
)

# PyAV leaves each file's filter graph to the collector. A forked child that freed one would wait for ever for its
# threads, which only the parent has.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=gc.freeze)


@dataclass(frozen=True)
class Block:
    samples: NDArray[np.float32]  # Each channel has a column.
    rate: int


def decode(
    path: Path, max_seconds: float = math.inf, spend: Callable[[Unit], None] = lambda unit: None
) -> Iterator[Block]:
    """Yields at least one block, or raises `BadAudio`. A caller that stops at some length should name it.

    `spend` hears of each piece and header, which take time even if they hold no samples.
    """
    with path.open("rb") as file:
        piece = None
        for piece in split(cast(IO[bytes], _Counted(file, spend)), max_seconds):
            spend(Unit.PIECES)
            window = _Window(file, piece)
            yield from _ffmpeg(window, piece) if piece.demuxer else _libsndfile(window)
        if piece is None:
            raise not_audio()


class _Counted:
    """A file for `split`, which reads once for each header that it looks at."""

    def __init__(self, file: IO[bytes], spend: Callable[[Unit], None]) -> None:
        self._file, self._spend = file, spend
        self.seek, self.tell = file.seek, file.tell

    def read(self, count: int) -> bytes:
        self._spend(Unit.HEADERS)
        return self._file.read(count)


class _Window:
    """One piece as a file. It has no name, so a decoder can neither go by a suffix nor open a neighbour."""

    def __init__(self, file: IO[bytes], piece: Piece) -> None:
        self._file, self._start, self._size = file, piece.start, piece.end - piece.start
        self._position = 0

    def read(self, count: int) -> bytes:
        if self._position >= self._size:
            return b""
        self._file.seek(self._start + self._position)
        content = self._file.read(min(count, self._size - self._position))
        self._position += len(content)
        return content

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        # A real file ignores such a seek too, and libsndfile relies on that for a streamed Wave64.
        if 0 <= origin + offset < 2**62:
            self._position = origin + offset
        return self._position

    def tell(self) -> int:
        return self._position


def _libsndfile(window: _Window) -> Iterator[Block]:
    import soundfile

    try:
        sound = soundfile.SoundFile(window)
    except soundfile.SoundFileError:
        raise not_audio() from None
    with sound:
        # libsndfile reads what is there, and notes only in its log that the rest is not.
        short = _SHORT_DATA.search(sound.extra_info)
        if short and not is_placeholder(int(short[1]), int(short[2])):
            raise damaged()
        step = _BLOCK_SAMPLES // sound.channels
        for done in range(0, max(sound.frames, 1), step):
            wanted = min(step, sound.frames - done)
            try:
                samples = _read_floats(sound, wanted)
            except soundfile.SoundFileError:
                raise damaged() from None
            if len(samples) < wanted and sound.format != "MP3":  # An MP3's length is an estimate.
                raise damaged()
            yield Block(samples, sound.samplerate)
            if len(samples) < wanted:
                return


def _read_floats(sound: "SoundFile", frames: int) -> NDArray[np.float32]:
    if sound.subtype == "PCM_16":  # The values are the same, but libsndfile would convert them 8 kB at a time.
        return sound.read(frames, dtype="int16", always_2d=True) * np.float32(2**-15)
    return sound.read(frames, dtype="float32", always_2d=True)


def _ffmpeg(window: _Window, piece: Piece) -> Iterator[Block]:
    import av

    # With the demuxer named, FFmpeg never guesses one, such as a playlist's.
    options = {"codec_whitelist": ",".join(_CODECS), "protocol_whitelist": "none"}
    if piece.ignore_length:
        options["ignore_length"] = "1"
    # PyAV 18, the last for Python 3.11, fails on a tag that is not UTF-8. Later releases do not, and lack this setting.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
    try:
        with av.open(window, "r", piece.demuxer, container_options=options, **lenient) as container:
            stream = container.streams.audio[0] if container.streams.audio else None
            if stream is None or stream.codec_context is None or stream.codec_context.name not in _CODECS:
                raise not_audio()
            rate = stream.codec_context.sample_rate
            if rate <= 0:
                raise damaged()
            stream.codec_context.thread_count = 1
            stated = 0  # `split` has checked that the other formats are whole.
            if piece.demuxer == "flac":
                stated = stream.duration or 0
                stream.codec_context.options = {"err_detect": "crccheck+explode"}
            decoded = 0
            for samples in _samples(stream, piece, stated):
                decoded += len(samples)
                yield Block(samples, rate)
    except (av.FFmpegError, ValueError):
        raise damaged() from None
    if decoded < stated and not is_placeholder(stated, decoded):
        raise damaged()
    if not decoded:
        yield Block(np.zeros((0, 1), np.float32), rate)


def _samples(stream: "AudioStream", piece: Piece, stated: int) -> Iterator[NDArray[np.float32]]:
    import av

    # The rate and the channels are kept. A frame in which they change raises ValueError.
    to_float = av.AudioResampler("flt", frame_size=_FFMPEG_BLOCK_FRAMES)
    for frame in chain(_frames(stream, piece, stated), [None]):
        for block in to_float.resample(frame):
            yield block.to_ndarray().astype(np.float32, copy=False).reshape(block.samples, -1)


def _frames(stream: "AudioStream", piece: Piece, stated: int) -> Iterator["AudioFrame"]:
    import av

    decoded = 0
    for packet in cast("InputContainer", stream.container).demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            # What follows a whole FLAC is a tag, and a streamed WAV may end in part of a sample.
            if piece.demuxer == "wav" or 0 < stated == decoded:
                continue
            raise
        for frame in frames:
            decoded += frame.samples
            frame.pts = None  # Blocks are joined by their order.
            yield frame
