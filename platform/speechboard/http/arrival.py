"""When an upload's last byte came, which is its time of receipt however long the rest takes."""

import io
import socket
import struct
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from speechboard.submissions.uploads.arrivals import marked_on_disk

CHUNK_BYTES = 256 << 10
PARTING_SECONDS = 0.3

_KEY = "speechboard.upload_body"
_LAST_DATA_RECV = struct.Struct("52xI")  # in Linux's `struct tcp_info`: the milliseconds since data last came


class UploadBody(io.RawIOBase):
    """A thread takes the body off the network as it comes, whatever the request waits for. The request reads a copy."""

    def __init__(self, request: HttpRequest, length: int) -> None:
        self.last_byte_at: datetime | None = None
        self.ended_at: datetime | None = None  # also of a body that broke off
        self._source, self.length = request._stream, length
        self._sender: socket.socket | None = request.META.get("gunicorn.socket")
        self._files = ExitStack()
        copy = tempfile.SpooledTemporaryFile(CHUNK_BYTES, dir=str(settings.FILE_UPLOAD_TEMP_DIR))  # noqa: SIM115
        self._copy = self._files.enter_context(copy)
        self._received = self._position = 0
        self._error: OSError | None = None
        self._is_wanted = True
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._receive, daemon=True)
        self._thread.start()

    def read(self, size: int | None = -1) -> bytes:
        """Of a body that broke off, it gives what had come, and then raises."""
        end = self.length if size is None or size < 0 else min(self._position + size, self.length)
        with self._changed:
            self._changed.wait_for(lambda: self._received >= end or self.ended_at)
            self._copy.seek(self._position)
            content = self._copy.read(min(end, self._received) - self._position)
        self._position += len(content)
        if self._error and not content:
            raise self._error
        return content

    @property
    def is_read(self) -> bool:
        """The request has begun to read it."""
        return self._position > 0

    def wait(self) -> None:
        """Until it is whole, or has broken off."""
        self._thread.join()

    def discard(self) -> None:
        """Hangs up on a sender that is still sending, as after a refusal."""
        self._thread.join(PARTING_SECONDS)
        self._is_wanted = False
        if self._thread.is_alive() and self._sender:
            with suppress(OSError):
                self._sender.shutdown(socket.SHUT_RD)
        self._thread.join()
        self._files.close()

    def _receive(self) -> None:
        try:
            while self._received < self.length and self._is_wanted:
                if not (chunk := self._source.read(CHUNK_BYTES)):
                    raise ConnectionResetError("The sender hung up before the last byte.")
                if self._received + len(chunk) == self.length:
                    self.last_byte_at = _last_data_at(self._sender)
                    self._files.enter_context(marked_on_disk(self.last_byte_at))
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


@contextmanager
def receiving(request: HttpRequest, length: int) -> Iterator[None]:
    body = request.META[_KEY] = UploadBody(request, length)
    request._stream = body  # type: ignore[assignment]
    try:
        yield
    finally:
        body.discard()


def upload_body(request: HttpRequest) -> UploadBody | None:
    return request.META.get(_KEY)


def last_byte_of(request: HttpRequest) -> datetime | None:
    """None until the whole body has come."""
    body = upload_body(request)
    return body.last_byte_at if body else None


def _last_data_at(sender: socket.socket | None) -> datetime:
    """The kernel knows it even if this process was busy or restarting when the data came."""
    now = timezone.now()
    if sender and sys.platform == "linux":
        with suppress(OSError, struct.error):
            info = sender.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _LAST_DATA_RECV.size)
            return now - timedelta(milliseconds=_LAST_DATA_RECV.unpack(info)[0])
    return now
