from typing import Any

from django.http import HttpResponse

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

NO_JOBS = outputs.Jobs([])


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
        """Sends up to 500 messages, and may then claim. Each gets the result or problem that it would have alone.

        The answer comes when the claim's does, which is at once if a message was refused.
        """
        if "HTTP_IDEMPOTENCY_KEY" in self.http.META:
            raise Invalid("A batch takes no Idempotency-Key header. Give each message its own idempotency_key.")
        # Before the parsing, which costs more than a refusal should.
        writer.check_room(party, len(self.body["messages"]))
        drafts = each_or_refusal(inputs.Send.draft, self.body["messages"])
        wanted = self.body.get("claim")
        with writer.submitted([gate.Send(party, d) for d in drafts if isinstance(d, Draft)]) as stored:
            # Work that is queued is claimed in the messages' transaction.
            early = wanted is not None and not writer.has_no_work_for(party)
            claimed = await _claim(party, wanted, may_wait=False) if early else NO_JOBS
            results = iter(await stored)
        items = [_item(next(results) if isinstance(d, Draft) else d) for d in drafts]
        if wanted is None:
            return outputs.BatchResults(items)
        if claimed == NO_JOBS:
            claimed = await _claim(party, wanted, may_wait=all(isinstance(item, outputs.Sent) for item in items))
        return outputs.BatchResults(items, claimed)


class Message(Endpoint):
    @call(outputs.Message)
    async def get(self, party: Party, id: int) -> outputs.Message:
        return outputs.Message.of(await read(history.message, party, id))


def _status(sent: gate.Sent) -> int:
    return 200 if sent.replayed else 201


async def _claim(party: Party, given: Any, may_wait: bool) -> outputs.Jobs | outputs.Problem:
    try:
        return await claim(party, **inputs.Claim.read(given) | ({} if may_wait else {"wait": 0}))
    except Exception as error:
        return outputs.Problem.of(as_refusal(error))


def _item(result: gate.Sent | Exception) -> Any:
    if isinstance(result, Exception):
        return outputs.Problem.of(as_refusal(result))
    shown = outputs.Sent.of(result)
    shown.status = _status(result)
    return shown
