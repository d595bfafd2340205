"""Channels and their settings."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpResponse

from commitments.models import Commitment
from messaging import channels
from messaging.models import Channel, Message
from qhorus_site.admin.kit import cells, fields, links
from qhorus_site.admin.kit.acts import Act
from qhorus_site.admin.kit.lists import column
from qhorus_site.admin.kit.pages import Page
from qhorus_site.wire.inputs import CreateChannel


class Settings(Act):
    name, label = "settings", "Change settings"
    private = forms.BooleanField(required=False, help_text="To a non-member, it and all that is in it do not exist.")
    members = fields.like(CreateChannel, "members", "planner, engineer")
    strict = forms.BooleanField(required=False, help_text="Refuses irregular replies that would only draw an advisory.")
    allowed_types = fields.like(CreateChannel, "allowed_types", "QUERY, RESPONSE", help_text="If empty, all.")
    rate_limit = fields.like(CreateChannel, "rate_limit", "none", help_text="Messages a minute for each agent.")
    default_query_deadline = fields.like(
        CreateChannel, "default_query_deadline", "10 min", help_text="If empty, the site's."
    )

    def start(self) -> dict[str, Any]:
        return {name: getattr(self.subject, name) for name in self.base_fields} if self.subject else {}

    def carry_out(self, **given: Any) -> HttpResponse:
        channels.change(self.party, self.subject.name, given)
        return self.done("Changed its settings.")


class Create(Settings):
    name, label = "create", "Create a channel"
    channel = fields.like(CreateChannel, "name", "claims", label="Name", required=True)
    field_order = ["channel"]

    def carry_out(self, **given: Any) -> HttpResponse:
        channel = channels.create(self.party, given.pop("channel"), given)
        return self.done(f"Created {channel.name}.", links.page(Channel, channel.name))


class Pause(Act):
    name, label, dangerous = "pause", "Pause", True
    explanation = "Stops new messages and claims here. Obligors can still close their work, and deadlines still run."
    paused = True

    def applies(self) -> bool:
        return self.subject.paused != self.paused

    def carry_out(self, **given: Any) -> HttpResponse:
        channels.change(self.party, self.subject.name, {"paused": self.paused})
        return self.done(f"{self.label}d {self.subject.name}.")


class Resume(Pause):
    name, label, dangerous = "resume", "Resume", False
    explanation = "Agents can send and claim here again."
    paused = False


class Channels(Page):
    key = "name"
    ordering = ("name",)
    list_display = (
        column("name", "channel", cells.channel, sortable=True),
        "standing",
        column("rate_limit", "messages a minute"),
        column("default_query_deadline", "query deadline"),
        column("creator", "creator", cells.party),
        "contents",
    )
    search_fields = ("name",)
    search_help_text = "Name"
    facts = (*list_display[1:], "who", column("allowed_types", "allowed types"), column("created_at", "created"))
    acts = (Settings, Pause, Resume)
    add_act = Create

    @admin.display(description="status")
    def standing(self, row: Channel) -> str:
        marks = [cells.badge(mark.capitalize(), "open") for mark in ("private", "strict") if getattr(row, mark)]
        return cells.several([cells.badge("Paused", "warn") if row.paused else cells.badge("Running", "good"), *marks])

    @admin.display(description="members")
    def who(self, row: Channel) -> str:
        return cells.several(map(cells.party, row.members), ", ") if row.private else "Every agent"

    def contents(self, row: Channel) -> str:
        lists = (
            cells.link(links.rows(m, channel=row.name), m._meta.verbose_name_plural) for m in (Commitment, Message)
        )
        return cells.several(lists, ", ")
