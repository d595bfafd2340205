"""A model's list, and a page for each row with its facts and its acts. Django's editing forms are not reachable."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.utils import label_for_field, lookup_field
from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import capfirst

from messaging.input import numbers
from messaging.refusals import Invalid
from qhorus_site.admin.kit import cells, counting, links
from qhorus_site.admin.kit.acts import Act
from qhorus_site.admin.kit.filters import Before
from qhorus_site.admin.menu import LABELS


def column(field: str, label: str, look: Callable[[Any], Any] = cells.show, sortable: bool = False) -> Any:
    """A column or a fact that shows one attribute."""

    def cell(row: Any) -> Any:
        return look(getattr(row, field))

    cell.__name__ = field
    return admin.display(cell, description=label, ordering=field if sortable else None)


def id_in(text: str) -> int | None:
    """The id that a search or an address spells, if it is one."""
    with suppress(Invalid):
        return numbers.integer(text.strip().removeprefix("#"))
    return None


class Rows(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        self.result_list = list(self.result_list)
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


class Page(admin.ModelAdmin):
    change_list_template = "qhorus/list.html"
    page_template: ClassVar[str] = "qhorus/page.html"
    list_display_links = None
    list_per_page = 50
    list_max_show_all = 0
    actions = None
    ordering: Any = ("-pk",)
    paginator: Any = counting.CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    # What the list says while it has no rows.
    empty: ClassVar[str] = "Nothing here yet."
    # The field that names a row in its address.
    key: ClassVar[str] = "pk"
    facts: ClassVar[Sequence[Any]] = ()
    acts: ClassVar[Sequence[type[Act]]] = ()
    add_act: ClassVar[type[Act] | None] = None

    def heading(self, row: Any) -> str:
        return str(row)

    def prepare(self, rows: list[Any]) -> None:
        """Fetches what the columns need, for all the rows on a page at once."""

    def details(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        """What `page_template` needs besides the facts."""
        return {}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.add_act is not None and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self.acts) and super().has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # Django's free lookups would scan the history, and let a reader test guesses at a column that is not shown.
        return any(lookup == spec.parameter_name for spec in self.list_filter)  # type: ignore[union-attr]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return Rows

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        lookup = {"pk": id_in(object_id)} if self.key == "pk" else {f"{self.key}__iexact": object_id}
        return self.get_queryset(request).filter(**lookup).first()

    def route(self, pattern: str, view: Callable[..., Any], name: str) -> URLPattern:
        name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        return path(pattern, self.admin_site.admin_view(view), name=name)

    def render(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        return self.admin_site.render(request, template, title, opts=self.opts, **context)  # type: ignore[attr-defined]

    def row(self, request: HttpRequest, key: str) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (found := self.get_object(request, key)) is None:
            raise Http404(f"There is no such {self.opts.verbose_name}.")
        return found

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(request, {"title": LABELS[self.opts.label_lower], **(extra_context or {})})

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if self.add_act is None or not self.has_add_permission(request):
            raise PermissionDenied
        form = self.add_act(request, data=request.POST if request.method == "POST" else None)
        return form.attempt() or self.render(request, "qhorus/act.html", form.label, form=form)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        row, tried = self.row(request, object_id), None
        allowed = {act.name: act for act in self.acts} if self.has_change_permission(request) else {}
        if request.method == "POST":
            if (act := allowed.get(request.POST.get("act", ""))) is None:
                raise PermissionDenied
            tried = act(request, row, request.POST.copy())
            if response := tried.attempt():
                return response
            row = self.row(request, object_id)
        self.prepare([row])
        forms = [tried if tried and name == tried.name else act(request, row) for name, act in allowed.items()]
        return self.render(
            request,
            self.page_template,
            self.heading(row),
            row=row,
            facts=[self._fact(name, row) for name in self.facts or self.list_display],
            forms=[form for form in forms if form.is_bound or form.applies()],
            tried=tried,
            read_only=self.acts and not allowed,
            **self.details(request, row),
        )

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        return redirect(links.page(self.model, object_id))

    def _fact(self, name: Any, row: Any) -> tuple[str, Any]:
        return capfirst(label_for_field(name, self.model, self)), cells.show(lookup_field(name, row, self)[2])
