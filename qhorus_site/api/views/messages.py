from typing import Any

from django.http import HttpResponse
from msgspec import UNSET, UnsetType

from commitments import gate
from commitments.live import waits
from commitments.live.writer import writer
from messaging import history
from messaging.db.threads import read
from messaging.drafts import Draft
from messaging.parties import Party
from messaging.refusals import Invalid
from qhorus_site.api.endpoint import Endpoint, call
from qhorus_site.api.handler import as_refusal, json_response
from qhorus_site.api.views.commitments import claim
from qhorus_site.wire import inputs, outputs
from qhorus_site.wire.fields import each_or_refusal


class Messages(Endpoint):
    @call(outputs.Messages, inputs.Messages)
    async def get(self, party: Party) -> outputs.Messages:
        """Lists messages, oldest first. With `wait`, it waits for the first one."""
        after, limit, wait = map(self.query.pop, ("after", "limit", "wait"))
        selection = history.Selection(**self.query)
        return outputs.Messages.of(await history.wait_for_messages(party, selection, after, limit, wait))

    @call(outputs.Sent, inputs.SendOptions, inputs.Send, statuses=(201, 200))
    async def post(self, party: Party) -> HttpResponse:
        """Sends a message. With `wait`, a request also returns its outcome. A replay by idempotency key is 200."""
        self.take_key_header()
        sent, outcome = await waits.send(party, Draft.of(**self.body), self.query.get("wait"))
        return json_response(outputs.Sent.of(sent, outcome), _status(sent))


class Batch(Endpoint):
    @call(outputs.BatchResults, body=inputs.Batch)
    async def post(self, party: Party) -> outputs.BatchResults:
        """Sends up to 500 messages, and may then claim. Each gets the result or problem that it would have alone."""
        if "HTTP_IDEMPOTENCY_KEY" in self.http.META:
            raise Invalid("A batch takes no Idempotency-Key header. Give each message its own idempotency_key.")
        # Before the parsing, which costs more than a refusal should.
        writer.check_room(party, len(self.body["messages"]))
        drafts = each_or_refusal(inputs.Send.draft, self.body["messages"])
        with writer.submitted([gate.Send(party, d) for d in drafts if isinstance(d, Draft)]) as stored:
            if writer.has_no_work_for(party):
                # A claim would gain nothing from their transaction, so they need not wait while it is read.
                return outputs.BatchResults(_items(drafts, await stored), await self._claim(party))
            claimed = await self._claim(party)
            return outputs.BatchResults(_items(drafts, await stored), claimed)

    async def _claim(self, party: Party) -> outputs.Jobs | outputs.Problem | UnsetType:
        try:
            return await claim(party, **inputs.Claim.read(self.body["claim"])) if "claim" in self.body else UNSET
        except Exception as error:
            return outputs.Problem.of(as_refusal(error))


class Message(Endpoint):
    @call(outputs.Message)
    async def get(self, party: Party, id: int) -> outputs.Message:
        return outputs.Message.of(await read(history.message, party, id))


def _status(sent: gate.Sent) -> int:
    return 200 if sent.replayed else 201


def _items(drafts: list[Any], stored: list[Any]) -> list[Any]:
    results = iter(stored)
    return [_item(next(results) if isinstance(draft, Draft) else draft) for draft in drafts]


def _item(result: gate.Sent | Exception) -> Any:
    if isinstance(result, Exception):
        return outputs.Problem.of(as_refusal(result))
    shown = outputs.Sent.of(result)
    shown.status = _status(result)
    return shown
