"""What needs a person now, and below it how the fleet is doing."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from commitments.models import Commitment
from messaging.models import Agent
from messaging.vocabulary import EVERYONE
from qhorus_site.admin.commitments import stuck
from qhorus_site.admin.deliveries import FAILING
from qhorus_site.admin.kit import counting, links
from qhorus_site.admin.kit.counting import Tile
from qhorus_site.admin.overview import plots
from qhorus_site.operations.quiet import beat_gone_quiet
from telemetry.models import Alert, AlertState, Delivery
from telemetry.proof import verifications
from telemetry.watchdogs import readings
from telemetry.watchdogs.stuck import threshold

SHOWN = 5


@dataclass(frozen=True)
class Pile:
    """The stuck work that one agent or target has."""

    name: str | None
    figure: str
    since: datetime
    why: str
    query: str


def overview(request: HttpRequest) -> dict[str, Any]:
    period = request.GET.get("period", "")
    period = period if period in plots.PERIODS else "day"
    columns, totals = plots.outcomes(plots.PERIODS[period])
    rows = Commitment.objects.order_by("id")
    jammed = list(rows.filter(stuck.stuck()).values_list("obligor", "target", "created_at")[: counting.MOST + 1])
    alerts, approvals = Alert.objects.filter(state=AlertState.FIRING).order_by("-id"), rows.filter(stuck.AWAITS_STAFF)
    tiles = [
        Tile("Stuck", len(jammed), links.rows(Commitment, show="stuck"), "bad"),
        Tile("Overdue", counting.count(rows.filter(stuck.overdue())), links.rows(Commitment, show="overdue"), "bad"),
        Tile("Alerts firing", counting.count(alerts), links.rows(Alert, state=AlertState.FIRING), "bad"),
        Tile("Waiting for staff", counting.count(approvals), reverse("admin:approvals"), "warn"),
    ]
    return {
        "quiet": beat_gone_quiet(),
        "undelivered": counting.count(Delivery.objects.filter(FAILING)),
        "verified": verifications.latest(),
        "new_site": not Agent.objects.exists(),
        "tiles": tiles,
        "calm": not any(tile.count for tile in tiles),
        "piles": _piles(jammed),
        "alerts": alerts[:SHOWN],
        "approvals": approvals[:SHOWN],
        "periods": plots.PERIODS,
        "period": period,
        "columns": columns,
        "tallest": max(column.total for column in columns),
        "totals": totals,
        "answer_times": plots.answer_times(),
        "debts": plots.debts(),
        "context_use": plots.context_use(),
    }


def _piles(jammed: list[tuple[str | None, str | None, datetime]]) -> list[Pile]:
    opened = defaultdict(list)
    for obligor, target, created_at in jammed:
        opened[obligor or target].append(created_at)
    largest = sorted(opened, key=lambda name: -len(opened[name]))[:SHOWN]
    agents = {agent.name: agent for agent in Agent.objects.filter(name__in=[name or "" for name in largest])}
    limit = threshold("CONTEXT_PRESSURE")
    full = {name: reading.pct for name, reading in readings.latest(list(agents)).items() if reading.pct > limit}
    # Past the count's limit, each pile may be larger than the part of it that was read.
    more = "+" * (len(jammed) > counting.MOST)
    return [
        Pile(
            name,
            f"{len(opened[name]):,}{more}",
            opened[name][0],
            _why(agents.get(name or ""), full.get(name or "")),
            urlencode({"show": "stuck", "obligor": name or EVERYONE}),
        )
        for name in largest
    ]


def _why(agent: Agent | None, context_used: float | None) -> str:
    if agent is None:
        return "nobody has taken it up"
    if agent.disabled:
        return "disabled"
    call = stuck.last_call(agent)
    return format_html("{}, with its context {}% full", call, f"{context_used:g}") if context_used else call
