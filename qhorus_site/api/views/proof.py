from django.urls import path

from messaging.db.threads import read
from messaging.parties import Party
from qhorus_site.api.endpoint import Endpoint, call
from telemetry.proof import checkpoints
from telemetry.proof.seals import Seal


class Checkpoint(Endpoint):
    @call(Seal)
    async def get(self, party: Party) -> Seal:
        """The latest signed checkpoint, with the public key. Keep a copy: it exposes a later rewrite or truncation."""
        return await read(checkpoints.published, party)


calls = [path("ledger/checkpoint", Checkpoint.as_view())]
