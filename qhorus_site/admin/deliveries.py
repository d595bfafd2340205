"""Alerts on their way to their destinations."""

from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.http import HttpResponse

from qhorus_site.admin.alerts import STATE
from qhorus_site.admin.kit import cells, links
from qhorus_site.admin.kit.acts import Act
from qhorus_site.admin.kit.filters import Before, Filter
from qhorus_site.admin.kit.lists import column
from qhorus_site.admin.kit.pages import Page
from telemetry.delivery import outbox
from telemetry.models import Alert, Delivery, DeliveryState

# Those that have not got through and still matter: being tried again, or given up while the alert lasts.
FAILING = Q(state__in=(DeliveryState.PENDING, DeliveryState.FAILED), error__isnull=False) & (
    Q(state=DeliveryState.PENDING) | Q(alert__resolved_at=None)
)


class Trouble(Filter):
    title = parameter_name = "state"
    look = "tabs"
    labels = {state: state.capitalize() for state in ("failing", *DeliveryState)}

    def where(self, value: str) -> Q:
        return FAILING if value == "failing" else Q(state=value)


class Redeliver(Act):
    name, label, obvious = "retry", "Retry now", True

    def applies(self) -> bool:
        return self.subject.state in (DeliveryState.FAILED, DeliveryState.PENDING)

    def carry_out(self, **given: Any) -> HttpResponse:
        outbox.retry(self.party, self.subject.pk)
        return self.done("It will be sent again in a moment.")


class Deliveries(Page):
    empty = "No alert has been sent anywhere. Give a watchdog a destination, or set QHORUS_ALERT_URL."
    list_display = (
        "delivery",
        STATE,
        column("alert_id", "alert", lambda id: cells.link(links.page(Alert, id), f"#{id}")),
        "attempts",
        column("error", "error"),
        column("created_at", "queued", cells.when),
    )
    list_filter = (Trouble, Before)
    sortable_by = ()
    facts = (
        "destination",
        "event",
        *list_display[1:],
        column("next_attempt_at", "next attempt"),
        column("delivered_at", "delivered"),
    )
    acts = (Redeliver,)

    @admin.display
    def delivery(self, row: Delivery) -> str:
        return cells.headline(links.page(Delivery, row.pk), f"#{row.pk} {row.event}", row.destination)
