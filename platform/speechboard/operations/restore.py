"""Fills an empty site from a backup. Nothing is unpacked by the names that the zip gives."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection
from django.db.models import QuerySet

from speechboard.core.errors import Refused
from speechboard.core.jobs import WAITING_BEFORE, Job
from speechboard.operations import tables
from speechboard.operations.manifest import FORMAT, MANIFEST, Header, Manifest, file_member, rows_member
from speechboard.submissions.models import WorkerSighting
from speechboard.workers.runner import HANDLERS

MAX_MANIFEST_BYTES = 512 << 20


def restore(source: IO[bytes]) -> Manifest:
    _require_empty_site()
    with _reading("its list of contents"):
        archive = zipfile.ZipFile(source)
        manifest = _read_manifest(archive)
    kept = _tables_of(manifest)
    _verify(archive, manifest)
    _require_empty_site()  # Verifying takes a while, so the site may have changed.
    try:
        with tables.rebuilt_at(manifest.migrations):
            for label, table in kept.items():
                with archive.open(rows_member(label)) as lines:
                    tables.load(table, lines)
            # Files are stored before the commit, so that a restore that is cut short can simply be run again.
            for key, digest in manifest.files.items():
                _put_file(archive, key, digest)
    except (DataError, IntegrityError) as error:
        raise Refused(
            f"The database refused a row, and is as it was: {error}\nMend the row on the old site, and back up again."
        ) from None
    call_command("migrate", verbosity=0)
    call_command("createcachetable", verbosity=0)
    for model in HANDLERS:
        _hand_back(model._default_manager.all())
    return manifest


def _require_empty_site() -> None:
    if tables.unknown_migrations(tables.applied_migrations()) or tables.has_data():
        raise Refused("This site has data. Restore into a new --data-dir, or a new database in DATABASE_URL.")
    if WorkerSighting._meta.db_table in connection.introspection.table_names() and WorkerSighting.alive().exists():
        raise Refused("This site is running. Stop it and its workers, then restore.")


@contextmanager
def _reading(part: str) -> Iterator[None]:
    try:
        yield
    # zipfile raises RuntimeError for a damaged flag or method, and OSError for a damaged offset.
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError):
        raise Refused(
            f"This is not a whole Speechboard backup: {part} is missing or damaged. "
            "Nothing was changed. Copy it again, or use another."
        ) from None


def _read_manifest(archive: zipfile.ZipFile) -> Manifest:
    with archive.open(MANIFEST) as file:
        text = file.read(MAX_MANIFEST_BYTES)
    header = Header.model_validate_json(text)
    if header.format <= FORMAT:
        manifest = Manifest.model_validate_json(text)
        if not tables.unknown_migrations(manifest.migrations):
            return manifest
    raise Refused(f"This backup is from a newer Speechboard, {header.release!r}. Upgrade, then restore it.")


def _tables_of(manifest: Manifest) -> dict[str, tables.Table]:
    found = tables.tables_at(manifest.migrations)
    kept = {label: table for label, table in found.items() if label not in tables.LEFT_OUT}
    expected = {label: set(tables.columns(table)) for label, table in kept.items()}
    if not kept or expected != {label: set(rows.columns) for label, rows in manifest.tables.items()}:
        raise Refused("This backup's tables do not fit its migrations. Restore it with the build that made it.")
    return kept


def _verify(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    digests = {rows_member(label): rows.sha256 for label, rows in manifest.tables.items()}
    digests |= {file_member(key): digest for key, digest in manifest.files.items()}
    for name, digest in digests.items():
        with _reading(name), archive.open(name) as member:
            if _sha256(member) != digest:
                raise zipfile.BadZipFile


def _put_file(archive: zipfile.ZipFile, key: str, digest: str) -> None:
    """The file may be there already: from an earlier try, or in a bucket that outlived its database."""
    with suppress(FileNotFoundError):
        with default_storage.open(key) as present:
            if _sha256(present) == digest:
                return
        default_storage.delete(key)
    with archive.open(file_member(key)) as member:
        default_storage.save(key, File(member))


def _sha256(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()


def _hand_back(jobs: QuerySet[Job]) -> None:
    """The workers that held these leases are gone, and the time since the backup is no job's fault."""
    for job in jobs.filter(status__in=WAITING_BEFORE):
        job.hand_back()
    jobs.exclude(due_at=None).update(waiting_since=None)
