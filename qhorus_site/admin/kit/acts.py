"""The admin saves no row itself. Each change is a form that calls what the API calls, as `staff:<username>`."""

from collections.abc import Mapping
from typing import Any, ClassVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from messaging.db.threads import DATABASE_AWAY
from messaging.parties import Party
from messaging.refusals import Refusal
from qhorus_site.admin import outage
from qhorus_site.admin.kit.fields import for_people


class Act(forms.Form):
    template_name = "qhorus/fields.html"
    # Templates read the labels of these classes, and would otherwise try to call them.
    do_not_call_in_templates = True

    name: ClassVar[str]
    label: ClassVar[str]
    explanation: ClassVar[str] = ""
    dangerous: ClassVar[bool] = False
    # Whether it is what one comes to the page for, so that its form starts open.
    obvious = False

    def __init__(self, request: HttpRequest, subject: Any = None, data: Mapping[str, Any] | None = None) -> None:
        self.request, self.subject = request, subject
        self.party = Party.staff(request.user.get_username())
        super().__init__(data, initial=self.start(), auto_id=f"{self.name}-%s", label_suffix="")

    def start(self) -> dict[str, Any]:
        """What the fields hold at first."""
        return {}

    def applies(self) -> bool:
        """Whether to offer it. What it calls has the last word."""
        return True

    def carry_out(self, **given: Any) -> HttpResponse:
        raise NotImplementedError

    def attempt(self) -> HttpResponse | None:
        """None if nothing was done, and then the form's errors say why."""
        try:
            return self.carry_out(**self.cleaned_data) if self.is_valid() else None
        except Refusal as refusal:
            self.refused(refusal)
        except DATABASE_AWAY as error:
            self.refused(outage.refusal(error))
        return None

    def refused(self, refusal: Refusal) -> None:
        field, _, detail = (whole := for_people(refusal.detail)).partition(": ")
        self.add_error(*(field, detail) if detail and field in self.fields else (None, whole))

    def done(self, message: str, url: str = "") -> HttpResponse:
        messages.success(self.request, message)
        return redirect(url or self.request.path)
