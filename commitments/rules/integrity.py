"""The correlation integrity checks. They advise and do not block, except on a strict channel.

A detail never names a channel or quotes a text: whoever can read the message can read its advisories.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from commitments.rules import states
from commitments.rules.standing import answers_for
from messaging.parties import Party
from messaging.refusals import Conflict
from messaging.vocabulary import Advisory, MessageType

if TYPE_CHECKING:
    from commitments.models import Commitment

STRICT = frozenset(
    {"reply_to_missing", "reply_to_other_channel", "wrong_resolution_type", "not_obligor", "cross_channel"}
)
# An agent stuck in a loop must not make one commitment grow without end. Its messages keep every advisory.
KEPT_PER_CODE = 10


def advisory(code: str, detail: str) -> Advisory:
    return {"code": code, "detail": detail}


TEXT_REPLACED = advisory("text_replaced", "A NUL or a lone surrogate could not be stored, and became U+FFFD.")
UNKNOWN_COMMITMENT = advisory(
    "unknown_commitment",
    "The reference matches no commitment, so none was changed. list_my_commitments (GET /me) lists what you owe.",
)
NO_CAPABLE_AGENT = advisory("no_capable_agent", "No enabled agent may take this work. It waits until one can.")


def already_closed(commitment: "Commitment") -> Advisory:
    return advisory(
        "already_closed",
        f"Commitment {commitment.id} is already {commitment.state} ({commitment.resolution}, by "
        f"{commitment.resolved_by}). The message was kept and changed nothing.",
    )


def check_thread(in_reply_to: int | None, replied_channel: str | None, channel: str) -> Iterator[Advisory]:
    if in_reply_to is None:
        return
    if replied_channel is None:
        yield advisory("reply_to_missing", f"in_reply_to names message {in_reply_to}, which was not found.")
    elif replied_channel != channel:
        yield advisory("reply_to_other_channel", f"in_reply_to names message {in_reply_to}, in another channel.")


def check_reply(sender: Party, kind: str, channel: str, commitment: "Commitment") -> Iterator[Advisory]:
    """For a reply, other than a nudge, on an active commitment."""
    if not states.fits(kind, commitment.message_type):
        right = "RESPONSE or DECLINE" if commitment.message_type == MessageType.QUERY else "DONE, FAILURE or DECLINE"
        yield advisory("wrong_resolution_type", f"A {commitment.message_type} is closed by {right}, not by {kind}.")
    if sender.is_agent and not answers_for(sender, commitment):
        yield advisory("not_obligor", f"{sender.name} neither owes commitment {commitment.id} nor may take it.")
    if channel != commitment.channel:
        yield advisory("cross_channel", f"The reply was sent on another channel than commitment {commitment.id}'s.")


def check_handoff(target: str | None, obligors: Iterable[str | None]) -> Iterator[Advisory]:
    if target in obligors:
        yield advisory("circular_delegation", f"{target} has already held this work.")


def refuse_strictly(advisories: Iterable[Advisory]) -> None:
    for found in advisories:
        if found["code"] in STRICT:
            raise Conflict(found["code"], f"{found['detail']} The channel is strict, so nothing was stored.")


def merged(kept: Sequence[Advisory] | None, more: Iterable[Advisory]) -> list[Advisory]:
    together = list(kept or ())
    for found in more:
        if found not in together and sum(a["code"] == found["code"] for a in together) < KEPT_PER_CODE:
            together.append(found)
    return together
