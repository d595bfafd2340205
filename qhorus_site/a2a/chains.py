"""Reads a task from the ledger: a chain, the questions about it, and their messages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from a2a.utils.errors import TaskNotFoundError

from commitments import queries
from commitments.models import Commitment
from commitments.outcomes import Outcome, Status
from commitments.rules.states import State
from messaging import history, limits
from messaging.db.sql import marks, none_of, run
from messaging.input import numbers
from messaging.ledger import MESSAGES
from messaging.models import Message
from messaging.parties import Party
from messaging.refusals import Invalid, quote
from messaging.sight import Sight


class TaskState(StrEnum):
    SUBMITTED = "TASK_STATE_SUBMITTED"
    WORKING = "TASK_STATE_WORKING"
    INPUT_REQUIRED = "TASK_STATE_INPUT_REQUIRED"
    COMPLETED = "TASK_STATE_COMPLETED"
    REJECTED = "TASK_STATE_REJECTED"
    FAILED = "TASK_STATE_FAILED"
    CANCELED = "TASK_STATE_CANCELED"


ENDINGS = {
    Status.FULFILLED: TaskState.COMPLETED,
    Status.DECLINED: TaskState.REJECTED,
    Status.FAILED: TaskState.FAILED,
    Status.EXPIRED: TaskState.FAILED,
    Status.CANCELLED: TaskState.CANCELED,
}


class Caller(NamedTuple):
    party: Party
    # The agent that the URL names. With none, the caller reaches all its tasks.
    target: str | None


@dataclass(slots=True)
class Chain:
    """It can tell its state as of any of its messages, so every stream shows the same events in the same order."""

    links: Sequence[Commitment]
    # The last link of each question, oldest first.
    questions: Sequence[Commitment]
    # The ids of the messages that were asked for, and of the one that the task's status is as of.
    ids: Sequence[int] = ()
    latest: int = 0
    messages: dict[int, Message] = field(default_factory=dict)

    @property
    def id(self) -> int:
        return self.links[0].id

    @property
    def ended(self) -> bool:
        return self.ended_by(self.latest)

    @property
    def live(self) -> list[Commitment]:
        return [c for c in (self.links[-1], *self.questions) if c.active]

    @property
    def overdue(self) -> bool:
        return any(commitment.overdue for commitment in self.live)

    def ended_by(self, at: int) -> bool:
        return _closed_by(self.links[-1], at)

    def question_at(self, at: int) -> Commitment | None:
        # A question ends with the link that it is about.
        since = max(link.id for link in self.links if link.id <= at)
        asked = (q for q in self.questions if since < q.chain_id <= at and not _closed_by(q, at))
        return None if self.ended_by(at) else next(asked, None)

    def state_at(self, at: int) -> TaskState:
        if self.ended_by(at):
            return ENDINGS[Outcome(self.links).status]
        if self.question_at(at):
            return TaskState.INPUT_REQUIRED
        first = self.links[0]
        taken = first.acknowledged_at and at > first.id and first.acknowledged_at <= self.messages[at].created_at
        return TaskState.WORKING if taken or _closed_by(first, at) else TaskState.SUBMITTED


def _closed_by(link: Commitment, at: int) -> bool:
    return link.reply_id is not None and link.reply_id <= at


def task_id(given: str) -> int:
    try:
        return numbers.integer(given)
    except Invalid:
        raise _not_found(quote(given)) from None


def _not_found(id: int | str) -> TaskNotFoundError:
    return TaskNotFoundError(f"You have no task {id} with this agent. ListTasks lists yours.")


def snapshot(sight: Sight, target: str | None, id: int, history_length: int, at: int | None = None) -> Chain:
    """The task with its latest messages, now or as of the message `at`."""
    return _as_of(sight, _find(sight, target, id), at or sight.seq, history_length)


def snapshots(sight: Sight, latest: dict[int, int], history_length: int) -> Iterator[Chain]:
    """Tasks that a listing found, each as of its latest message, with their rows read together."""
    links = queries.links_by_chain(latest)
    loaded = history.load_fitting([at for at in latest.values() if at <= sight.seq])
    for id, at in latest.items():
        chain = _with_questions(sight, links[id])
        chain.messages = {at: loaded[at]} if at in loaded else {}
        yield _as_of(sight, chain, min(at, sight.seq), history_length)


def if_settled(sight: Sight, target: str | None, id: int, history_length: int) -> Chain:
    """A snapshot if the task has ended or needs input. Otherwise no message is read, and `latest` is 0."""
    chain, at = _find(sight, target, id), sight.seq
    return _as_of(sight, chain, at, history_length) if chain.ended_by(at) or chain.question_at(at) else chain


def of_ended(sight: Sight, outcome: Outcome, sent: Message, history_length: int) -> Chain:
    """A snapshot that reads only what a wait has not: a chain that has ended no longer changes."""
    chain = _with_questions(sight, outcome.links)
    chain.messages = {message.id: message for message in (sent, outcome.reply) if message}
    return _as_of(sight, chain, sight.seq, history_length)


def _as_of(sight: Sight, chain: Chain, at: int, history_length: int) -> Chain:
    if chain.ended_by(at):
        chain.latest = chain.links[-1].reply_id or 0
    elif at in chain.messages:
        chain.latest = at
    else:
        [(chain.latest, _)] = _sizes(sight, chain, "1=1", at, "DESC", 1)
    if history_length:
        # A result is the task's artifact, and not part of its history.
        end = chain.latest - (chain.ended and chain.links[-1].state == State.FULFILLED)
        said = _sizes(sight, chain, "size > 0 AND salt IS NOT NULL", end, "DESC", history_length)
        chain.ids = history.fitting(said)[::-1]
    return _with_messages(sight, chain, [chain.latest])


def news(sight: Sight, target: str | None, id: int, after: int) -> Chain:
    """The task with a page of the messages that followed `after`, up to the one that ended it."""
    chain = _find(sight, target, id)
    end = min(sight.seq, chain.links[-1].reply_id or sight.seq)
    chain.ids = history.fitting(_sizes(sight, chain, f"id > {after:d}", end, "ASC", limits.PAGE_ROWS))
    if not chain.ids and after < end and chain.ended_by(end):
        chain.ids = [end]  # the caller cannot see the closing message, but the task has ended all the same
    chain.latest = chain.ids[-1] if chain.ids else after
    return _with_messages(sight, chain, chain.ids)


def _find(sight: Sight, target: str | None, id: int) -> Chain:
    links = queries.chains([id]) if id <= sight.seq else []
    mine = links and links[0].id == id and links[0].requester == sight.party.name and sight.sees(links[0])
    if not mine or (target and target.lower() != (links[0].target or "").lower()):
        raise _not_found(id)
    return _with_questions(sight, links)


def _with_questions(sight: Sight, links: Sequence[Commitment]) -> Chain:
    asked = queries.questions_about([links[0].id], active=False) if any(link.questioned for link in links) else ()
    return Chain(links, list({link.chain_id: link for link in asked if sight.sees(link)}.values()))


def _sizes(sight: Sight, chain: Chain, where: str, end: int, order: str, limit: int) -> list[tuple[int, int]]:
    chain_ids, hidden = [chain.id, *(question.chain_id for question in chain.questions)], sight.hidden
    # `+ 0` keeps the planner on the chain's index and off the whole ledger's.
    return run(
        f"SELECT id, size FROM {MESSAGES.name} WHERE chain_id IN ({marks(chain_ids)}) AND type <> 'EVENT'"
        f" AND {none_of('channel', hidden)} AND {where} AND id + 0 <= %s ORDER BY id + 0 {order} LIMIT {limit:d}",
        [*chain_ids, *hidden, end],
    )


def _with_messages(sight: Sight, chain: Chain, statuses: Sequence[int]) -> Chain:
    asked = (question.chain_id for at in statuses if (question := chain.question_at(at)))
    loaded = chain.messages | history.load({*chain.ids, *statuses, *asked} - chain.messages.keys())
    chain.messages = {id: message for id, message in loaded.items() if sight.sees(message)}
    return chain


def sent_before(party: Party, key: str) -> Message | None:
    return next(iter(MESSAGES.where("sender = %s AND idempotency_key = %s LIMIT 1", [party.name, key])), None)
