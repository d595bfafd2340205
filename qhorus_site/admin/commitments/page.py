from functools import partial
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.html import format_html

from commitments.models import IS_OPEN, Commitment
from messaging.sight import Sight
from messaging.vocabulary import EVERYONE
from qhorus_site.admin.commitments import bulk, filters, story, stuck
from qhorus_site.admin.commitments.acts import ACTS, Record
from qhorus_site.admin.kit import cells, links
from qhorus_site.admin.kit.filters import Before, ByChannel, ByConversation, by_party, one_of
from qhorus_site.admin.kit.lists import column
from qhorus_site.admin.kit.pages import Page, id_in

REQUESTER, CHANNEL = column("requester", "requester", cells.party), column("channel", "channel", cells.channel)


class Commitments(Page):
    change_list_template = "qhorus/commitments.html"
    page_template = "qhorus/commitment.html"
    empty = "No agent has asked for anything yet. Each QUERY or COMMAND opens a commitment, and it shows here."
    list_display = (
        "request",
        "status",
        REQUESTER,
        "owed_by",
        CHANNEL,
        column("created_at", "age", cells.since),
        "left",
    )
    list_filter = (
        filters.Attention,
        filters.ByState,
        one_of("message_type", "type", {"COMMAND": "Command", "QUERY": "Query"}),
        filters.ByHolder,
        by_party("requester", "requester"),
        ByChannel,
        ByConversation,
        filters.AnswerTime,
        filters.After,
        Before,
    )
    sortable_by = ()
    search_fields = ("correlation_id",)
    search_help_text = "Id, correlation id or name"
    facts = (
        REQUESTER,
        "owed_by",
        CHANNEL,
        column("correlation_id", "conversation", cells.conversation),
        column("created_at", "opened", cells.when),
        column("acknowledged_at", "acknowledged", cells.when),
    )
    acts = ACTS
    add_act = Record

    def get_urls(self) -> list[URLPattern]:
        return [self.route("all/<slug:name>/", partial(bulk.view, self), "bulk"), *super().get_urls()]

    def get_list_display(self, request: HttpRequest) -> Any:
        return ("tick", *self.list_display) if self.has_change_permission(request) else self.list_display

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Commitment], search_term: str
    ) -> tuple[QuerySet[Commitment], bool]:
        """Exact matches only, because each has an index. Part of a name will do, if it fits one agent alone."""
        if not (term := search_term.strip()):
            return queryset, False
        found = Q(correlation_id=term)
        if id := id_in(term):
            found |= Q(id=id) | Q(chain_id=id)
        agents, lower = Sight.of().directory.agents, term.lower()
        fitting = [lower] if lower in agents else [name for name in agents if lower in name and not id]
        if ":" in term or len(fitting) == 1:
            name = agents[fitting[0]].name if fitting else term
            found |= Q(obligor=name) | Q(requester=name) | (IS_OPEN & Q(target=name))
        return queryset.filter(found), False

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(request, {"acts": self.acts if self.has_change_permission(request) else ()})

    def prepare(self, rows: list[Any]) -> None:
        found = stuck.among(rows)
        for row in rows:
            row.stuck = row.id in found

    def heading(self, row: Commitment) -> str:
        return f"{row.message_type.capitalize()} #{row.id}"

    def details(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        return {
            **story.of(row),
            "status": self.status(row),
            "reasons": list(stuck.reasons(row, row.stuck)) if row.active else [],
            "same_holder": links.rows(Commitment, show="active", obligor=row.obligor or row.target or EVERYONE),
        }

    @admin.display(description=format_html('<input type="checkbox" data-tick-all aria-label="{}">', "Tick all"))
    def tick(self, row: Commitment) -> str:
        return format_html('<input type="checkbox" name="tick" value="{0}" aria-label="Tick #{0}">', row.id)

    def request(self, row: Commitment) -> str:
        name = f"#{row.id} {row.message_type.lower()}"
        return cells.headline(links.page(Commitment, row.id), name, row.summary or "(erased)")

    @admin.display(description="state")
    def status(self, row: Any) -> str:
        trouble = [cells.badge("Overdue" if row.overdue else "Stuck", "alarm")] if row.stuck else []
        return cells.several(
            [cells.state(row), *trouble, *([cells.badge("Advised", "warn")] if row.advisories else [])]
        )

    @admin.display(description="obligor")
    def owed_by(self, row: Commitment) -> str:
        return cells.party(row.obligor or row.target)

    @admin.display(description="time left")
    def left(self, row: Commitment) -> str:
        if not row.active or row.expires_at is None:
            return cells.NOTHING
        left = cells.since(row.expires_at)
        return format_html('<span class="late">{} late</span>', left) if row.overdue else left
