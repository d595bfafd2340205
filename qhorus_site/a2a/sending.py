"""An A2A message as a send: a COMMAND, or on a task the answer to its question or a nudge."""

from typing import Any, NamedTuple

from a2a import types
from a2a.utils.errors import UnsupportedOperationError

from commitments import gate
from commitments.live import waits
from commitments.outcomes import Outcome
from messaging.db.threads import read
from messaging.drafts import Draft
from messaging.input.names import folded
from messaging.refusals import Invalid, quote
from messaging.vocabulary import MessageType
from qhorus_site.a2a import chains, parts, shapes, waiting
from qhorus_site.a2a.chains import Caller
from qhorus_site.wire import fields as f
from qhorus_site.wire import inputs

# What the metadata of a task's first message can set.
SETTINGS = {folded(name): name for name in ("deadline", "channel", "max_attempts")}
# The protocol ignores a field that it does not know, but a slip in one of these would start a second task.
REFERENCES = {"taskid": ("taskId", "task_id"), "contextid": ("contextId", "context_id")}


class Ids(f.Input):
    messageId = f.Identifier()
    contextId = f.Identifier()


class Posted(NamedTuple):
    task_id: int
    sent: gate.Sent
    # Of a new task, if there was a wait.
    outcome: Outcome | None


async def send(
    caller: Caller, request: types.SendMessageRequest, given: dict[str, Any], wait: float | None = None
) -> Posted:
    message = request.message
    if message.role != types.Role.ROLE_USER:
        raise Invalid("role: a client's message has the role ROLE_USER.")
    for name in given["message"]:
        if name not in (spellings := REFERENCES.get(folded(name), (name,))):
            raise Invalid(f"{quote(name)} is not a field of a message. Did you mean '{spellings[0]}'?")
    ids = Ids.read({"messageId": message.message_id, "contextId": message.context_id or None})
    key, context_id = ids["messageId"], ids.get("contextId")
    content, data = parts.stored(given["message"]["parts"])
    extras = shapes.extras(message, given["message"])
    if message.task_id:
        id = chains.task_id(message.task_id)
        fields = await _on_task(caller, id, key, context_id)
    else:
        metadata = [*(given.get("metadata") or {}).items(), *extras.get("metadata", {}).items()]
        settings = {SETTINGS[folded(name)]: value for name, value in metadata if folded(name) in SETTINGS}
        fields = inputs.Send.read(settings | {"type": "COMMAND", "target": caller.target, "correlation_id": context_id})
    telemetry = {shapes.EXTRAS: extras} if extras else None
    draft = Draft.of(content=content, data=data, telemetry=telemetry, idempotency_key=key, **fields)
    sent, outcome = await waits.send(caller.party, draft, wait)
    return Posted(id if message.task_id else sent.message.id, sent, outcome)


async def _on_task(caller: Caller, id: int, key: str, context_id: str | None) -> dict[str, Any]:
    chain = await waiting.current(caller, id)
    if context_id not in (None, shapes.context_id(chain)):
        raise Invalid(f"contextId: task {id} is in the context {quote(shapes.context_id(chain))}.")
    # A repeat means what it meant the first time, however the task has moved on since.
    if earlier := await read(chains.sent_before, caller.party, key):
        answered = earlier.commitment_id if earlier.about_id == id and earlier.type == MessageType.RESPONSE else None
    elif chain.ended:
        raise UnsupportedOperationError(f"Task {id} has ended. To start another, leave out taskId.")
    else:
        question = chain.question_at(chain.latest)
        answered = question.id if question else None
    return {"type": MessageType.RESPONSE if answered else MessageType.STATUS, "commitment_id": answered or id}
