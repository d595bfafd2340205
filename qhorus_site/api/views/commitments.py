from functools import partial
from typing import Any

from commitments import gate, lookups
from commitments.live.writer import writer
from messaging.db.threads import read
from messaging.parties import Party
from qhorus_site.api.endpoint import Endpoint, call
from qhorus_site.wire import inputs, outputs


def listed(view: Endpoint, listing: lookups.Listing) -> outputs.Commitments:
    link = None if listing.before is None else view.link(before=listing.before)
    return outputs.Commitments([outputs.Commitment.of(row) for row in listing.results], link)


async def claim(party: Party, wait: float, **fields: Any) -> outputs.Jobs:
    return outputs.Jobs.of(await writer.claim(gate.Claim(party, **fields), wait))


class Commitments(Endpoint):
    @call(outputs.Commitments, inputs.Commitments)
    async def get(self, party: Party) -> outputs.Commitments:
        """Lists commitments, newest first."""
        return listed(self, await read(partial(lookups.listing, party, **self.query)))


class Commitment(Endpoint):
    @call(outputs.Commitment)
    async def get(self, party: Party, id: int) -> outputs.Commitment:
        return outputs.Commitment.of(await read(lookups.commitment, party, id))


class Current(Endpoint):
    @call(outputs.Commitment, inputs.Conversation)
    async def get(self, party: Party) -> outputs.Commitment:
        """Looks a commitment up by correlation id: an active one if there is any, then the newest."""
        return outputs.Commitment.of(await read(lookups.current, party, self.query["correlation_id"]))


class Claim(Endpoint):
    @call(outputs.Jobs, body=inputs.Claim)
    async def post(self, party: Party) -> outputs.Jobs:
        """Takes and acknowledges the oldest OPEN work that you owe or may take."""
        self.take_key_header()
        return await claim(party, **self.body)


class Heartbeat(Endpoint):
    @call(outputs.Renewed, body=inputs.Heartbeat)
    async def post(self, party: Party) -> outputs.Renewed:
        """Renews your leases, and returns each commitment so that you learn of one that has closed."""
        found = await writer.carry_out(gate.Heartbeat(party, self.body["ids"]))
        missing = sorted(set(self.body["ids"]) - {row.id for row in found})
        return outputs.Renewed([outputs.Commitment.of(row) for row in found], missing)


class Extend(Endpoint):
    @call(outputs.Commitment, body=inputs.Extend)
    async def post(self, party: Party, id: int) -> outputs.Commitment:
        """Sets a new deadline on the chain's active commitment. Only its requester may."""
        return outputs.Commitment.of(await writer.carry_out(gate.Extend(party, id, **self.body)))


class Me(Endpoint):
    @call(outputs.Me, inputs.Me)
    async def get(self, party: Party) -> outputs.Me:
        """All that you need after a restart: what you owe or may take, what you are owed, and your bookmark."""
        return outputs.Me.of(await read(lookups.standing, party, self.query["limit"]))
