"""The light client of this site's own release, for pip."""

import io
import tempfile
from pathlib import Path
from threading import Condition

from cachetools import cached
from django.http import FileResponse, HttpRequest
from django.views.decorators.http import require_safe

from speechboard.operations.client_wheel import WHEEL_NAME, write_wheel


@require_safe
def wheel(request: HttpRequest) -> FileResponse:
    """Open to everyone, since pip cannot sign in."""
    return FileResponse(io.BytesIO(_content()), as_attachment=True, filename=WHEEL_NAME)


@cached({}, condition=Condition())  # requests that arrive during the one build wait for it
def _content() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        return write_wheel(Path(folder)).read_bytes()
