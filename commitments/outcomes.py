"""What became of a request: its chain, followed through every HANDOFF."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from commitments import queries
from commitments.models import Commitment
from commitments.rules.states import Resolution
from messaging import directory, history
from messaging.models import Message
from messaging.parties import Party
from messaging.sight import Sight
from messaging.vocabulary import Advisory


class Status(StrEnum):
    PENDING = "pending"
    INPUT_REQUIRED = "input_required"
    FULFILLED = "fulfilled"
    DECLINED = "declined"
    FAILED = "failed"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


@dataclass(slots=True)
class Outcome:
    links: Sequence[Commitment]
    # The active questions about the chain, oldest first.
    questions: Sequence[Commitment] = ()
    reply: Message | None = None

    @property
    def commitment(self) -> Commitment:
        return self.links[-1]

    @property
    def status(self) -> Status:
        last = self.commitment
        if last.active:
            return Status.INPUT_REQUIRED if self.questions else Status.PENDING
        return Status.CANCELLED if last.resolution == Resolution.CANCELLED else Status(last.state.lower())

    @property
    def reply_id(self) -> int | None:
        return self.questions[0].chain_id if self.questions else self.commitment.reply_id

    @property
    def advisories(self) -> list[Advisory]:
        every = (advisory for link in self.links for advisory in link.advisories or ())
        return list({(a["code"], a["detail"]): a for a in every}.values())

    @property
    def live(self) -> list[Commitment]:
        """The commitments whose deadline would change this outcome."""
        return [self.commitment, *self.questions] if self.commitment.active else []


def of(sight: Sight, ids: Collection[int]) -> list[Outcome]:
    """The outcomes of the visible chains that these commitments belong to, oldest first and without their replies."""
    found = {id: Outcome(links) for id, links in queries.links_by_chain(ids).items() if sight.sees(links[0])}
    if questioned := [
        id for id, outcome in found.items() if outcome.commitment.active and outcome.commitment.questioned
    ]:
        for question in filter(sight.sees, queries.questions_about(questioned)):
            outcome = found[question.about_id or 0]
            outcome.questions = [*outcome.questions, question]
    return list(found.values())


def left_by(party: Party, message: Message) -> Outcome | None:
    """The outcome, with no query, if this process committed the message and it opened or ended a chain of one."""
    link, known = message.subject, directory.cache.latest
    if link is None or message.id not in (link.id, link.reply_id) or link.depth > 1:
        return None
    party = known.verify(party)
    visible = known.can_see(party, link.channel) and known.can_see(party, message.channel)
    return Outcome([link], reply=None if link.active else message) if visible else None


def with_replies(sight: Sight, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The leading outcomes whose replies fit on a page."""
    replies = history.load_fitting([id for outcome in outcomes if (id := outcome.reply_id)])
    fitting = []
    for outcome in outcomes:
        if id := outcome.reply_id:
            if id not in replies:
                break
            outcome.reply = replies[id] if sight.sees(replies[id]) else None
        fitting.append(outcome)
    return fitting
