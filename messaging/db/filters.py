"""Filters that use the right index on SQLite, which has no statistics to tell a narrow one from a wide one."""

from typing import Any, TypeVar

from django.db.models import Func, QuerySet
from django.db.models.lookups import In

Rows = TypeVar("Rows", bound=QuerySet[Any])


class Unindexed(Func):
    template = "%(expressions)s"

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="+%(expressions)s", **extra)


def narrowest_first(rows: Rows, **wanted: Any) -> Rows:
    """Only the first filter that is not None may use its index. A list means any of its values."""
    given = [
        (name, value if isinstance(value, list) else [value]) for name, value in wanted.items() if value is not None
    ]
    for place, (name, values) in enumerate(given):
        rows = rows.filter(In(Unindexed(name), values)) if place else rows.filter(**{f"{name}__in": values})
    return rows
