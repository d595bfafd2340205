"""Signs of life from servers and sweeps."""

from datetime import timedelta

from messaging.ledger import Ledger
from messaging.models import Pulse

SERVER = "server"
SERVER_INTERVAL = timedelta(seconds=2)
# A server that has missed this many pulses was down, or cut off from the database.
OUTAGE = 3 * SERVER_INTERVAL


def record(ledger: Ledger, name: str, restarted: bool = False) -> None:
    unbroken = Pulse.objects.filter(name=name, at__gte=ledger.now - OUTAGE)
    if restarted or not unbroken.update(at=ledger.now):
        Pulse(name=name, at=ledger.now, since=ledger.now).save()
