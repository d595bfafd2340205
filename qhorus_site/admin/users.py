"""Staff accounts: Django's own pages, cut down to a name and a role, and the sign-ins that are locked out."""

from typing import Any

from axes.models import AccessAttempt
from django import forms
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters

from qhorus_site.admin.kit import cells, links
from qhorus_site.admin.kit.acts import Act
from qhorus_site.admin.kit.lists import Listing, column
from qhorus_site.admin.kit.pages import Page

ROLES = "A Viewer reads. A Resolver also acts on commitments and alerts. An Administrator does everything."


class Users(Listing, UserAdmin):
    list_display = ("username", "role", column("is_active", "active"), column("last_login", "signed in", cells.when))
    list_display_links = ("username",)
    list_filter = ()
    ordering = ("username",)
    search_help_text = "Name or email"
    filter_horizontal = ()
    fieldsets = ((None, {"fields": ("username", "password", "email", "groups", "is_active", "is_superuser")}),)
    add_fieldsets = ((None, {"fields": ("username", "password1", "password2", "groups")}),)

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("groups")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        # The ledger knows staff by name, so a name is never changed, or freed for someone else by a deletion.
        return ("username",) if obj else ()

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        roles = db_field.related_model.objects.order_by("id")
        return forms.ModelMultipleChoiceField(
            roles, widget=forms.CheckboxSelectMultiple, required=False, label="Role", help_text=ROLES
        )

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)

    # Django hashes a new password inside a transaction, which on SQLite would keep every agent's send waiting.
    @method_decorator(sensitive_post_parameters())
    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return self._add_view(request, form_url, extra_context)  # type: ignore[attr-defined]

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        return self._changeform_view(request, object_id, form_url, extra_context)  # type: ignore[attr-defined]

    @admin.display
    def role(self, row: User) -> str:
        return "Superuser" if row.is_superuser else ", ".join(group.name for group in row.groups.all())


class Roles(Listing, GroupAdmin):
    list_display_links = ("__str__",)
    search_fields = ()


class Unlock(Act):
    name, label, obvious = "unlock", "Unlock", True
    explanation = "Forgets these failures, so that this user can sign in from this address at once."

    def carry_out(self, **given: Any) -> HttpResponse:
        self.subject.delete()
        return self.done("Unlocked.", links.rows(AccessAttempt))


class FailedSignIns(Page):
    empty = "Nobody has failed to sign in lately."
    list_display = (
        "attempt",
        "ip_address",
        column("failures_since_start", "failures"),
        column("attempt_time", "latest", cells.when),
    )
    acts = (Unlock,)

    def heading(self, row: AccessAttempt) -> str:
        return f"Failed sign-ins as {row.username}"

    @admin.display(description="username")
    def attempt(self, row: AccessAttempt) -> str:
        return cells.link(links.page(AccessAttempt, row.pk), row.username or "(none)")
