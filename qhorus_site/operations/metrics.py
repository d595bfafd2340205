"""Prometheus's view. The site's figures come from the database, so every server gives the same ones."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime

from django.db.models import Count
from django.http import HttpResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from commitments.models import IS_ACTIVE, Commitment
from commitments.rules.states import ACTIVE
from messaging import pulses
from messaging.db.threads import read
from messaging.live.access import authenticate
from messaging.models import Pulse
from messaging.parties import Party
from messaging.sight import Sight
from qhorus_site.api.handler import Receive, Scope, Send, problem_response, respond
from qhorus_site.operations import sends
from telemetry.delivery import outbox


class SiteCollector(Collector):
    def __init__(self, sight: Sight) -> None:
        self.sight = sight

    def collect(self) -> Iterator[Metric]:
        now = datetime.now(UTC)
        yield CounterMetricFamily("qhorus_ledger_entries", "Messages and administrative acts.", self.sight.seq)

        active = GaugeMetricFamily("qhorus_commitments_active", "Commitments not yet closed.", labels=["state"])
        counts = dict(Commitment.objects.filter(state__in=ACTIVE).values_list("state").annotate(Count("id")))
        for state in sorted(ACTIVE):
            active.add_metric([state], counts.get(state, 0))
        yield active

        overdue = Commitment.objects.filter(IS_ACTIVE, expires_at__lte=now).count()
        yield GaugeMetricFamily("qhorus_commitments_overdue", "Active commitments past their deadline.", overdue)

        ages = GaugeMetricFamily("qhorus_sweep_age_seconds", "Time since each sweep last finished.", labels=["sweep"])
        for pulse in Pulse.objects.exclude(name=pulses.SERVER):
            ages.add_metric([pulse.name], (now - pulse.at).total_seconds())
        yield ages

        yield GaugeMetricFamily("qhorus_outbox_depth", "Alerts waiting to be delivered.", outbox.depth())


def exposition(party: Party) -> bytes:
    sight = Sight.of(party)
    sight.party.require_admin("read the metrics")
    registry = CollectorRegistry()
    registry.register(SiteCollector(sight))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(sends.SENDS)
        registry.register(sends.LATENCY)
    return generate_latest(registry)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    try:
        party = await authenticate(dict(scope["headers"]).get(b"authorization", b"").decode("latin-1"))
        response = HttpResponse(await read(exposition, party), CONTENT_TYPE_PLAIN_0_0_4)
    except Exception as error:
        response = problem_response(error)
    await respond(response, send)
