"""Django's change list, with a count that stops early and only the filters that it names."""

from collections.abc import Callable
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from qhorus_site.admin.kit import cells, counting
from qhorus_site.admin.kit.filters import Before
from qhorus_site.admin.menu import LABELS


def column(field: str, label: str, look: Callable[[Any], Any] = cells.show, sortable: bool = False) -> Any:
    """A column or a fact that shows one attribute."""

    def cell(row: Any) -> Any:
        return look(getattr(row, field))

    cell.__name__ = field
    return admin.display(cell, description=label, ordering=field if sortable else None)


class Rows(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        self.result_list = list(self.result_list) if self.result_count else []
        self.model_admin.prepare(self.result_list)  # type: ignore[attr-defined]
        self.narrowed = self.has_active_filters or bool(self.query)
        self.figure = counting.figure(self.result_count)
        self.previous = self.page_num > 1 and self.get_query_string({PAGE_VAR: self.page_num - 1})
        self.first_row = (self.page_num - 1) * self.list_per_page + 1
        self.last_row = self.first_row + len(self.result_list) - 1
        self.next = self._next()

    def _next(self) -> str | None:
        if not self.multi_page or self.last_row >= self.result_count:
            return None
        if self.last_row < counting.MOST or Before not in self.list_filter:
            return self.get_query_string({PAGE_VAR: self.page_num + 1})
        return self.get_query_string({Before.parameter_name: self.result_list[-1].pk})


class Listing(admin.ModelAdmin):
    change_list_template = "qhorus/list.html"
    list_display_links: Any = None
    list_per_page = 50
    list_max_show_all = 0
    actions = None
    ordering: ClassVar[Any] = ("-pk",)
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    # What the list says while it has no rows.
    empty: ClassVar[str] = "Nothing here yet."

    def prepare(self, rows: list[Any]) -> None:
        """Fetches what the columns need, for all the rows on a page at once."""

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # Django's free lookups would scan the history, and let a reader test guesses at a column that is not shown.
        return any(lookup == spec.parameter_name for spec in self.list_filter)  # type: ignore[union-attr]

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *args: Any, **kwargs: Any) -> Paginator:
        # Only a list that grows with the history has `Before`, and so a way on past the rows that are counted.
        return (counting.CappedPaginator if Before in self.list_filter else Paginator)(queryset, per_page)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return Rows

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(request, {"title": LABELS[self.opts.label_lower], **(extra_context or {})})
