"""The admin site: its front page, its menu, and what all its pages share."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib import admin
from django.contrib.admin.exceptions import DisallowedModelAdminLookup
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path

from qhorus_site.admin.commitments import approvals
from qhorus_site.admin.overview.page import overview

# Agents' text is escaped wherever it shows. Should that ever fail, the browser still runs none of it.
POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'"
DENIED = "Your role does not allow this. An administrator can change that under Users."


class Site(admin.AdminSite):
    site_title = site_header = "Qhorus"
    site_url = None
    enable_nav_sidebar = False

    def get_urls(self) -> list[Any]:
        view = partial(self.summary, "Approvals", "qhorus/approvals.html", approvals.queue)
        return [path("approvals/", self.admin_view(view), name="approvals"), *super().get_urls()]

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return self.summary("Overview", "qhorus/overview.html", overview, request)

    def summary(self, title: str, template: str, read: Callable[[HttpRequest], Any], request: HttpRequest) -> Any:
        """A page that belongs to no one model."""
        if not request.user.has_perm("commitments.view_commitment"):
            raise PermissionDenied
        return self.render(request, template, title, **read(request))

    def render(self, request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
        request.current_app = self.name
        return TemplateResponse(request, template, {**self.each_context(request), "title": title, **context})

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            try:
                if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
                    return self._refuse(request, 400, "Bad address", "It holds a NUL character.")
                response = view(request, *args, **kwargs)
            except PermissionDenied:
                return self._refuse(request, 403, "Not allowed", DENIED)
            except (DisallowedModelAdminLookup, IncorrectLookupParameters):
                return self._refuse(request, 400, "Bad address", "It names a filter that this list does not have.")
            except Http404 as error:
                return self._refuse(request, 404, "Not found", str(error) or "There is no such page.")
            response["Content-Security-Policy"] = POLICY
            return response

        return super().admin_view(guarded, cacheable)

    def _refuse(self, request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
        response = self.render(request, "qhorus/refused.html", title, detail=detail)
        response.status_code = status
        return response
