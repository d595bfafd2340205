"""Moves a site from SQLite to PostgreSQL, row for row, so that every id, key and hash stays as it was."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, models, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.recorder import MigrationRecorder

from messaging.models import Entry
from messaging.refusals import Invalid

SOURCE = "source"


def import_sqlite(file: Path) -> int:
    """Fills the site's database, which must be new, in one transaction. Returns the number of rows."""
    tables = [m for m in apps.get_models(include_auto_created=True) if m._meta.managed and not m._meta.proxy]
    with _alone_with(file) as source, transaction.atomic(), connection.cursor() as cursor:
        if Entry.objects.exists() or User.objects.exists():
            raise Invalid("The database that DATABASE_URL names already holds a site. Give it a new one.")
        if _version(source) != _version(connection):
            raise Invalid(f"{file} holds no site of this version of Qhorus. Start `serve` on it once, then stop it.")
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        rows = sum(_replace(cursor, model) for model in tables)
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
        cursor.execute("ANALYZE")
    return rows


@contextmanager
def _alone_with(file: Path) -> Iterator[DatabaseWrapper]:
    """What a running server wrote after the copy would be left behind."""
    options = {"timeout": 1, "init_command": "PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT"}
    with closing(DatabaseWrapper({**connection.settings_dict, "NAME": file, "OPTIONS": options}, SOURCE)) as source:
        try:
            source.ensure_connection()
        except DatabaseError as error:
            raise Invalid(f"Cannot take {file}: {error}. It must be a site's database, with no server on it.") from None
        connections[SOURCE] = source
        yield source


def _version(database: Any) -> set[tuple[str, str]]:
    return set(MigrationRecorder(database).applied_migrations())


def _replace(cursor: Any, model: type[models.Model]) -> int:
    """Foreign keys are checked at the commit, so the tables may come in any order."""
    database, fields, quote = cursor.db, model._meta.concrete_fields, cursor.db.ops.quote_name
    table, columns = quote(model._meta.db_table), ", ".join(quote(field.column) for field in fields)
    # Migrations make a few first rows. The append-only tables have none, and refuse even an empty DELETE.
    if model._base_manager.exists():
        cursor.execute(f"DELETE FROM {table}")
    rows = model._base_manager.using(SOURCE).order_by("pk").values_list(*(field.attname for field in fields))
    with database.wrap_database_errors, cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
        for row in rows.iterator(chunk_size=100):
            copy.write_row([field.get_db_prep_save(value, database) for field, value in zip(fields, row, strict=True)])
    return int(cursor.rowcount)
