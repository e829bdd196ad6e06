"""The folder that holds a site's database, files and secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

VARIABLE = "SPEECHBOARD_DATA_DIR"
DEFAULT = "speechboard-data"
DATABASE = "speechboard.sqlite3"


def open_data_folder() -> Path:
    folder = Path(os.environ.get(VARIABLE) or DEFAULT).resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "tmp").mkdir(exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        # Linking a finished file lets one of several starting processes win, and none read half a key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
