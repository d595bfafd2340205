"""A commit wakes only the coroutines that it concerns."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from messaging.live.recent import Recent
from messaging.vocabulary import MessageType, Notice

if TYPE_CHECKING:
    from messaging.models import Message

NOTIFY_CHANNEL = "qhorus"

Topic = tuple[str, Hashable]
# Called on the event loop, with the message if the wake-up is about one.
Listener = Callable[["Message | None"], object]


def _topic(kind: str) -> Callable[[Hashable], Topic]:
    return lambda subject: (kind, subject)


class topics:
    inbox = _topic("inbox")  # an address
    channel = _topic("channel")  # a name in lower case, or None for any
    conversation = _topic("conversation")
    chain = _topic("chain")  # any message on it
    outcome = _topic("outcome")  # what may change the outcome of a chain (by id) or a conversation (by name)
    agent = _topic("agent")  # its keys, capabilities or channels changed
    WORK: Topic = ("work", None)  # a commitment was opened


@dataclass(slots=True)
class News:
    """The messages that were committed after a ledger position."""

    after: int
    messages: list["Message"] = field(default_factory=list)


def _may_change_outcome(message: "Message") -> bool:
    if message.id == message.chain_id:
        return message.about_id is not None
    return message.type != MessageType.STATUS or message.notice not in (None, Notice.CLAIMED)


def _topics_of(message: "Message") -> list[Topic]:
    found = [
        topics.channel(None),
        topics.channel(message.channel.lower()),
        topics.conversation(message.correlation_id),
        topics.chain(message.chain_id),
        *map(topics.inbox, message.audience.split()),
    ]
    if message.commitment_id == message.id:
        found.append(topics.WORK)
    if _may_change_outcome(message):
        found += map(topics.outcome, (message.chain_id, message.about_id, message.correlation_id))
    return found


class Wakeups:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._listeners: defaultdict[Topic, dict[Listener, None]] = defaultdict(dict)
        # Lets a process tell its own NOTIFY from the others'.
        self.process = ""
        # Every message up to here has been published.
        self.position = 0
        self.behind = asyncio.Event()
        self.closing = False
        # Whether another server may be listening. A server on its own spares itself a NOTIFY for each commit.
        self.has_company = True
        self.recent = Recent()

    def open(self, position: int) -> None:
        self._loop = asyncio.get_running_loop()
        self.process, self.position, self.behind, self.closing = secrets.token_hex(8), position, asyncio.Event(), False
        self.recent = Recent(position)

    def close(self) -> None:
        """Ends every wait, now and from now on, with things as they stand."""
        self.closing, self.has_company, self._loop = True, True, None
        self.wake_all()

    @contextmanager
    def listening(self, to: Iterable[Topic], listener: Listener) -> Iterator[None]:
        wanted = set(to)
        for topic in wanted:
            self._listeners[topic][listener] = None
        try:
            yield
        finally:
            for topic in wanted:
                del self._listeners[topic][listener]
                if not self._listeners[topic]:
                    del self._listeners[topic]

    def announce(self, news: News) -> None:
        """Called from any thread after its commit. Outside a server nobody waits, and servers follow the head."""
        if loop := self._loop:
            loop.call_soon_threadsafe(self._announced, news)

    def _announced(self, news: News) -> None:
        self.publish(news)
        if news.messages and news.after == self.position:
            self.position = news.messages[-1].id
        else:
            self.behind.set()

    def publish(self, news: News) -> None:
        listeners = self._listeners
        for message in news.messages:
            for topic in _topics_of(message):
                if topic in listeners:
                    self.wake(topic, message)
            self._remember(message)

    def _remember(self, message: "Message") -> None:
        changes = _may_change_outcome(message)
        if message.id == message.chain_id:
            self.recent.opened(message)
        elif message.chain_id and changes:
            self.recent.changed(message.chain_id, message)
        if message.about_id and changes:
            self.recent.changed(message.about_id)

    def wake(self, topic: Topic, message: "Message | None" = None) -> None:
        for listener in list(self._listeners.get(topic, ())):
            listener(message)

    def wake_all(self) -> None:
        self.recent.forget(self.position)
        for topic in list(self._listeners):
            self.wake(topic)


wakeups = Wakeups()
