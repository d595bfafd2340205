"""The record: entries, messages, and the proof that nobody has changed them."""

import json
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.html import format_html

from messaging.input import numbers
from messaging.models import Entry, Message
from qhorus_site.admin.kit import cells, fields, links, texts
from qhorus_site.admin.kit.acts import Act
from qhorus_site.admin.kit.filters import Before, ByChannel, ByConversation, Filter, by_party
from qhorus_site.admin.kit.lists import column
from qhorus_site.admin.kit.pages import Page, id_in
from telemetry.models import Verification
from telemetry.proof import checkpoints, redaction, verifications

LIST_CHARS, PAGE_CHARS = 120, 20_000
CHANNEL, CONVERSATION = (
    column("channel", "channel", cells.channel),
    column("correlation_id", "conversation", cells.conversation),
)
WHEN = column("created_at", "when", cells.when)


class Searched(Page):
    """A message's id is its entry's position, so one search serves both."""

    sortable_by = ()
    search_fields = ("correlation_id",)
    search_help_text = "Position or correlation id"

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if not (term := search_term.strip()):
            return queryset, False
        found = Message.objects.filter(correlation_id=term).values("id")
        at = Entry.objects.filter(seq=id_in(term) or 0).values("seq")
        return queryset.filter(pk__in=found.union(at, all=True)), False


class Redact(Act):
    name, label, dangerous = "redact", "Redact", True
    explanation = "Erases its content, data and telemetry everywhere, for good. The ledger still verifies."
    reason = fields.Paragraph("The ledger keeps this for ever, so do not quote the secret.")

    def applies(self) -> bool:
        return not self.subject.redacted

    def carry_out(self, **given: Any) -> HttpResponse:
        erased = redaction.redact(self.party, self.subject.id, given["reason"])
        return self.done(f"Erased the text of {', '.join(f'#{id}' for id in erased or [self.subject.id])}.")


class ByChain(Filter):
    title = parameter_name = "chain"

    def where(self, value: str) -> Q:
        return Q(chain_id=numbers.integer(value))


class Messages(Searched):
    page_template = "qhorus/message.html"
    empty = "No agent has sent anything yet."
    list_display = (
        "message",
        column("sender", "from", cells.party),
        column("target", "to", lambda target: cells.party(target) if target else cells.NOTHING),
        CHANNEL,
        column("commitment_id", "commitment", cells.commitment),
        WHEN,
    )
    list_filter = (ByChannel, ByConversation, ByChain, Before)
    facts = (
        *list_display[1:-1],
        CONVERSATION,
        column("created_at", "sent"),
        column("deadline", "deadline"),
        column("id", "ledger entry", lambda id: cells.link(links.page(Entry, id), id)),
    )
    acts = (Redact,)

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<str:key>/whole/<slug:part>/", self.whole, "whole"), *super().get_urls()]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Message]:
        return super().get_queryset(request).defer(*texts.PARTS)

    def prepare(self, rows: list[Any]) -> None:
        starts = texts.excerpts(Message.objects.all(), LIST_CHARS).in_bulk([row.id for row in rows])
        for row in rows:
            row.start = next(iter(texts.parts(starts[row.id]).values()), "(erased)" if row.redacted else "")

    def heading(self, row: Message) -> str:
        return f"{row.type.capitalize()} message #{row.id}"

    def details(self, request: HttpRequest, row: Message) -> dict[str, Any]:
        return {"message": texts.excerpts(Message.objects.all(), PAGE_CHARS).get(id=row.id)}

    def whole(self, request: HttpRequest, key: str, part: str) -> HttpResponse:
        row = self.row(request, key)
        if part not in texts.PARTS:
            raise Http404("A message has no such part.")
        return HttpResponse(getattr(row, part) or "", content_type="text/plain; charset=utf-8")

    def message(self, row: Any) -> str:
        return cells.headline(links.page(Message, row.id), f"#{row.id} {(row.notice or row.type).lower()}", row.start)


class Entries(Searched):
    change_list_template = "qhorus/ledger.html"
    page_template = "qhorus/entry.html"
    empty = "Nothing has happened yet. Every message and administrative act is recorded here."
    list_display = ("entry", column("actor", "actor", cells.party), CHANNEL, CONVERSATION, WHEN)
    list_filter = (by_party("actor", "actor"), ByChannel, Before)
    facts = (
        "kind",
        *list_display[1:-1],
        column("created_at", "recorded"),
        *("tool_name", "duration_ms", "token_count", "context_window_pct"),
        column("hash", "hash", cells.code),
        column("previous_hash", "previous hash", cells.code),
    )

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        proof = {"verified": verifications.latest(), "pending": verifications.pending(), "signed": checkpoints.latest()}
        return super().changelist_view(request, proof)

    def details(self, request: HttpRequest, row: Entry) -> dict[str, Any]:
        return {"stated": json.dumps(json.loads(row.details), indent=2, ensure_ascii=False)}

    def entry(self, row: Entry) -> str:
        stated = json.loads(row.details)
        if row.kind != Entry.MESSAGE:
            return cells.headline(links.page(Entry, row.seq), f"#{row.seq} {row.kind}", stated.get("agent", ""))
        moves = ", ".join(f"#{c['id']} {c['state'].lower()}" for c in stated.get("changes", ()) if "state" in c)
        return cells.headline(links.page(Entry, row.seq), f"#{row.seq} {stated['type'].lower()}", moves)


class Verify(Act):
    name, label = "verify", "Verify the ledger"
    explanation = "Checks every hash and checkpoint, and each message and commitment, in the background."

    def carry_out(self, **given: Any) -> HttpResponse:
        verifications.request(self.party)
        return self.done("The verification will start in a moment.", links.rows(Entry))


class Verifications(Page):
    empty = "The ledger has not been verified here yet."
    list_display = (
        "result",
        column("requested_by", "asked by", cells.party),
        column("requested_at", "asked", cells.when),
        column("finished_at", "finished", cells.when),
    )
    add_act = Verify

    @admin.display
    def result(self, row: Verification) -> str:
        word = {True: ("Sound", "good"), False: ("Broken", "alarm"), None: ("Pending", "open")}[row.sound]
        return format_html("{} {}", cells.badge(*word), str(row))
