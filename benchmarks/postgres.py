"""Scratch databases on the PostgreSQL server that BENCH_POSTGRES_URL names."""

import os
import secrets
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import psutil
import psycopg
from psycopg import sql

from benchmarks.rig import Rig

DEFAULT_URL = "postgresql://postgres@127.0.0.1:5432/postgres"


def missing() -> str | None:
    try:
        _connect().close()
    except psycopg.Error as error:
        return (
            "needs PostgreSQL: install it (`apt install postgresql`) and set BENCH_POSTGRES_URL to a user who may "
            f"create databases ({str(error).splitlines()[0]})"
        )
    return None


def settings() -> dict[str, str]:
    """The server's version, and the settings that decide whether a commit is durable."""
    names = ["server_version", "fsync", "synchronous_commit"]
    with _connect() as connection:
        return dict(connection.execute("SELECT name, setting FROM pg_settings WHERE name = ANY(%s)", [names]))


def new_database(name: str, template: str = "template1") -> str:
    """Replaces any database of that name, and returns its URL."""
    _execute(sql.SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(sql.Identifier(name)))
    _execute(sql.SQL("CREATE DATABASE {} TEMPLATE {}").format(sql.Identifier(name), sql.Identifier(template)))
    return _url_of(name)


def analyse(name: str) -> None:
    """What autovacuum would have done over the life of a real site."""
    with psycopg.connect(_url_of(name), autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")


def scratch_database(rig: Rig, template: str = "template1") -> str:
    """Create a database that is dropped with the rig, and return its URL."""
    name = f"qhorus_bench_{secrets.token_hex(6)}"
    url = new_database(name, template)
    rig.callback(_execute, sql.SQL("DROP DATABASE {} WITH (FORCE)").format(sql.Identifier(name)))
    if postmaster := _postmaster():
        rig.charge("database", postmaster)
    return url


def _url_of(name: str) -> str:
    return urlsplit(_url())._replace(scheme="postgresql", path=f"/{name}").geturl()


def _postmaster() -> psutil.Process | None:
    """The parent of all the server's processes, unless it runs on another host or in a container."""
    with _connect() as connection, suppress(psutil.Error):
        backend = psutil.Process(connection.info.backend_pid)
        if backend.name().startswith("postgres"):
            return backend.parent()
    return None


def _execute(statement: sql.Composed) -> None:
    with _connect() as connection:
        connection.execute(statement)


def _connect() -> psycopg.Connection[tuple[Any, ...]]:
    return psycopg.connect(_url(), autocommit=True, connect_timeout=5)


def _url() -> str:
    return os.environ.get("BENCH_POSTGRES_URL", DEFAULT_URL)
