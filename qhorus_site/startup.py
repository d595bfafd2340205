"""Makes the database ready for use. Several processes may do so at once."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

ADVISORY_LOCK = int.from_bytes(b"qhorus")


@contextmanager
def migrated() -> Iterator[None]:
    """Migrates, and keeps other starting processes out until the block ends."""
    try:
        with _postgresql_lock() if connection.vendor == "postgresql" else _file_lock():
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False)
            yield
    finally:
        connection.close()


@contextmanager
def _postgresql_lock() -> Iterator[None]:
    # Both the setting and the lock end with the connection.
    with connection.cursor() as cursor:
        cursor.execute("SET lock_timeout = 0")
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
    yield


@contextmanager
def _file_lock() -> Iterator[None]:
    with open(f"{connection.settings_dict['NAME']}-start", "a", opener=partial(os.open, mode=0o600)) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def remember_address(url: str) -> None:
    with suppress(OSError), open(_address_file(), "w", opener=partial(os.open, mode=0o600)) as file:
        file.write(url)


def site_url() -> str:
    """Where this site answers, for the commands that tell others: as set, else where `serve` last listened."""
    served = _address_file().read_text() if _address_file().exists() else ""
    return settings.QHORUS_PUBLIC_URL or served or "http://127.0.0.1:8000"


def _address_file() -> Path:
    return settings.QHORUS_DATA_DIR / "address"


def create_first_user() -> str | None:
    """On a site with no users, makes an administrator and says how to sign in."""
    if User.objects.exists():
        return None
    username = os.environ.get("DJANGO_SUPERUSER_USERNAME") or "admin"
    given = os.environ.get("DJANGO_SUPERUSER_PASSWORD")
    password = given or secrets.token_urlsafe(12)
    User.objects.create_superuser(username, password=password)
    return f"Sign in as {username}" + ("." if given else f" with the password {password} (shown only now).")
