from typing import Any

import environ

from messaging.datadir import generated
from qhorus_site.settings.environment import DATA_DIR, setting

# How long a write waits for the lock, and how long a frozen server may keep it.
LOCK_SECONDS = 5


def configured(url: str) -> dict[str, Any]:
    scheme = url.partition("://")[0]
    if scheme not in ("postgres", "postgresql", "sqlite"):
        raise ValueError("it must start with postgresql:// or sqlite://.")
    database = environ.Env.db_url_config(url)
    return sqlite(database["NAME"]) if scheme == "sqlite" else postgresql(database)


def sqlite(path: str) -> dict[str, Any]:
    if path == ":memory:":
        raise ValueError("an SQLite database must be a file.")
    pragmas = ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON")
    return {
        "ENGINE": "messaging.db.sqlite",
        "NAME": path,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": LOCK_SECONDS,
            "init_command": ";".join(f"PRAGMA {pragma}" for pragma in pragmas),
        },
    }


def postgresql(database: dict[str, Any]) -> dict[str, Any]:
    bounds = f"-c lock_timeout={LOCK_SECONDS}s -c idle_in_transaction_session_timeout={LOCK_SECONDS}s"
    return {**database, "OPTIONS": {"connect_timeout": 3, "options": bounds, **database.get("OPTIONS", {})}}


_default = setting("DATABASE_URL", configured, None) or sqlite(str(generated(DATA_DIR / "qhorus.sqlite3", bytes)))
# Long-lived threads keep their connections. Those that serve one page close theirs: see asgi.py.
DATABASES: dict[str, dict[str, Any]] = {"default": {**_default, "CONN_MAX_AGE": None}}
