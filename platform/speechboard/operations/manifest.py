"""A backup is a zip of `rows/TABLE.jsonl`, `files/KEY` and this list of them, `backup.json`."""

from typing import Annotated

from pydantic import AwareDatetime, BaseModel, StringConstraints

FORMAT = 1
MANIFEST = "backup.json"

# No part starts with a dot, so a key cannot lead out of the storage.
Key = Annotated[str, StringConstraints(pattern=r"^[\w-][\w.-]*(/[\w-][\w.-]*)*$")]


class Header(BaseModel):
    """Every format of backup has these fields."""

    format: int
    release: str


class Rows(BaseModel):
    columns: list[str]
    sha256: str


class Manifest(Header):
    taken_at: AwareDatetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Rows]
    files: dict[Key, str]  # Each key maps to its file's SHA-256.
    missing_files: list[str]  # Rows name them, but the storage had lost them.


def rows_member(label: str) -> str:
    return f"rows/{label}.jsonl"


def file_member(key: str) -> str:
    return f"files/{key}"
