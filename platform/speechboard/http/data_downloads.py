"""Sending a data file, whole or in ranges.

The kernel copies a local file to the socket, so a download costs a waiting thread and no more. Downloads have
threads of their own and hold no database connection, so pages are served however many there are.
"""

import io
import threading
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from speechboard.challenges.models import DataFile
from speechboard.core.database import release_connection
from speechboard.core.storage import open_stream
from speechboard.http.ranges import asked_range
from speechboard.http.refusals import retry_response
from speechboard.teams.downloads import log_download

BLOCK_BYTES = 256 << 10

_threads = threading.BoundedSemaphore(settings.DOWNLOAD_THREADS)


def data_response(request: HttpRequest, data: DataFile) -> HttpResponseBase:
    etag = f'"{data.sha256}"'
    headers: dict[str, Any] = {
        "Accept-Ranges": "bytes",
        "Cache-Control": "private, no-cache",
        "Content-Disposition": content_disposition_header(True, data.name),
        "Content-Type": "application/octet-stream",
        "ETag": etag,
        "X-Accel-Buffering": "no",  # Otherwise nginx copies each download to its own disk.
    }
    # A client that resumes a file which has been replaced gets all of the new one.
    is_same_file = request.headers.get("If-Range", etag) == etag
    wanted = asked_range(request.headers.get("Range", ""), data.size) if is_same_file else None
    if wanted is not None and not wanted:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{data.size}"})
    if wanted:
        headers["Content-Range"] = f"bytes {wanted[0]}-{wanted[-1]}/{data.size}"
    status, wanted = (206, wanted) if wanted else (200, range(data.size))
    headers["Content-Length"] = len(wanted)
    if request.method == "HEAD":
        return HttpResponse(status=status, headers=headers)

    if not _threads.acquire(blocking=False):
        return retry_response(_("Too many downloads are running. Try again in a minute."), 30)
    try:
        log_download(request.user, data)
        content = _Download(open_stream(data.file_key, wanted.start)[0], len(wanted))
    except BaseException:
        _threads.release()
        raise
    release_connection()
    if receiver := request.META.get("gunicorn.socket"):
        receiver.settimeout(settings.SILENCE_SECONDS)
    response = FileResponse(content, status=status, headers=headers)
    response.block_size = BLOCK_BYTES
    response["Content-Type"], response["Content-Length"] = headers["Content-Type"], len(wanted)
    return response


class _Download(io.RawIOBase):
    """A stream cut to a size. Closing it, at the latest when it is collected, frees the download's thread."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self._stream, self._left = stream, size

    def read(self, size: int = -1) -> bytes:
        content = self._stream.read(self._left if size < 0 else min(size, self._left)) if self._left else b""
        self._left -= len(content)
        return content

    def fileno(self) -> int:
        if not isinstance(self._stream, File):
            raise io.UnsupportedOperation  # An S3 response would give its socket, which `sendfile` cannot read.
        return self._stream.fileno()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)  # `socket.sendfile` sets the position when it is done.

    def close(self) -> None:
        if not self.closed:
            super().close()
            _threads.release()
            self._stream.close()
