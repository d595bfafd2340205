"""The menu at the top of every page. It shows only what the user may open."""

from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse

from commitments.models import Commitment
from qhorus_site.admin.commitments.stuck import AWAITS_STAFF
from qhorus_site.admin.kit import counting
from telemetry.models import Alert, AlertState

MAIN = {
    "Commitments": "commitments.commitment",
    "Alerts": "telemetry.alert",
    "Agents": "messaging.agent",
    "Channels": "messaging.channel",
    "Ledger": "messaging.entry",
}
MORE = {
    "Alerting": {
        "Watchdogs": "telemetry.watchdog",
        "Silences": "telemetry.silence",
        "Deliveries": "telemetry.delivery",
    },
    "The record": {
        "Messages": "messaging.message",
        "Verifications": "telemetry.verification",
        "Checkpoints": "telemetry.checkpoint",
    },
    "Access": {
        "Users": "auth.user",
        "Roles": "auth.group",
        "Failed sign-ins": "axes.accessattempt",
        "Keys": "messaging.key",
    },
    "Machinery": {
        "Schedule": "django_celery_beat.periodictask",
        "Pulses": "messaging.pulse",
        "Inbox items": "messaging.inboxitem",
        "Ledger head": "messaging.head",
    },
}
LABELS = {model: label for group in (MAIN, *MORE.values()) for label, model in group.items()}


@dataclass
class Item:
    label: str
    url: str
    current: bool
    count: int = 0


def of(request: HttpRequest) -> tuple[list[Item], dict[str, list[Item]]]:
    main = {item.label: item for item in _items(request, MAIN)}
    if "Alerts" in main:
        main["Alerts"].count = counting.count(Alert.objects.filter(state=AlertState.FIRING))
    first = []
    if "Commitments" in main:
        index, approvals = reverse("admin:index"), reverse("admin:approvals")
        waiting = counting.count(Commitment.objects.filter(AWAITS_STAFF))
        first = [
            Item("Overview", index, request.path == index),
            main.pop("Commitments"),
            Item("Approvals", approvals, request.path == approvals, waiting),
        ]
    return [*first, *main.values()], {
        title: items for title, group in MORE.items() if (items := _items(request, group))
    }


def _items(request: HttpRequest, group: dict[str, str]) -> list[Item]:
    items = []
    for label, model in group.items():
        if request.user.has_perm(model.replace(".", ".view_")):
            url = reverse(f"admin:{model.replace('.', '_')}_changelist")
            items.append(Item(label, url, request.path.startswith(url)))
    return items
