"""Agents and their keys."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from commitments.models import IS_ACTIVE, Commitment
from messaging import agents
from messaging.live.presence import presence
from messaging.models import Agent, Entry
from messaging.sight import Sight
from messaging.vocabulary import CAPABILITY
from qhorus_site.admin.commitments import stuck
from qhorus_site.admin.kit import cells, counting, fields, links
from qhorus_site.admin.kit.acts import Act
from qhorus_site.admin.kit.filters import Filter
from qhorus_site.admin.kit.lists import column
from qhorus_site.admin.kit.pages import Page
from qhorus_site.mcp.client_config import client_config
from qhorus_site.wire import inputs
from telemetry.models.watchdogs import IS_UNRESOLVED, Alert
from telemetry.watchdogs import readings
from telemetry.watchdogs.stuck import subjects, threshold

KEYS_SHOWN = 20


def capabilities() -> fields.Parsed:
    return fields.like(inputs.Enrol, "capabilities", "ocr, translate", help_text="Tags, with commas between.")


def show_key(request: HttpRequest, name: str, key: str) -> HttpResponse:
    """Straight from the POST: a redirect would need the key to be stored somewhere."""
    config = client_config(settings.QHORUS_PUBLIC_URL or request.build_absolute_uri("/"), key)
    shown = {"key": key, "config": config, "back": links.page(Agent, name), "opts": Agent._meta}
    return admin.site.render(request, "qhorus/key.html", f"A key for {name}", **shown)  # type: ignore[attr-defined]


class Enrol(Act):
    name, label = "enrol", "Enrol an agent"
    explanation = "The next page shows its key, once."
    agent = fields.like(inputs.Enrol, "name", "planner", label="Name", required=True)
    capabilities = capabilities()
    admin = forms.BooleanField(
        required=False, help_text="It may enrol agents, change channels and watchdogs, and read everything."
    )

    def carry_out(self, **given: Any) -> HttpResponse:
        agent, key = agents.enrol(self.party, given["agent"], given["capabilities"] or (), given["admin"])
        return show_key(self.request, agent.name, key)


class SetCapabilities(Act):
    name, label = "capabilities", "Change capabilities"
    capabilities = capabilities()

    def start(self) -> dict[str, Any]:
        return {"capabilities": self.subject.capabilities}

    def carry_out(self, **given: Any) -> HttpResponse:
        agents.change(self.party, self.subject.name, given["capabilities"] or ())
        return self.done("Changed its capabilities.")


class IssueKey(Act):
    name, label = "issue", "Issue a key"
    explanation = "Its other keys go on working until you revoke them."

    def carry_out(self, **given: Any) -> HttpResponse:
        return show_key(self.request, self.subject.name, agents.issue_key(self.party, self.subject.name))


class RevokeKey(Act):
    name, label, dangerous = "revoke", "Revoke a key", True
    explanation = "It stops working within a second, open streams included."
    key = forms.ChoiceField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.working = list(self.subject.keys.filter(revoked_at=None).order_by("id").values_list("prefix", "prefix"))
        self.fields["key"] = forms.ChoiceField(choices=self.working)

    def applies(self) -> bool:
        return bool(self.working)

    def carry_out(self, **given: Any) -> HttpResponse:
        agents.revoke_key(self.party, self.subject.name, given["key"])
        return self.done(f"Revoked {given['key']}.")


class Disable(Act):
    name, label, dangerous = "disable", "Disable", True
    explanation = "Its keys stop working and it gets no new work. What it owes stays active, for you to reassign."

    def applies(self) -> bool:
        return not self.subject.disabled

    def carry_out(self, **given: Any) -> HttpResponse:
        agents.change(self.party, self.subject.name, disabled=True)
        return self.done(f"Disabled {self.subject.name}.")


class Enable(Act):
    name, label = "enable", "Enable"
    explanation = "Its keys work again."

    def applies(self) -> bool:
        return self.subject.disabled

    def carry_out(self, **given: Any) -> HttpResponse:
        agents.change(self.party, self.subject.name, disabled=False)
        return self.done(f"Enabled {self.subject.name}.")


class Standing(Filter):
    title = parameter_name = "show"
    look = "tabs"
    labels = {"stale": "Stale", "disabled": "Disabled", "admin": "Admin"}

    def where(self, value: str) -> Q:
        if value == "stale":
            return Q(name__in=subjects("AGENT_STALE"))
        return Q(disabled=True) if value == "disabled" else Q(is_admin=True)


class Agents(Page):
    page_template = "qhorus/agent.html"
    empty = "No agent is enrolled yet. Enrol one to get its key."
    key = "name"
    ordering = ("name",)
    list_display = (
        column("name", "agent", cells.party, sortable=True), "standing", "tags", "last_seen", "owes", "context",
    )  # fmt: skip
    list_filter = (Standing,)
    search_fields = ("name",)
    search_help_text = "Name or capability"
    facts = ("standing", "tags", "last_seen", "context", column("created_at", "enrolled"))
    acts = (SetCapabilities, IssueKey, RevokeKey, Disable, Enable)
    add_act = Enrol

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        return super().get_queryset(request).defer("addresses").annotate(owed=counting.OWED)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Agent], search_term: str
    ) -> tuple[QuerySet[Agent], bool]:
        if not (term := search_term.strip().lower()):
            return queryset, False
        tag = term.removeprefix(CAPABILITY)
        holders = [agent.name for agent in Sight.of().directory.agents.values() if tag in agent.capabilities]
        return queryset.filter(Q(name__icontains=term) | Q(name__in=holders)), False

    def prepare(self, rows: list[Any]) -> None:
        latest, limit = readings.latest([row.name for row in rows]), threshold("CONTEXT_PRESSURE")
        stale = set(subjects("AGENT_STALE"))
        for row in rows:
            row.reading, row.context_limit, row.stale = latest.get(row.name), limit, row.name in stale

    def details(self, request: HttpRequest, row: Agent) -> dict[str, Any]:
        def tile(label: str, which: Q, tone: str = "", **query: str) -> counting.Tile:
            found = counting.count(Commitment.objects.filter(which))
            return counting.Tile(label, found, links.rows(Commitment, **query), tone)

        name = row.name
        return {
            "tiles": [
                tile("Owes", IS_ACTIVE & Q(obligor=name), show="active", obligor=name),
                tile("Stuck", stuck.stuck() & Q(obligor=name), "bad", show="stuck", obligor=name),
                tile("Is owed", IS_ACTIVE & Q(requester=name), show="active", requester=name),
            ],
            "alerts": Alert.objects.filter(IS_UNRESOLVED, subject=name).order_by("-id")[:5],
            "points": _points(readings.history(name)[::-1]),
            "keys": row.keys.order_by(F("revoked_at").desc(nulls_first=True), "-id")[:KEYS_SHOWN],
            "history": links.rows(Commitment, obligor=name),
            "entries": links.rows(Entry, actor=name),
        }

    @admin.display(description="status")
    def standing(self, row: Any) -> str:
        state = ("Disabled", "cancelled") if row.disabled else ("Stale", "alarm") if row.stale else ("Enabled", "good")
        return cells.several([cells.badge(*state), *([cells.badge("Admin", "open")] if row.is_admin else [])])

    @admin.display(description="capabilities")
    def tags(self, row: Agent) -> str:
        return cells.several((cells.link(links.rows(Agent, q=CAPABILITY + tag), tag) for tag in row.capabilities), ", ")

    @admin.display(ordering="last_seen_at")
    def last_seen(self, row: Agent) -> str:
        return cells.when(seen) if (seen := presence.last_seen(row)) else "Never"

    @admin.display(ordering="-owed")
    def owes(self, row: Any) -> str:
        url = links.rows(Commitment, show="active", obligor=row.name)
        return cells.link(url, f"{row.owed:,}") if row.owed else cells.NOTHING

    @admin.display(description="context used")
    def context(self, row: Any) -> str:
        if row.reading is None:
            return cells.NOTHING
        shape = '<span class="track short"><i class="{0}" style="width: {1}%"></i></span> {1}%'
        return format_html(shape, "bad" * (row.reading.pct > row.context_limit), f"{row.reading.pct:.3g}")


def _points(history: list[readings.Reading]) -> list[tuple[str, str, readings.Reading]]:
    """Each reading's place on a plot of 100 by 100."""
    length = (history[-1].at - history[0].at) if history else None
    return [
        (f"{100 * (r.at - history[0].at) / length if length else 50:.2f}", f"{100 - r.pct:.2f}", r) for r in history
    ]
