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
    if not database["NAME"]:
        raise ValueError("it must end with the database's name.")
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
    given = database.get("OPTIONS", {})
    session = {
        "lock_timeout": f"{LOCK_SECONDS}s",
        "idle_in_transaction_session_timeout": f"{LOCK_SECONDS}s",
        # A server that froze while it was being sent rows is not idle.
        "tcp_user_timeout": f"{LOCK_SECONDS}s",
        "jit": "off",
    }
    options = " ".join([*(f"-c {name}={value}" for name, value in session.items()), given.get("options", "")])
    client = {
        "application_name": "qhorus",
        "connect_timeout": 3,
        # A host that has vanished is given up in seconds, where the system's defaults take from minutes to hours.
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "tcp_user_timeout": 10_000,
    }
    return {**database, "OPTIONS": {**client, **given, "options": options}}


_default = setting("DATABASE_URL", configured, None) or sqlite(str(generated(DATA_DIR / "qhorus.sqlite3", bytes)))
# Long-lived threads keep their connections. Those that serve one page close theirs: see pages.py.
DATABASES: dict[str, dict[str, Any]] = {"default": {**_default, "CONN_MAX_AGE": None}}
