"""A chain as A2A's JSON."""

from datetime import UTC, datetime
from typing import Any

from a2a import types

from commitments.outcomes import Outcome
from messaging.input import jsontext
from messaging.models import Message
from messaging.refusals import Invalid
from qhorus_site.a2a import parts
from qhorus_site.a2a.chains import Chain, TaskState
from qhorus_site.a2a.params import parsed

Json = dict[str, Any]
# Where, in its telemetry, a message keeps the fields of an A2A message that are not parts.
EXTRAS = "a2a"


def task(chain: Chain, with_artifacts: bool = True) -> Json:
    last, at = chain.links[-1], chain.latest
    about = {
        "channel": last.channel,
        "deadline": last.expires_at and _time(last.expires_at),
        "obligors": [link.obligor for link in chain.links if link.obligor and link.id <= at],
        "resolution": last.resolution if chain.ended else None,
        "advisories": Outcome(chain.links).advisories,
    }
    shown = {"id": str(chain.id), "contextId": context_id(chain), "status": status(chain, at)}
    return shown | _present(
        artifacts=with_artifacts and artifacts(chain, at),
        history=[said for id in chain.ids if (said := _message(chain, chain.messages[id]))],
        metadata=_present(**about),
    )


def status(chain: Chain, at: int) -> Json:
    state, question = chain.state_at(at), chain.question_at(at)
    cause = chain.messages.get(question.chain_id if question else at)
    told = cause and state != TaskState.COMPLETED and (chain.ended_by(at) or not is_callers(chain, cause))
    time = chain.messages[at].created_at if at in chain.messages else chain.links[-1].resolved_at
    return _present(state=state, message=cause and told and _message(chain, cause), timestamp=time and _time(time))


def artifacts(chain: Chain, at: int) -> list[Json]:
    reply = chain.messages.get(at) if chain.state_at(at) == TaskState.COMPLETED else None
    if reply and (result := parts.shown(reply.content, reply.data)):
        return [{"artifactId": str(reply.id), "name": "result", "parts": result, "metadata": _origin(reply)}]
    return []


def updates(chain: Chain, at: int) -> list[Json]:
    """The events that a message causes."""
    ids = {"taskId": str(chain.id), "contextId": context_id(chain)}
    cause = _present(metadata=_origin(chain.messages[at]) if at in chain.messages else None)
    events = [{"artifactUpdate": ids | {"artifact": each, "lastChunk": True}} for each in artifacts(chain, at)]
    return [*events, {"statusUpdate": ids | {"status": status(chain, at)} | cause}]


def is_callers(chain: Chain, message: Message) -> bool:
    return message.sender == chain.links[0].requester


def _message(chain: Chain, message: Message) -> Json | None:
    if not (said := parts.shown(message.content, message.data)):
        return None
    shown = {
        "messageId": f"qhorus-{message.id}",
        "contextId": context_id(chain),
        "taskId": str(chain.id),
        "parts": said,
    }
    if not is_callers(chain, message):
        return shown | {"role": "ROLE_AGENT", "metadata": _origin(message)}
    return shown | {"role": "ROLE_USER"} | _present(messageId=message.idempotency_key) | _extras(message)


def _extras(message: Message) -> Json:
    """A message sent by REST may hold anything in its telemetry, so only what fits the protocol is taken."""
    given = jsontext.decode(message.telemetry).get(EXTRAS) if message.telemetry else None
    try:
        return extras(parsed(given, types.Message), given) if given else {}
    except Invalid:
        return {}


def extras(checked: types.Message, given: Json) -> Json:
    references = {"extensions": [*checked.extensions], "referenceTaskIds": [*checked.reference_task_ids]}
    return _present(metadata=given.get("metadata"), **references)


def _origin(message: Message) -> Json:
    return _present(type=message.type, sender=message.sender, target=message.target, notice=message.notice)


def context_id(chain: Chain) -> str:
    # Only an obligation that staff recorded can be outside any conversation.
    return chain.links[0].correlation_id or f"qhorus-{chain.id}"


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}
