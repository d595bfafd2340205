"""A message, its commitment's change and its entry commit together or not at all, whatever shares the transaction."""

from dataclasses import dataclass

from commitments import gate
from messaging.drafts import Draft
from messaging.parties import Party
from messaging.vocabulary import MessageType
from tests.support.audit import audit
from tests.support.factories import party
from tests.support.scenes import contents


def command(content):
    return gate.Send(party("planner"), Draft.of(MessageType.COMMAND, content, target="engineer"))


@dataclass
class Broken(gate.Order):
    """Fails after its message has reached the database."""

    party: Party

    def run(self, book, party):
        command("Half done").run(book, party)
        book.flush()
        raise ZeroDivisionError


def test_an_order_that_breaks_leaves_no_trace_and_spares_its_neighbours(root, planner, engineer):
    before, error, after = gate.dispatch([command("Before"), Broken(party("planner")), command("After")])

    assert isinstance(error, ZeroDivisionError)
    messages, commitments = audit(root)
    assert contents(messages.values()) == contents(engineer.inbox()) == ["Before", "After"]
    assert commitments.keys() == {before.commitment.id, after.commitment.id}
