"""A model's list, and a page for each row with its facts and its acts. Django's editing forms are not reachable."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from django.contrib.admin.utils import label_for_field, lookup_field
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import capfirst

from messaging.input import numbers
from messaging.refusals import Invalid
from qhorus_site.admin.kit import cells, links
from qhorus_site.admin.kit.acts import Act
from qhorus_site.admin.kit.lists import Listing


def id_in(text: str) -> int | None:
    """The id that a search or an address spells, if it is one."""
    with suppress(Invalid):
        return numbers.integer(text.strip().removeprefix("#"))
    return None


class Page(Listing):
    page_template: ClassVar[str] = "qhorus/page.html"
    # The field that names a row in its address.
    key: ClassVar[str] = "pk"
    facts: ClassVar[Sequence[Any]] = ()
    acts: ClassVar[Sequence[type[Act]]] = ()
    add_act: ClassVar[type[Act] | None] = None

    def heading(self, row: Any) -> str:
        return str(row)

    def details(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        """What `page_template` needs besides the facts."""
        return {}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.add_act is not None and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self.acts) and super().has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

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
        facts = (self._fact(name, row) for name in self.facts or self.list_display)
        forms = [tried if tried and name == tried.name else act(request, row) for name, act in allowed.items()]
        return self.render(
            request,
            self.page_template,
            self.heading(row),
            row=row,
            facts=[(label, value) for label, value in facts if value != cells.NOTHING],
            forms=[form for form in forms if form.is_bound or form.applies()],
            tried=tried,
            read_only=self.acts and not allowed,
            **self.details(request, row),
        )

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        return redirect(links.page(self.model, object_id))

    def _fact(self, name: Any, row: Any) -> tuple[str, Any]:
        return capfirst(str(label_for_field(name, self.model, self))), cells.show(lookup_field(name, row, self)[2])
