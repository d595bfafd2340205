"""Unsaved rows, for testing the rules with no database. Stored ones come only from the gate."""

import factory

from commitments.models import Commitment
from commitments.rules.states import ACTIVE, State
from messaging.parties import Party


def party(name, *capabilities):
    return Party(name, (name, *(f"capability:{tag}" for tag in capabilities)))


class CommitmentFactory(factory.Factory):
    """By default, an OPEN COMMAND that the engineer owes the planner."""

    class Meta:
        model = Commitment

    class Params:
        pooled = factory.Trait(target="capability:ocr", obligor=None)
        closed = factory.Trait(state=State.FULFILLED)
        query = factory.Trait(message_type="QUERY")

    id = factory.Sequence(lambda n: 10 * (n + 1))
    chain_id = factory.SelfAttribute("id")
    channel = "general"
    message_type = "COMMAND"
    state = State.OPEN
    requester = "planner"
    target = factory.SelfAttribute("obligor")
    obligor = "engineer"
    reply_id = factory.LazyAttribute(lambda c: None if c.state in ACTIVE else c.id + 1)
