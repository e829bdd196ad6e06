"""Stored files as responses. They are always attachments, so no upload ever runs as a page of this site."""

import io
import tempfile
import threading
from collections.abc import Callable
from typing import IO

from django.conf import settings
from django.http import FileResponse, Http404

from speechboard.core.capacity import acquired_or_busy
from speechboard.core.storage import open_content, open_stream
from speechboard.results.visibility import Access
from speechboard.submissions.models import Original, Submission

# Writing an export may copy gigabytes, and holds a page's slot and its database connection meanwhile.
_writers = threading.BoundedSemaphore(2)


def stored_attachment(key: str, name: str) -> FileResponse:
    return _streamed(*open_stream(key), name)


def upload_attachment(submission: Submission) -> FileResponse:
    key = Original.key_of(submission.sha256, submission.file_key)
    return _streamed(open_content(key), submission.size, submission.file_name)


def _streamed(stream: IO[bytes], size: int, name: str) -> FileResponse:
    response = FileResponse(stream, as_attachment=True, filename=name, content_type="application/octet-stream")
    response["Content-Length"] = size
    return response


def attachment(content: bytes, name: str) -> FileResponse:
    return FileResponse(io.BytesIO(content), as_attachment=True, filename=name)


def written_attachment(write: Callable[[IO[bytes]], None], name: str) -> FileResponse:
    """Writes to a temporary file, as the content may not fit in memory. The response closes it, which deletes it."""
    with acquired_or_busy(_writers, 0):
        file = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
        write(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)


def example_attachment(access: Access) -> FileResponse:
    setup = access.phase.active_setup
    if setup is None or not access.has_example:
        raise Http404
    return stored_attachment(setup.example_key, setup.example_name)
