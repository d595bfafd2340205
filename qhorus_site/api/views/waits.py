from functools import partial

from commitments import lookups
from commitments.live import waits
from messaging.db.threads import read
from messaging.parties import Party
from qhorus_site.api.endpoint import Endpoint, call
from qhorus_site.api.views.commitments import listed
from qhorus_site.wire import inputs, outputs


class PendingWaits(Endpoint):
    @call(outputs.Commitments, inputs.Newest)
    async def get(self, party: Party) -> outputs.Commitments:
        """list_pending_waits: the active commitments that you requested, newest first."""
        return listed(self, await read(partial(lookups.pending, party, **self.query)))


class WaitForReply(Endpoint):
    @call(outputs.Outcome, inputs.WaitForReply)
    async def get(self, party: Party) -> outputs.Outcome:
        """wait_for_reply: follows a chain until it ends or needs input. After `pending`, call again."""
        wait = self.query.pop("wait")
        return outputs.Outcome.of(await waits.for_reply(party, await waits.named(party, **self.query), wait))


class WaitForAll(Endpoint):
    @call(outputs.Outcomes, inputs.WaitForAll)
    async def get(self, party: Party) -> outputs.Outcomes:
        """wait_for_all: an outcome for each of your requests in a conversation, once all end or one needs input."""
        found = await waits.for_all(party, **self.query)
        link = self.link(after=found.results[-1].commitment.chain_id, wait=0) if found.more else None
        return outputs.Outcomes([outputs.Outcome.of(outcome) for outcome in found.results], link)


class WaitForAny(Endpoint):
    @call(outputs.Outcomes, body=inputs.WaitForAny)
    async def post(self, party: Party) -> outputs.Outcomes:
        """The outcomes of those chains that have ended or need input, as soon as there is one."""
        found = await waits.for_any(party, self.body["commitment_ids"], self.body["wait"])
        return outputs.Outcomes([outputs.Outcome.of(outcome) for outcome in found])


class CancelWait(Endpoint):
    @call(outputs.Outcome, body=inputs.Cancel)
    async def post(self, party: Party) -> outputs.Outcome:
        """cancel_wait: cancels the chain's active commitment. On a closed chain it returns the real outcome."""
        reason = self.body.pop("reason", None)
        return outputs.Outcome.of(await waits.cancel(party, await waits.named(party, **self.body), reason))
