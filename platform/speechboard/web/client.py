"""The light client of this site's own release, for pip."""

import tempfile
from pathlib import Path
from threading import Condition

from cachetools import cached
from django.http import FileResponse, HttpRequest
from django.views.decorators.http import require_safe

from speechboard.http.downloads import attachment
from speechboard.operations.client_wheel import WHEEL_NAME, write_wheel


@require_safe
def wheel(request: HttpRequest) -> FileResponse:
    """Anyone may fetch it, since pip cannot sign in."""
    return attachment(_content(), WHEEL_NAME)


@cached({}, condition=Condition())  # Requests that arrive during the one build wait for it.
def _content() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        return write_wheel(Path(folder)).read_bytes()
