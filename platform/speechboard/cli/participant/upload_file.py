"""What is sent: a file as it is, or a folder as a zip."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from speechboard.cli.participant import exits
from speechboard.cli.participant.exits import Failure
from speechboard_scoring.messages import Message

CHUNK_BYTES = 256 << 10


class UploadFile:
    def __init__(self, name: str, stream: io.BufferedReader | io.BufferedRandom) -> None:
        self.name, self._stream = name, stream
        self._stamp = self._current_stamp()
        self.size = self._stamp[0]
        stream.seek(0)
        self.sha256 = hashlib.file_digest(stream, "sha256").hexdigest()

    def chunks(self, start: int, end: int) -> Iterator[bytes]:
        self._stream.seek(start)
        for offset in range(start, end, CHUNK_BYTES):
            chunk = self._stream.read(min(CHUNK_BYTES, end - offset))
            if self._current_stamp() != self._stamp:
                raise Failure(
                    Message(
                        "{name} changed while it was being sent. Send it again when it is complete.", name=self.name
                    )
                )
            yield chunk

    def _current_stamp(self) -> tuple[int, int]:
        status = os.fstat(self._stream.fileno())
        return status.st_size, status.st_mtime_ns


@contextmanager
def open_upload_file(path: Path) -> Iterator[UploadFile]:
    if not path.is_dir():
        with path.open("rb") as file:
            yield UploadFile(path.name, file)
        return
    # The scoring library is slow to import, and only a folder needs it.
    from speechboard_scoring.files import open_files
    from speechboard_scoring.files.packing import write_zip
    from speechboard_scoring.messages.findings import Unreadable

    with TemporaryFile() as packed:
        try:
            with open_files(path) as files:
                if not files:
                    raise Failure(Message('The folder "{path}" holds no files to send.', path=path))
                write_zip({file.name: file for file in files}, packed)
        except Unreadable as fault:
            raise Failure(str(fault), exits.REJECTED) from None
        yield UploadFile(f"{path.resolve().name}.zip", packed)
