from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection

from messaging.refusals import Refusal
from qhorus_site import startup
from qhorus_site.operations.move import import_sqlite


class Command(BaseCommand):
    help = "Copies a stopped SQLite site into the new PostgreSQL database that DATABASE_URL names."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="the site's data directory, a backup, or the SQLite file")

    def handle(self, path: Path, **_: Any) -> None:
        if connection.vendor != "postgresql":
            raise CommandError("Set DATABASE_URL to the PostgreSQL database that is to hold the site.")
        path = path.expanduser()
        file = path / "qhorus.sqlite3" if path.is_dir() else path
        if not file.is_file():
            raise CommandError(f"There is no file {file}.")
        try:
            with startup.migrated():
                rows = import_sqlite(file)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None
        self.stdout.write(f"Copied {rows:,} rows. Keep the site's keys, and check the result with verify_ledger.")
