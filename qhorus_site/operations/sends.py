"""What only a server process can know of its sends: how many it stored, and how long they took."""

import logging
import time
from typing import Any

from prometheus_client import Counter, Histogram

from commitments.gate import Sent
from commitments.live.tickets import Ticket

logger = logging.getLogger(__name__)

SENDS = Counter("qhorus_sends", "Messages that agents sent through this server.", registry=None)
LATENCY = Histogram(
    "qhorus_send_seconds",
    "From a send or a batch joining the queue to its being on disk.",
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5),
    registry=None,
)


def observe(ticket: Ticket, results: list[Any]) -> None:
    if stored := [result.message for result in results if isinstance(result, Sent) and not result.replayed]:
        SENDS.inc(len(stored))
        LATENCY.observe(time.perf_counter() - ticket.queued_at)
        for message in stored if logger.isEnabledFor(logging.INFO) else ():
            facts = {"agent": message.sender, "correlation_id": message.correlation_id}
            logger.info("%s %d in %s", message.type, message.id, message.channel, extra=facts)
