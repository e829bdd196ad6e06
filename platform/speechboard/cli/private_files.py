"""Files of tokens and passwords, which only their owner may read."""

import json
import tempfile
from pathlib import Path


def write_private(path: Path, content: object) -> None:
    """The file is whole or absent, and has mode 600 from its first byte."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump(content, draft, indent=2)
    Path(draft.name).replace(path)
