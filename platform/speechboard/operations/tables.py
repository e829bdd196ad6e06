"""The database as rows of JSON, in the shape that a set of migrations gives it.

Models come from the migrations and not from the code, so a later release reads an earlier one's rows as they were.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import islice
from typing import IO, Any
from uuid import UUID

from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from speechboard.core.storage import file_columns

Migration = tuple[str, str]
Table = type[models.Model]

# These mean nothing without the old site's secret key, disk or processes. The cache table has no model.
LEFT_OUT = {
    "accounts.tally",
    "challenges.orphan",
    "sessions.session",
    "submissions.arrival",
    "submissions.part",  # This is what the backups of 0.2.0 call a part's job.
    "submissions.partialupload",
    "submissions.partjob",  # An evaluation that finds no parts makes them again.
    "submissions.unfitworker",
    "submissions.workersighting",
}
FILLED_BY_MIGRATING = {"auth.permission", "contenttypes.contenttype"}
BATCH_ROWS = 200


def applied_migrations() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def unknown_migrations(migrations: Iterable[Migration]) -> list[str]:
    known = MigrationLoader(None).graph.nodes
    return [".".join(migration) for migration in migrations if migration not in known]


def pending_migrations() -> list[Migration]:
    return sorted(set(MigrationLoader(None).graph.nodes) - set(applied_migrations()))


def tables_at(migrations: Collection[Migration]) -> dict[str, Table]:
    state = MigrationLoader(None).graph.make_state(list(migrations))
    found = state.apps.get_models(include_auto_created=True)
    return {table._meta.label_lower: table for table in found if not table._meta.proxy}


def columns(table: Table) -> list[str]:
    return [field.attname for field in table._meta.local_concrete_fields]


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads inside see one moment, and block no writer. `atomic` would take SQLite's write lock."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(table: Table, target: IO[str]) -> None:
    for row in table._base_manager.order_by("pk").values(*columns(table)).iterator(BATCH_ROWS):
        target.write(json.dumps(row, default=_as_text) + "\n")


def file_keys(table: Table) -> set[str]:
    names = file_columns(table)
    return {key for name in names for key in table._base_manager.values_list(name, flat=True).iterator() if key}


def has_data() -> bool:
    tables = tables_at(applied_migrations())
    return any(tables[label]._base_manager.exists() for label in tables.keys() - LEFT_OUT - FILLED_BY_MIGRATING)


@contextmanager
def rebuilt_at(migrations: Collection[Migration]) -> Iterator[None]:
    """Replaces the site's tables by empty ones as of these migrations. A fault inside undoes all of it."""
    # SQLite changes tables only with foreign keys off, and cannot turn them off within a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        with connection.schema_editor() as editor:
            for table in tables_at(applied := applied_migrations()).values():
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table._meta.db_table)})
        if applied:
            MigrationRecorder(connection).flush()
        executor = MigrationExecutor(connection)
        everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
        executor.migrate(None, [step for step in everything if (step[0].app_label, step[0].name) in migrations])
        # On PostgreSQL this also defers the foreign keys that migrating made immediate. Rows refer in circles.
        connection.check_constraints()
        yield
        connection.check_constraints()


def load(table: Table, lines: Iterable[bytes]) -> None:
    """Rows go in by plain inserts, so that no default, signal or `auto_now` changes a value."""
    fields, quote = table._meta.local_concrete_fields, connection.ops.quote_name
    name, heads = quote(table._meta.db_table), ", ".join(quote(str(field.column)) for field in fields)
    rows = (
        [field.get_db_prep_save(field.to_python(row[field.attname]), connection) for field in fields]
        for row in map(json.loads, lines)
    )
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {name}")  # What a migration put there is in the backup too.
        while batch := list(islice(rows, BATCH_ROWS)):
            cursor.executemany(f"INSERT INTO {name} ({heads}) VALUES ({', '.join(['%s'] * len(fields))})", batch)
        for statement in connection.ops.sequence_reset_sql(no_style(), [table]):
            cursor.execute(statement)


def _as_text(value: Any) -> str:
    """Django's own encoder would cut times to milliseconds."""
    if isinstance(value, date | UUID):
        return str(value)
    raise TypeError(f"A backup has no form for {type(value).__name__}.")
