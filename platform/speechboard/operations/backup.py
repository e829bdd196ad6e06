"""Writes a site's rows and files to a backup while the site runs."""

import hashlib
import tempfile
import zipfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import IO

from django.utils import timezone

from speechboard.core.errors import Refused
from speechboard.core.storage import open_stream
from speechboard.operations import tables
from speechboard.operations.manifest import FORMAT, MANIFEST, Manifest, Rows, file_member, rows_member

CHUNK_BYTES = 1 << 20


def back_up(target: IO[bytes], scratch: Path | None = None) -> Manifest:
    """Rows pass through `scratch`. Nothing is written to the site's own disk, which may be full."""
    with (
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive,
        tempfile.TemporaryDirectory(prefix="backup-", dir=scratch) as folder,
    ):
        files: dict[str, str] = {}
        missing: set[str] = set()
        # Stored files never change, but one may be replaced and deleted after the snapshot. The next snapshot
        # then names its successor. A file that two snapshots in a row miss is really lost.
        while True:
            taken_at = timezone.now()
            migrations, columns, keys = _dump_database(Path(folder))
            files |= _add_files(archive, keys - files.keys())
            missed_before, missing = missing, keys - files.keys()
            if missing <= missed_before:
                break
        rows = {}
        for label, names in columns.items():
            with (Path(folder) / label).open("rb") as source:
                rows[label] = Rows(columns=names, sha256=_add(archive, rows_member(label), source))
        manifest = Manifest(
            format=FORMAT,
            release=version("speechboard"),
            taken_at=taken_at,
            migrations=migrations,
            tables=rows,
            files={key: files[key] for key in sorted(keys - missing)},
            missing_files=sorted(missing),
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _dump_database(folder: Path) -> tuple[list[tables.Migration], dict[str, list[str]], set[str]]:
    columns, keys = {}, set()
    with tables.snapshot():
        migrations = tables.applied_migrations()
        if not migrations:
            raise Refused("There is no site here to back up. Check --data-dir and DATABASE_URL.")
        if tables.unknown_migrations(migrations):
            raise Refused("A newer Speechboard has used this database. Back it up with that release.")
        for label, table in tables.tables_at(migrations).items():
            if label not in tables.LEFT_OUT:
                with (folder / label).open("w") as target:
                    tables.dump(table, target)
                columns[label] = tables.columns(table)
                keys |= tables.file_keys(table)
    return migrations, columns, keys


def _add_files(archive: zipfile.ZipFile, keys: set[str]) -> dict[str, str]:
    digests = {}
    for key in sorted(keys):
        try:
            source, _ = open_stream(key)
        except FileNotFoundError:
            continue
        with closing(source):
            # A bare ZipInfo is not compressed: the large files are archives and audio already.
            digests[key] = _add(archive, zipfile.ZipInfo(file_member(key)), source)
    return digests


def _add(archive: zipfile.ZipFile, member: str | zipfile.ZipInfo, source: IO[bytes]) -> str:
    digest = hashlib.sha256()
    with archive.open(member, "w", force_zip64=True) as copy:
        while chunk := source.read(CHUNK_BYTES):
            digest.update(chunk)
            copy.write(chunk)
    return digest.hexdigest()
