"""An upload's time of receipt is when its last byte arrived, however long the rest takes."""

import io
import socket
import struct
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from typing import IO, Any

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from speechboard.submissions.uploads.arrivals import ANY_PHASE, marked_on_disk

CHUNK_BYTES = 256 << 10
LINGER_SECONDS = 0.3  # A refused sender has this long to finish before the site hangs up.

_LAST_DATA_RECV = struct.Struct("52xI")  # This field of Linux's `tcp_info` has the milliseconds since data last came.


class UploadBody(io.RawIOBase):
    """A `wsgi.input` that a thread fills from the network, so that the body arrives whatever the request waits for."""

    def __init__(self, environ: Mapping[str, Any], length: int, target: str = ANY_PHASE) -> None:
        self.source: IO[bytes] = environ["wsgi.input"]
        self.length = length
        self.last_byte_at: datetime | None = None
        self.ended_at: datetime | None = None  # A body that broke off has this too.
        self._sender: socket.socket | None = environ.get("gunicorn.socket")
        self._target = target
        self._received = self._position = 0
        self._error: OSError | None = None
        self._is_wanted = True
        self._changed = threading.Condition()

    @contextmanager
    def receiving(self) -> Iterator[None]:
        """The body can be read inside this block. At its end, a sender that is still sending is cut off."""
        folder = str(settings.FILE_UPLOAD_TEMP_DIR)
        with ExitStack() as marks, tempfile.SpooledTemporaryFile(CHUNK_BYTES, dir=folder) as self._copy:
            thread = threading.Thread(target=self._receive, args=[marks], daemon=True)
            thread.start()
            try:
                yield
            finally:
                thread.join(LINGER_SECONDS)
                self._is_wanted = False
                if thread.is_alive() and self._sender:
                    with suppress(OSError):
                        self._sender.shutdown(socket.SHUT_RD)
                thread.join()

    def read(self, size: int | None = -1) -> bytes:
        """If the body broke off, this returns what had arrived, and then raises."""
        end = self.length if size is None or size < 0 else min(self._position + size, self.length)
        with self._changed:
            self._changed.wait_for(lambda: self._received >= end or self.ended_at)
            self._copy.seek(self._position)
            content = self._copy.read(min(end, self._received) - self._position)
        self._position += len(content)
        if self._error and not content:
            raise self._error
        return content

    def tell(self) -> int:
        return self._position

    def wait(self) -> None:
        """Blocks until the body is whole, or has broken off."""
        with self._changed:
            self._changed.wait_for(lambda: self.ended_at)

    def _receive(self, marks: ExitStack) -> None:
        try:
            while self._received < self.length and self._is_wanted:
                if not (chunk := self.source.read(min(CHUNK_BYTES, self.length - self._received))):
                    raise ConnectionResetError("The sender hung up before the last byte.")
                if self._received + len(chunk) == self.length:
                    self.last_byte_at = _last_data_at(self._sender)
                    marks.enter_context(marked_on_disk(self.last_byte_at, self._target))
                with self._changed:
                    self._copy.seek(self._received)
                    self._received += self._copy.write(chunk)
                    self._changed.notify()
        except OSError as error:
            self._error = error
        finally:
            with self._changed:
                self.ended_at = timezone.now()
                self._changed.notify()


def upload_body(request: HttpRequest) -> UploadBody | None:
    stream = request.META["wsgi.input"]
    return stream if isinstance(stream, UploadBody) else None


def last_byte_of(request: HttpRequest) -> datetime | None:
    """Returns None until the whole body has arrived."""
    body = upload_body(request)
    return body.last_byte_at if body else None


def _last_data_at(sender: socket.socket | None) -> datetime:
    """The kernel knows the time even if this process was busy or restarting when the data came."""
    now = timezone.now()
    if sender and sys.platform == "linux":
        with suppress(OSError, struct.error):
            info = sender.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _LAST_DATA_RECV.size)
            return now - timedelta(milliseconds=_LAST_DATA_RECV.unpack(info)[0])
    return now
