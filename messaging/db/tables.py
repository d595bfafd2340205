"""SQL for the hot paths, derived from the models and the same on SQLite and PostgreSQL.

The ORM spends far longer building one of these statements than the database spends running it.
"""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from operator import itemgetter
from typing import Any, Generic, TypeVar

from django.db import connection, models
from django.db.models.base import ModelState

M = TypeVar("M", bound=models.Model)


def run(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall() if cursor.description else []


def marks(values: Collection[Any]) -> str:
    """The placeholders of an `IN (...)` list."""
    return ",".join(["%s"] * len(values)) or "NULL"


def none_of(column: str, values: Collection[Any]) -> str:
    return f"{column} NOT IN ({marks(values)})" if values else "1=1"


# A transaction stamps all its rows with one time.
@lru_cache(maxsize=256)
def stored_time(moment: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)


def _loaded_time(moment: datetime) -> datetime:
    # Django keeps both databases in UTC, and SQLite's values come back naive.
    return moment.replace(tzinfo=UTC)


Codec = tuple[Callable[[Any], Any], Callable[[Any], Any]]
CODECS: dict[type, Codec] = {
    models.DateTimeField: (stored_time, _loaded_time),
    models.JSONField: (json.dumps, json.loads),
}


class Table(Generic[M]):
    def __init__(self, model: type[M], mutable: Sequence[str] = ()) -> None:
        """Saving a row that exists updates its `mutable` columns."""
        fields = [f for f in model._meta.concrete_fields if not f.auto_created]
        self.model = model
        self.name = model._meta.db_table
        self.names = [f.attname for f in fields]
        self.columns = ", ".join(f'"{name}"' for name in self.names)
        self._nulls = dict.fromkeys(self.names)
        self._values = itemgetter(*self.names)
        self._codecs = [(i, *CODECS[type(f)]) for i, f in enumerate(fields) if type(f) in CODECS]
        self._save = f"INSERT INTO {self.name} ({self.columns}) VALUES ({marks(fields)})"
        if mutable:
            updates = ", ".join(f'"{name}" = excluded."{name}"' for name in mutable)
            self._save += f" ON CONFLICT (id) DO UPDATE SET {updates}"

    def new(self, **values: Any) -> M:
        """An instance whose other fields are null, without the cost of `Model.__init__`."""
        return self._instance(self._nulls | values)

    def changed(self, row: M, changes: dict[str, Any]) -> M:
        """A copy with changes. The original may already be part of someone's answer."""
        return self._instance(row.__dict__ | changes)

    def where(self, clause: str, params: Sequence[Any] = ()) -> list[M]:
        return self.query(f"SELECT {self.columns} FROM {self.name} WHERE {clause}", params)

    def query(self, sql: str, params: Sequence[Any]) -> list[M]:
        found = []
        for row in map(list, run(sql, params)):
            for i, _, load in self._codecs:
                if row[i] is not None:
                    row[i] = load(row[i])
            found.append(self._instance(dict(zip(self.names, row, strict=True))))
        return found

    def save(self, instances: Iterable[M]) -> None:
        rows = [list(self._values(instance.__dict__)) for instance in instances]
        for i, store, _ in self._codecs:
            for row in rows:
                if row[i] is not None:
                    row[i] = store(row[i])
        if rows:
            with connection.cursor() as cursor:
                cursor.executemany(self._save, rows)

    def _instance(self, values: dict[str, Any]) -> M:
        instance = object.__new__(self.model)
        values["_state"] = ModelState()
        instance.__dict__ = values
        return instance
