"""Watchdogs: what raises an alert, and where it goes."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from messaging.input import names
from qhorus_site.admin.alerts import Hush
from qhorus_site.admin.kit import cells, fields, links
from qhorus_site.admin.kit.acts import Act
from qhorus_site.admin.kit.lists import column
from qhorus_site.admin.kit.pages import Page
from telemetry.delivery import destinations
from telemetry.models import Watchdog
from telemetry.watchdogs import acts
from telemetry.watchdogs.conditions import CONDITIONS


class Change(Act):
    name, label = "change", "Change"
    threshold = fields.Parsed(str, "10 min, or 80", required=False, help_text="If empty, the condition's default.")
    channel = fields.Parsed(names.name, "", "channels", required=False, help_text="If empty, all channels.")
    destinations = fields.Paragraph("One on each line.", 3, required=False, help_text=destinations.HELP)
    enabled = forms.BooleanField(required=False, initial=True)

    def start(self) -> dict[str, Any]:
        if (dog := self.subject) is None:
            return {}
        return {
            "threshold": dog.threshold if dog.threshold is None else f"{dog.threshold:.15g}",
            "channel": dog.channel,
            "destinations": "\n".join(destinations.labels(dog)),
            "enabled": dog.enabled,
        }

    def clean_destinations(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["destinations"].splitlines() if line.strip()]

    def carry_out(self, **given: Any) -> HttpResponse:
        acts.change(self.party, self.subject.pk, given)
        return self.done("Changed the watchdog.")


class Create(Change):
    name, label = "create", "Add a watchdog"
    condition = forms.ChoiceField(choices=lambda: {n: f"{cells.words(n)}: {c.__doc__}" for n, c in CONDITIONS.items()})
    field_order = ["condition"]

    def carry_out(self, **given: Any) -> HttpResponse:
        return self.done("Added the watchdog.", links.page(Watchdog, acts.create(self.party, given).pk))


class NewSecret(Act):
    name, label, dangerous = "secret", "Replace its secret", True
    explanation = "Its webhooks' receivers need the new one."

    def carry_out(self, **given: Any) -> HttpResponse:
        acts.change(self.party, self.subject.pk, {"secret": None})
        return self.done("Replaced its secret.")


class Delete(Act):
    name, label, dangerous = "delete", "Delete", True
    explanation = "Its past alerts are kept."

    def carry_out(self, **given: Any) -> HttpResponse:
        acts.delete(self.party, self.subject.pk)
        return self.done("Deleted the watchdog.", links.rows(Watchdog))


class Watchdogs(Page):
    page_template = "qhorus/watchdog.html"
    empty = "With no watchdog, nothing raises an alert."
    ordering = ("id",)
    list_display = (
        "watchdog",
        "standing",
        "limit",
        column("channel", "channel", lambda name: cells.channel(name) if name else "All"),
        "sent_to",
    )
    facts = ("fires_when", *list_display[1:], column("error", "error"))
    acts = (Change, Hush, NewSecret, Delete)
    add_act = Create

    def heading(self, row: Watchdog) -> str:
        return cells.words(row.condition)

    def details(self, request: HttpRequest, row: Watchdog) -> dict[str, Any]:
        return {"secret": row.secret if self.has_change_permission(request) else None}

    def watchdog(self, row: Watchdog) -> str:
        return cells.headline(links.page(Watchdog, row.pk), self.heading(row), self.fires_when(row))

    def fires_when(self, row: Watchdog) -> str:
        return (row.condition in CONDITIONS and CONDITIONS[row.condition].__doc__) or ""

    @admin.display(description="status")
    def standing(self, row: Watchdog) -> str:
        if not row.enabled:
            return cells.badge("Off", "cancelled")
        return cells.badge("Failing", "alarm") if row.error else cells.badge("Watching", "good")

    @admin.display(description="threshold")
    def limit(self, row: Watchdog) -> str:
        if row.threshold is None or row.condition not in CONDITIONS:
            return cells.NOTHING
        unit = CONDITIONS[row.condition].unit
        if unit == "seconds":
            return cells.span(timedelta(seconds=row.threshold))
        return f"{row.threshold:g}{'%' if unit == 'percent' else ''}"

    def sent_to(self, row: Watchdog) -> str:
        fallback = "The site's destination" if destinations.of(row) else "Nowhere: it shows only here"
        return ", ".join(destinations.labels(row)) or fallback
