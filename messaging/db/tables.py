"""Loads and saves rows for the hot paths, with SQL derived from the models.

The ORM spends far longer building one of these statements than the database spends running it.
"""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, islice
from operator import itemgetter
from typing import Any, Generic, TypeVar

import msgspec
from django.db import connection, models
from django.db.models.base import ModelState

from messaging.db import sql

M = TypeVar("M", bound=models.Model)
ROWS_PER_INSERT = 20


# A transaction stamps all its rows with one time.
@lru_cache(maxsize=256)
def _stored_time(moment: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)


@lru_cache(maxsize=256)
def _loaded_time(moment: datetime) -> datetime:
    # Django keeps both databases in UTC, and SQLite's values come back naive.
    return moment.replace(tzinfo=UTC)


Codec = tuple[Callable[[Any], Any], Callable[[Any], Any]]
CODECS: dict[type, Codec] = {
    models.DateTimeField: (_stored_time, _loaded_time),
    models.JSONField: (json.dumps, json.loads),
}
# What is on an instance and is not a column, such as `_state`, is left for PostgreSQL to ignore.
_as_json = msgspec.json.Encoder(enc_hook=lambda _: None).encode


class Table(Generic[M]):
    def __init__(self, model: type[M], mutable: Sequence[str] = (), **derived: str) -> None:
        """Saving a row that exists updates its `mutable` columns. `derived` is SQL for read-only attributes."""
        fields = [f for f in model._meta.concrete_fields if not f.auto_created or mutable]
        self.model = model
        self.name = model._meta.db_table
        self.names = [f.attname for f in fields]
        self.columns = ", ".join(f'"{name}"' for name in self.names)
        self.selected = ", ".join([self.columns, *(f"{expression} AS {name}" for name, expression in derived.items())])
        self._attributes = [*self.names, *derived]
        self._nulls = dict.fromkeys(self.names)
        self._values = itemgetter(*self.names)
        self._codecs = [(i, *CODECS[type(f)]) for i, f in enumerate(fields) if type(f) in CODECS]
        updates = ", ".join(f'"{name}" = excluded."{name}"' for name in mutable)
        self._on_conflict = updates and f" ON CONFLICT (id) DO UPDATE SET {updates}"
        source = f"SELECT {self.columns} FROM json_populate_recordset(NULL::{self.name}, %s)"
        self._insert_json = f"INSERT INTO {self.name} ({self.columns}) {source}{self._on_conflict}"

    def new(self, **values: Any) -> M:
        """An instance whose other fields are null, without the cost of `Model.__init__`."""
        return self._instance(self._nulls | values)

    def changed(self, row: M, changes: dict[str, Any]) -> M:
        """A copy with changes. The original may already be part of someone's answer."""
        return self._instance(row.__dict__ | changes)

    def where(self, clause: str, params: Sequence[Any] = ()) -> list[M]:
        return self.query(f"SELECT {self.selected} FROM {self.name} WHERE {clause}", params)

    def query(self, statement: str, params: Sequence[Any]) -> list[M]:
        found = []
        for row in map(list, sql.run(statement, params)):
            for i, _, load in self._codecs:
                if row[i] is not None:
                    row[i] = load(row[i])
            found.append(self._instance(dict(zip(self._attributes, row, strict=True))))
        return found

    def _insert_rows(self, instances: Collection[M]) -> None:
        """Leaves out the columns that are null in every row: sqlite3 takes longer over a None than over a value."""
        columns: list[Sequence[Any]] = list(zip(*[self._values(row.__dict__) for row in instances], strict=True))
        used = tuple([i for i, column in enumerate(columns) if column.count(None) < len(column)])
        for i, store, _ in self._codecs:
            if i in used:
                columns[i] = [None if value is None else store(value) for value in columns[i]]
        rows = zip(*[columns[i] for i in used], strict=True)
        # sqlite3 gives up the GIL for each execution, and must wait to get it back, so one takes many rows.
        full, rest = divmod(len(instances), ROWS_PER_INSERT)
        for count, times in ((ROWS_PER_INSERT, full), (1, rest)):
            if times:
                values = [list(chain.from_iterable(islice(rows, count))) for _ in range(times)]
                sql.cursor().executemany(self._insert(used, count), values)

    @lru_cache(maxsize=256)  # noqa: B019  (tables live for ever anyway)
    def _insert(self, used: tuple[int, ...], count: int) -> str:
        names = ", ".join(f'"{self.names[i]}"' for i in used)
        values = ", ".join([f"({sql.marks(used)})"] * count)
        return f"INSERT INTO {self.name} ({names}) VALUES {values}{self._on_conflict}"

    def _instance(self, values: dict[str, Any]) -> M:
        instance = object.__new__(self.model)
        values["_state"] = ModelState()
        instance.__dict__ = values
        return instance


def save(unsaved: Mapping[Table[Any], Collection[Any]], query: str = "", *params: Any) -> list[tuple[Any, ...]]:
    """Also returns what `query` finds, as things stood before."""
    tables = {table: instances for table, instances in unsaved.items() if instances}
    if tables and sql.on_postgresql():
        # A statement costs a round trip here, and a parameter costs more than a row does, so all go as one.
        inserts = ", ".join(f"saved{i} AS ({table._insert_json})" for i, table in enumerate(tables))
        documents = [_as_json([row.__dict__ for row in rows]).decode() for rows in tables.values()]
        return sql.run(f"WITH {inserts} {query or 'SELECT WHERE false'}", [*documents, *params])
    found = sql.run(query, params) if query else []
    for table, instances in tables.items():
        table._insert_rows(instances)
    return found
