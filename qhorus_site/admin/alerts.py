"""Alerts and their silences."""

from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from commitments.models import Commitment
from messaging.input import times
from messaging.models import Agent, Channel
from qhorus_site.admin.kit import cells, fields, links
from qhorus_site.admin.kit.acts import Act
from qhorus_site.admin.kit.filters import Before, one_of
from qhorus_site.admin.kit.lists import column
from qhorus_site.admin.kit.pages import Page
from telemetry.models import Alert, AlertState, Silence, Watchdog
from telemetry.watchdogs import acts
from telemetry.watchdogs.conditions import CONDITIONS

TONES = {
    "firing": "alarm", "acknowledged": "warn", "resolved": "good",
    "pending": "open", "delivered": "good", "failed": "alarm", "withheld": "cancelled",
}  # fmt: skip
STATE = column("state", "state", lambda state: cells.badge(state.capitalize(), TONES[state]))


def watchdog_link(watchdog: Watchdog | None) -> str:
    return cells.link(links.page(Watchdog, watchdog.pk), watchdog) if watchdog else cells.NOTHING


def leads(alert: Alert) -> list[tuple[str, str]]:
    """Where to look next, as labels and addresses."""
    subject, condition = alert.subject, CONDITIONS.get(alert.condition)
    owed = ("See its active work", links.rows(Commitment, show="active", obligor=subject))
    match condition and condition.about:
        case "agent":
            return [owed, ("Open the agent", links.page(Agent, subject))]
        case "target":
            return [owed]
        case "chain":
            return [("Open the chain", links.page(Commitment, subject))]
        case "conversation":
            return [("See the conversation", links.rows(Commitment, conversation=subject))]
        case "channel":
            return [("Open the channel", links.page(Channel, subject))]
    return []


class Acknowledge(Act):
    name, label, obvious = "acknowledge", "Acknowledge", True
    explanation = "Says that you are on it. It resolves by itself when the condition clears."

    def applies(self) -> bool:
        return self.subject.state == AlertState.FIRING

    def carry_out(self, **given: Any) -> HttpResponse:
        acts.acknowledge(self.party, self.subject.pk)
        return self.done("Acknowledged.")


class Hush(Act):
    name, label = "silence", "Silence"
    explanation = "Its alerts still show here, but are not announced."
    duration = fields.Parsed(times.duration, "30 min, 2 h or 1 d", label="For")
    reason = fields.Paragraph(required=False)

    def scope(self, **given: Any) -> dict[str, Any]:
        return {"watchdog_id": self.subject.pk}

    def carry_out(self, **given: Any) -> HttpResponse:
        silence = acts.silence(self.party, given["duration"], reason=given["reason"], **self.scope(**given))
        return self.done(f"Silenced until {cells.exact(silence.until)}.")


class HushAlert(Hush):
    covers = forms.ChoiceField(
        choices={"alert": "This alert", "subject": "All alerts on its subject", "watchdog": "All its watchdog's alerts"}
    )
    field_order = ["covers"]

    def applies(self) -> bool:
        return self.subject.state != AlertState.RESOLVED

    def scope(self, **given: Any) -> dict[str, Any]:
        return {
            "watchdog_id": None if given["covers"] == "subject" else self.subject.watchdog_id,
            "subject": None if given["covers"] == "watchdog" else self.subject.subject,
        }


class Alerts(Page):
    page_template = "qhorus/alert.html"
    empty = "No watchdog has raised an alert."
    list_display = (
        "alert",
        STATE,
        column("fired_at", "fired", cells.when),
        column("resolved_at", "resolved", cells.when),
    )
    list_filter = (one_of("state", "state", {state.value: state.capitalize() for state in AlertState}, "tabs"), Before)
    sortable_by = ()
    search_fields = ("subject__exact",)
    search_help_text = "Subject, such as an agent"
    facts = (
        STATE,
        "subject",
        column("watchdog", "watchdog", watchdog_link),
        column("fired_at", "fired"),
        column("announced_at", "announced"),
        column("acknowledged_by", "acknowledged by"),
        column("resolved_at", "resolved"),
    )
    acts = (Acknowledge, HushAlert)

    def heading(self, row: Alert) -> str:
        return cells.words(row.condition)

    def details(self, request: HttpRequest, row: Alert) -> dict[str, Any]:
        covering = (Q(watchdog=None) | Q(watchdog=row.watchdog_id)) & (Q(subject=None) | Q(subject__iexact=row.subject))
        return {
            "leads": leads(row),
            "deliveries": [(d, STATE(d)) for d in row.deliveries.order_by("-id")[:20]],
            "silence": Silence.objects.filter(covering, until__gt=timezone.now()).order_by("-until").first(),
        }

    def alert(self, row: Alert) -> str:
        return cells.headline(links.page(Alert, row.pk), cells.words(row.condition), row.summary)


class EndSilence(Act):
    name, label, obvious = "end", "End now", True
    explanation = "What it covers is announced again."

    def applies(self) -> bool:
        return self.subject.until > timezone.now()

    def carry_out(self, **given: Any) -> HttpResponse:
        acts.end_silence(self.party, self.subject.pk)
        return self.done("Ended the silence.", links.rows(Silence))


class Silences(Page):
    empty = "Nothing is silenced. A silence starts from an alert's or a watchdog's page."
    list_display = (
        "silence",
        column("watchdog", "watchdog", lambda watchdog: watchdog_link(watchdog) if watchdog else "All"),
        column("subject", "subject", lambda subject: subject or "All"),
        column("until", "ends", cells.when),
        column("created_by", "by", cells.party),
    )
    facts = (*list_display[1:], "reason")
    acts = (EndSilence,)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Silence]:
        return super().get_queryset(request).select_related("watchdog")

    def silence(self, row: Silence) -> str:
        return cells.headline(links.page(Silence, row.pk), f"#{row.pk}", row.reason)
