import sqlite3
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection

from messaging.models import Head
from qhorus_site.operations.backup import back_up


class Command(BaseCommand):
    help = "Copies the embedded database and the site's keys to a new folder. The server may keep running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="the folder to make")

    def handle(self, path: Path, **_: Any) -> None:
        if connection.vendor != "sqlite":
            keys = f"{settings.QHORUS_SIGNING_KEY_FILE} and the secret key"
            raise CommandError(f"This site is on PostgreSQL. Back it up with pg_dump, and keep {keys} too.")
        if Head._meta.db_table not in connection.introspection.table_names():
            raise CommandError(f"There is no site in {connection.settings_dict['NAME']}. Set QHORUS_DATA_DIR.")
        path = path.expanduser().resolve()
        if path.exists() and (path.is_file() or any(path.iterdir())):
            raise CommandError(f"{path} already exists. Name a new folder.")
        try:
            back_up(path)
        except (OSError, sqlite3.Error) as error:
            raise CommandError(f"Cannot write {path}: {error}") from None
        self.stdout.write(f"Backed up to {path}. To restore, copy that folder and set QHORUS_DATA_DIR to the copy.")
