"""Counts that stop early or read only active work, so that no page takes longer as the history grows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Func, OuterRef, QuerySet, Subquery

from commitments.models import IS_ACTIVE, Commitment

MOST = 2000
# For an agent's row. It reads only the index of active work.
OWED = Subquery(Commitment.objects.filter(IS_ACTIVE, obligor=OuterRef("name")).values(n=Func("id", function="COUNT")))


def count(rows: QuerySet[Any]) -> int:
    """Exact up to `MOST`, and one more than that for all beyond."""
    return rows.order_by().values("pk")[: MOST + 1].count()


def figure(number: int) -> str:
    """How to write the result of `count`."""
    return f"{MOST:,}+" if number > MOST else f"{number:,}"


@dataclass(frozen=True)
class Tile:
    """A count that links to its rows."""

    label: str
    count: int
    url: str
    tone: str


class CappedPaginator(Paginator):
    object_list: QuerySet[Any]

    @cached_property
    def count(self) -> int:
        return count(self.object_list)
