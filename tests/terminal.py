import os
from contextlib import suppress


def read_screen(screen):
    """All that a pseudo-terminal showed. The kernel passes it on in pieces, so read until the writer has closed."""
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as pieces, suppress(OSError):
        while piece := pieces.read(4096):
            shown += piece
    return shown.decode(errors="replace")
